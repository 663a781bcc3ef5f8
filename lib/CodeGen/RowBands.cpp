#include "RowBands.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

/// What a band of the chain's largest tensor should take.
constexpr int64_t bandBytes = 1'000'000;
/// With fewer rows in a band, too many would be computed twice.
constexpr int64_t leastRowsPerHalo = 8;
/// An open size is judged as if it were this many times its usual value.
constexpr double largeImage = 16;

/// Whether `op` is a group of f32 with one of these kernels, on constant
/// weights.
static bool hasKernel(Operation *op, ArrayRef<StringRef> kernels,
                      const StageContext &context) {
  auto fused = dyn_cast_if_present<FusedOp>(op);
  if (!fused || !llvm::is_contained(kernels, *fused.getKernel()))
    return false;
  Operation *anchor = Group(fused, context).anchor;
  return isa<Pool2dOp>(anchor) ||
         (isa<Conv2dOp>(anchor) && HostTensor::get(getStored(anchor, 1)));
}

/// The one group that reads the result of `op`, if only as its image.
static FusedOp findSoleReader(FusedOp op, const StageContext &context) {
  auto users = llvm::make_filter_range(
      op->getUsers(), [](Operation *user) { return !isa<ShapeOp>(user); });
  auto reader = llvm::hasSingleElement(users)
                    ? dyn_cast<FusedOp>(*users.begin())
                    : nullptr;
  if (!reader || reader->getBlock() != op->getBlock())
    return nullptr;
  Group group(reader, context);
  return group.anchor && group.anchor->getNumOperands() > 0 &&
                 lookOutOfFused(getStored(group.anchor, 0)) ==
                     op.getResult(0) &&
                 !llvm::is_contained(group.sources, op.getResult(0))
             ? reader
             : nullptr;
}

static Dim getRowBytes(FusedOp op, ShapeAnalysis &shapes) {
  Shape shape = shapes.getShape(op.getResult(0));
  return shape[0] * shape[1] * shape[3] *
         getByteWidth(getElementTypeOrSelf(op.getResult(0)));
}

static int64_t getReach(const WindowAxis &axis) {
  return (axis.kernel - 1) * axis.dilation + 1;
}

/// How many rows of the chain's result a band should have.
static Dim chooseBandRows(const Chain &chain, const StageContext &context) {
  Dim rowBytes = 0;
  int64_t step = 1, halo = 0;
  for (size_t i = chain.size() - 1; i > 0; --i) {
    WindowAxis down =
        getWindow(Group(chain[i], context).anchor, context.shapes)[0];
    halo =
        halo * down.stride + std::max<int64_t>(getReach(down) - down.stride, 0);
    step *= down.stride;
    rowBytes =
        Dim::max(rowBytes, getRowBytes(chain[i - 1], context.shapes) * step);
  }
  return Dim::max(Dim::floorDiv(bandBytes, rowBytes),
                  std::max<int64_t>(halo * leastRowsPerHalo / step, 4));
}

DenseMap<Operation *, Chain> paddle::findChains(const StageContext &context) {
  DenseMap<Operation *, Chain> chains;
  context.model->walk([&](FusedOp stencil) {
    if (!hasKernel(stencil, {"depthwise", "pool"}, context))
      return;
    Chain chain = {stencil};
    Value image = lookOutOfFused(getStored(Group(stencil, context).anchor, 0));
    if (auto before = image.getDefiningOp<FusedOp>();
        hasKernel(before, {"conv"}, context) && !chains.contains(before) &&
        findSoleReader(before, context) == stencil)
      chain.insert(chain.begin(), before);
    if (FusedOp after = findSoleReader(stencil, context);
        hasKernel(after, {"conv"}, context) &&
        getWindow(Group(after, context).anchor, context.shapes)[0].kernel == 1)
      chain.push_back(after);
    // It pays from two bands on.
    Dim rows = context.shapes.getShape(chain.back().getResult(0))[2];
    double scale = rows.isConstant() ? 1 : largeImage;
    if (chain.size() > 1 && rows.estimate() * scale >=
                                2 * chooseBandRows(chain, context).estimate())
      for (FusedOp member : chain)
        chains[member] = chain;
  });
  return chains;
}

namespace {
struct Rows {
  Dim first, count;
};
} // namespace

/// The rows of the input that `band` of the output needs, and turns `axis` into
/// the window between the two. Every band reads equally many rows, so those at
/// the image's edges read a few that they do not need.
static Rows narrowWindow(WindowAxis &axis, Rows band) {
  Rows read = {band.first * axis.stride - axis.padBefore,
               (band.count - 1) * axis.stride + getReach(axis)};
  if (Dim wanted = read.first; !axis.staysInside()) {
    read.count = Dim::min(read.count, axis.input);
    read.first = Dim::min(Dim::max(wanted, 0), axis.input - read.count);
    axis.padBefore = read.first - wanted;
  }
  axis.padAfter = axis.padAfter + axis.input - read.first - read.count;
  axis.input = read.count;
  axis.output = band.count;
  return read;
}

/// Writes `band` of the last group's result to `output`.
static void emitBand(EntryFunction &entry, ArrayRef<FusedOp> chain,
                     const StageContext &context, Rows band,
                     const TensorRef &output) {
  auto sliceRows = [](const TensorRef &tensor, Rows rows) {
    return tensor.with(tensor.layout.slice(2, rows.first, rows.count));
  };
  Group group(chain.back(), context);
  Window window = getWindow(group.anchor, context.shapes);
  Rows read = narrowWindow(window[0], band);
  Value input = getStored(group.anchor, 0);
  Shape shape = context.shapes.getShape(input);
  shape[2] = read.count;
  TensorRef image =
      chain.size() == 1
          ? sliceRows(entry.lookup(input), read)
          : entry.allocate(getElementTypeOrSelf(input), shape, channelsLast);
  if (chain.size() > 1)
    emitBand(entry, chain.drop_back(), context, read, image);

  Epilogue epilogue{group.formula, {output}};
  for (Value source : group.sources) {
    epilogue.read(entry.lookup(source), group.shape);
    epilogue.tensors.back() = sliceRows(epilogue.tensors.back(), band);
  }
  entry.setLoc(group.op.getLoc());
  if (group.op.getKernel() == "conv")
    emitConv(entry, group.anchor, image, window, epilogue);
  else
    emitStencil(entry, group.anchor, image.with(toChannelsLast(image.layout)),
                window, epilogue.map(toChannelsLast));
}

void paddle::emitChain(EntryFunction &entry, const Chain &chain,
                       const StageContext &context, const TensorRef &output) {
  entry.getAddress(output);
  entry.forEachBand(output.layout.sizes[2], chooseBandRows(chain, context), 1,
                    [&](Dim first, Dim count) {
                      emitBand(
                          entry, chain, context, {first, count},
                          output.with(output.layout.slice(2, first, count)));
                    });
}

// Rewrites the ops that have no tuned kernel in terms of those that have. The
// rules loop over taps, which a declarative pattern cannot say.
//
// A volume is a batch of images, one for each position of its depth. The taps
// along the depth become more input channels of one 2-D convolution, which may
// then use Winograd's method.

#include "Stages.h"
#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/RewriteOps.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_REFORMULATE
#include "CodeGen/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

using Ints = SmallVector<int64_t>;
using Settings = SmallVector<Setting>;

/// Each tap of the depth becomes ops of its own.
constexpr int64_t maxDepthTaps = 32;

static Expr whole(int64_t value) { return static_cast<double>(value); }

/// The attributes of a 3-D window, with each list made that of a 2-D one.
static Settings getPlaneSettings(Operation *op,
                                 function_ref<Ints(StringRef, Ints)> shorten) {
  Settings settings;
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute value = getEffectiveAttr(op, name);
    if (auto list = dyn_cast<ArrayAttr>(value))
      settings.push_back({name, shorten(name, getInts(list))});
    else
      settings.push_back({name, value});
  }
  return settings;
}

static Ints dropDepth(StringRef, const Ints &list) {
  return Ints(ArrayRef(list).drop_front(list.size() / 3));
}

/// [n, channels, depth, height, width] as [n * depth, channels, height, width].
static Expr toImages(const Expr &volume) {
  return volume.moveAxis(2, 1).flatten(0, 1);
}

static Expr toVolume(const Expr &images, const Expr &batch, const Expr &depth) {
  return images.unflatten(0, {batch, depth}).moveAxis(1, 2);
}

static Expr padDepth(const Expr &volume, int64_t before, int64_t after) {
  Ints paddings(10);
  paddings[4] = before;
  paddings[5] = after;
  return before == 0 && after == 0
             ? volume
             : volume.apply<PadOp>({}, {{"paddings", paddings}});
}

static Expr addBias(const Expr &volume, Value bias) {
  return bias ? volume + volume.wrap(bias).alignAt(1, 5) : volume;
}

static Value reformulate(Conv3dOp op, GraphBuilder &b) {
  WindowAxis axis = op.getWindow(b.getShapes())[0];
  if (!axis.padBefore.isConstant() || !axis.padAfter.isConstant() ||
      axis.kernel > maxDepthTaps)
    return {};
  Expr filter(b, op.getFilter()),
      groups = whole(op.getGroups()),
      x = padDepth({b, op.getX()}, axis.padBefore.getOffset(),
                   axis.padAfter.getOffset());
  Exprs taps;
  for (int64_t tap = 0; tap < axis.kernel; ++tap)
    taps.push_back(
        x.slice(2, whole(tap * axis.dilation),
                x.size(2) - whole((axis.kernel - 1 - tap) * axis.dilation),
                axis.stride));
  Expr depth = taps[0].size(2), images;
  Settings settings = getPlaneSettings(op, dropDepth);
  if (op.getGroups() > 1 && filter.size(1).getLiteral() == 1.0) {
    // Each tap stays depthwise.
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      Expr part =
          toImages(taps[tap]).apply<Conv2dOp>({filter.at(2, tap)}, settings);
      images = images ? images + part : part;
    }
    return addBias(toVolume(images, x.size(0), depth), op.getBias());
  }
  for (Expr &tap : taps)
    tap = tap.moveAxis(1, 4).unflatten(4, {groups, filter.size(1)});
  SmallVector<Value> weights = {filter.moveAxis(2, 1).flatten(1, 2)};
  if (op.getBias())
    weights.push_back(op.getBias());
  images = concat(taps, 5).flatten(4, 5).flatten(0, 1).moveAxis(3, 1);
  return toVolume(images.apply<Conv2dOp>(weights, settings), x.size(0), depth);
}

/// Tap t of plane d lands on plane d * stride + t * dilation. So the planes of
/// each phase of the stride are sums of shifted taps.
static Value reformulate(Conv3dTransposeOp op, GraphBuilder &b) {
  WindowAxis axis = op.getWindow(b.getShapes())[0];
  if (std::max(axis.kernel, axis.stride) > maxDepthTaps)
    return {};
  Expr x(b, op.getX()), filter(b, op.getFilter()), images = toImages(x);
  int64_t reach = (axis.kernel - 1) * axis.dilation + op.getOutputPadding()[0],
          shifts = reach / axis.stride;
  Exprs phases(axis.stride);
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    int64_t shift = tap * axis.dilation / axis.stride;
    Expr part = images.apply<Conv2dTransposeOp>(
        {filter.at(2, tap)}, getPlaneSettings(op, dropDepth));
    part =
        padDepth(toVolume(part, x.size(0), x.size(2)), shift, shifts - shift);
    Expr &phase = phases[tap * axis.dilation % axis.stride];
    phase = phase ? phase + part : part;
  }
  for (Expr &phase : phases)
    if (!phase)
      phase = x.like(0).expand(phases[0].sizes());
  Expr end = (x.size(2) - 1) * whole(axis.stride) +
             whole(reach + 1 - axis.padAfter.getOffset());
  return addBias(stack(phases, 3).flatten(2, 3).slice(
                     2, whole(axis.padBefore.getOffset()), end),
                 op.getBias());
}

/// Windows that lie within the depth are whole planes combined, in any layout.
/// That shrinks the volume before its channels must be brought together.
static Expr poolDepth(Pool3dOp op, const WindowAxis &axis, const Expr &x) {
  bool isMax = op.getPoolingType() == "max";
  Expr total;
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    Expr plane =
        x.slice(2, whole(tap * axis.dilation),
                x.size(2) - whole((axis.kernel - 1 - tap) * axis.dilation),
                axis.stride);
    // As in a pool, a NaN loses.
    total = !total ? plane
            : isMax
                ? where((total < plane) | ~equal(total, total), plane, total)
                : total + plane;
  }
  return isMax ? total : total / whole(axis.kernel);
}

/// Over each plane, and along the depth.
static Value reformulate(Pool3dOp op, GraphBuilder &b) {
  // The average of a window that lies wholly in the padding does not separate.
  if (op.getPoolingType() == "avg" && !op.getAdaptive()) {
    Ints kernel = op.getKernelSize(), paddings = op.getPaddings();
    if ((op.getCeilMode() && !op.getTrimLastWindow()) ||
        llvm::any_of(llvm::seq(6),
                     [&](int i) { return paddings[i] >= kernel[i / 2]; }))
      return {};
  }
  constexpr int64_t maxPlanes = 4;
  WindowAxis axis = op.getWindow(b.getShapes())[0];
  Expr x(b, op.getX());
  bool isPlain = !op.getAdaptive() && !op.getCeilMode() && x.type().isF32() &&
                 axis.padBefore == 0 && axis.padAfter == 0 &&
                 axis.kernel <= maxPlanes && axis.input.isConstant() &&
                 axis.input.getOffset() > (axis.kernel - 1) * axis.dilation;
  if (isPlain)
    x = poolDepth(op, axis, x);
  Expr planes =
      toVolume(toImages(x).apply<Pool2dOp>({}, getPlaneSettings(op, dropDepth)),
               x.size(0), x.size(2));
  if (isPlain)
    return planes;
  Settings alongDepth =
      getPlaneSettings(op, [&](StringRef name, const Ints &list) {
        if (name == "paddings")
          return Ints{list[0], list[1], 0, 0};
        bool isOutputSize = name == "kernel_size" && op.getAdaptive();
        return Ints{list[0], isOutputSize ? list[1] * list[2] : 1};
      });
  return planes.flatten(3, 4)
      .apply<Pool2dOp>({}, alongDepth)
      .unflatten(3, planes.sizes(3));
}

/// Where the output's sizes divide the input's, all windows are alike.
static Value reformulate(Pool2dOp op, GraphBuilder &b) {
  if (!op.getAdaptive() || op.isComposite())
    return {};
  Ints kernel;
  for (const WindowAxis &axis : op.getWindow(b.getShapes())) {
    if (!axis.input.isConstant() || axis.input.getOffset() % axis.kernel != 0)
      return {};
    kernel.push_back(axis.input.getOffset() / axis.kernel);
  }
  return b.create<Pool2dOp>({op.getX()}, {{"pooling_type", op.getPoolingType()},
                                          {"kernel_size", kernel},
                                          {"strides", kernel}});
}

/// Statistics by channel first, so that the image is read in whatever order it
/// lies. Threads share the rows.
template <typename Norm>
static Value reformulateNorm(Norm op, GraphBuilder &b, const Expr &groups) {
  Expr x(b, op.getX()), channels = x.size(1);
  if (x.rank() < 3 || !x.type().isF32() || !channels.getLiteral())
    return {};
  auto average = [&](Expr values) {
    if (x.rank() > 3)
      values = values.reduce<MeanOp>({-1});
    Exprs sizes = {x.size(0), groups, floorDivide(channels, groups)};
    return values
        .reduce<MeanOp>(llvm::to_vector(llvm::seq<int64_t>(2, values.rank())))
        .reshape(sizes)
        .template reduce<MeanOp>({2}, /*keepdim=*/true)
        .expand(sizes)
        .flatten(1, 2)
        .alignAt(0, x.rank());
  };
  // Each use has a difference of its own, so that none is stored.
  Expr mean = average(x), variance = average((x - mean).apply<SquareOp>());
  Expr factor = x.wrap(op.getScale()).alignAt(1, x.rank()) /
                (variance + op.getEpsilon()).template apply<SqrtOp>();
  return (x - mean) * factor + x.wrap(op.getBias()).alignAt(1, x.rank());
}

static Value reformulateAny(Operation *op, GraphBuilder &b) {
  if (op->getNumResults() != 1 ||
      getElementTypeOrSelf(op->getResult(0)).isF64() ||
      isa<FusedOp>(op->getParentOp()))
    return {};
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<Conv3dOp, Conv3dTransposeOp, Pool3dOp, Pool2dOp>(
          [&](auto window) { return reformulate(window, b); })
      .Case([&](GroupNormOp norm) {
        return reformulateNorm(norm, b, whole(norm.getGroups()));
      })
      .Case([&](InstanceNormOp norm) {
        return reformulateNorm(norm, b, Expr(b, norm.getX()).size(1));
      })
      .Default([&](Operation *) { return reformulateSearch(op, b); });
}

namespace {
struct ReformulatePass : paddle::impl::ReformulateBase<ReformulatePass> {
  void runOnOperation() override {
    if (failed(rewriteOps(getOperation(), reformulateAny)))
      signalPassFailure();
  }
};
} // namespace

// The natives for quantized tensors that paddle.pdll declares.

#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;

static ArrayRef<int64_t> getSizes(Value value) {
  return cast<RankedTensorType>(value.getType()).getShape();
}

static bool isRanked(Value value) {
  return isa<RankedTensorType>(value.getType());
}

static bool variesOnlyAlong(NativeCall &call) {
  auto axis = dyn_cast<IntegerAttr>(call.attribute(2));
  if (!axis || !isRanked(call.value(0)) || !isRanked(call.value(1)))
    return false;
  ArrayRef<int64_t> sizes = getSizes(call.value(0)),
                    like = getSizes(call.value(1));
  int64_t skipped = std::ssize(like) - std::ssize(sizes),
          wanted = resolveAxis(call.value(1), axis.getInt());
  for (int64_t i = 0; i < std::ssize(sizes); ++i)
    if (skipped < 0 || (sizes[i] != 1 && (skipped + i != wanted ||
                                          sizes[i] != like[skipped + i])))
      return call.miss("it has the shape " + describeShape(sizes));
  return true;
}

static bool selectsElements(NativeCall &call) {
  Operation *op = call.op(0);
  return (isa<ViewOpInterface, GatherOp>(op) && !isa<ExpandOp>(op) &&
          isRanked(op->getResult(0))) ||
         call.miss("it is no view or gather", NativeCall::unrelated);
}

static bool followsIntegerProduct(NativeCall &call) {
  constexpr size_t reach = 32;
  llvm::SetVector<Value> values;
  values.insert(call.value(0));
  for (size_t i = 0; i < std::min(values.size(), reach); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (isa_and_present<MatmulIntegerOp, Conv2dIntegerOp>(op))
      return true;
    if (isa_and_present<ElementwiseOpInterface>(op))
      values.insert_range(op->getOperands());
  }
  return call.miss("it comes from no integer product");
}

static Value selectedAlike(NativeCall &call, GraphBuilder &b) {
  Operation *op = call.op(0);
  Expr x(b, call.value(1)), parameter(b, call.value(2));
  if (parameter.rank() == 0)
    return parameter;
  if (!isa<TransposeOp, UnsqueezeOp, GatherOp>(op) ||
      call.shapes.getShape(x) != call.shapes.getShape(op->getOperand(0)))
    return b.fail("the op does not keep the channels apart");
  if (parameter.rank() < x.rank())
    parameter = parameter.unsqueeze(
        llvm::to_vector(llvm::seq(x.rank() - parameter.rank())));
  if (auto gather = dyn_cast<GatherOp>(op)) {
    Exprs sizes = parameter.sizes();
    int64_t axis = x.axis(gather.getAxis());
    sizes[axis] = x.size(axis);
    parameter = parameter.expand(sizes);
  }
  SmallVector<Value> operands(op->getOperands());
  operands.front() = parameter;
  return b.rebuild(op, operands);
}

namespace {
/// A matrix that is dequantized from constant bytes. Its scales and zero points
/// are the same throughout each block of a column.
struct QuantizedMatrix {
  static std::optional<QuantizedMatrix> find(Value matrix, bool isTransposed);

  /// The numbers, the scales and the zero points.
  SmallVector<HostTensor, 3> tensors;
  /// Of each, as [columns, blocks, block size].
  SmallVector<Layout, 3> layouts;
};
} // namespace

std::optional<QuantizedMatrix> QuantizedMatrix::find(Value matrix,
                                                     bool isTransposed) {
  if (!isRanked(matrix) || getRank(matrix) != 2 ||
      !getElementTypeOrSelf(matrix).isF32())
    return std::nullopt;
  if (auto transpose = matrix.getDefiningOp<TransposeOp>()) {
    isTransposed ^= resolveAxis(matrix, transpose.getPerm()[0]) == 1;
    matrix = transpose.getX();
  }
  auto reshape = matrix.getDefiningOp<ReshapeOp>();
  auto op = (reshape ? reshape.getX() : matrix).getDefiningOp<DequantizeOp>();
  if (!op || !isByte(getElementTypeOrSelf(op.getX())) ||
      getSizes(op.getX()) != getSizes(op) || getRank(op) != (reshape ? 3 : 2) ||
      getSizes(op).end()[isTransposed ? -getRank(op) : -1] !=
          getSizes(matrix)[isTransposed ? 0 : 1])
    return std::nullopt;
  QuantizedMatrix result;
  for (Value operand : op->getOperands()) {
    std::optional<HostTensor> tensor = HostTensor::get(operand);
    if (!tensor || tensor->size() == 0)
      return std::nullopt;
    Layout layout =
        (tensor->isSplat() ? Layout() : Layout::dense(Shape(getSizes(operand))))
            .broadcastTo(Shape(getSizes(op)));
    if (!reshape)
      layout = layout.insertAxis(isTransposed ? 1 : 0);
    result.layouts.push_back(isTransposed ? layout : layout.pick({2, 0, 1}));
    result.tensors.push_back(*tensor);
  }
  ArrayRef<Dim> sizes = result.layouts[0].sizes;
  bool fits = (sizes[1] == 1 || sizes[2].getOffset() % 16 == 0) &&
              (sizes[2] == 1 || (result.layouts[1].strides[2] == 0 &&
                                 result.layouts[2].strides[2] == 0));
  return fits ? std::optional(result) : std::nullopt;
}

static bool isQuantizedMatrix(NativeCall &call) {
  return QuantizedMatrix::find(call.value(0), false) ||
         QuantizedMatrix::find(call.value(0), true) ||
         call.miss("it is not dequantized from constant bytes");
}

static Value matmulBlocks(NativeCall &call, GraphBuilder &b) {
  auto isTransposed = dyn_cast<BoolAttr>(call.attribute(2));
  std::optional<QuantizedMatrix> matrix =
      isTransposed
          ? QuantizedMatrix::find(call.value(1), isTransposed.getValue())
          : std::nullopt;
  if (!matrix)
    return b.fail("the scales of the weights vary within a block of a column");
  const HostTensor &numbers = matrix->tensors[0];
  const Layout &layout = matrix->layouts[0];
  int64_t columns = layout.sizes[0].getOffset(),
          blocks = layout.sizes[1].getOffset(),
          length = layout.sizes[2].getOffset();
  // Signed numbers are stored with an offset, which the zero points get too.
  bool isSigned = !numbers.getType().getElementType().isUnsignedInteger();
  auto getOffset = [&](int64_t bits) { return isSigned ? 1 << (bits - 1) : 0; };
  int64_t bits = llvm::all_of(numbers.getBytes(),
                              [offset = getOffset(4)](char byte) {
                                return static_cast<uint8_t>(byte + offset) < 16;
                              })
                     ? 4
                     : 8,
          blockBytes = llvm::divideCeilSigned(length, 16) * 2 * bits;

  auto bytes =
      std::make_shared<std::vector<char>>(columns * blocks * blockBytes);
  const char *from = numbers.getBytes().data();
  char *to = bytes->data();
  layout.pick({0, 1}).forEachOffset([&, stride = layout.strides[2].getOffset(),
                                     offset = getOffset(bits)](int64_t first) {
    for (int64_t i = 0; i < length; ++i)
      to[i * bits / 8] = static_cast<char>(to[i * bits / 8] |
                                           (from[first + i * stride] + offset)
                                               << (i * bits % 8));
    to += blockBytes;
  });
  Builder &builder = b.getBuilder();
  auto perBlock = [&](unsigned which, double offset) {
    const HostTensor &source = matrix->tensors[which];
    HostTensor result(
        RankedTensorType::get({columns, blocks}, builder.getF32Type()),
        source.isSplat());
    int64_t next = 0;
    matrix->layouts[which].pick({0, 1}).forEachOffset([&](int64_t index) {
      result.set(source.isSplat() ? 0 : next++,
                 {.real = source.getReal(index) + offset});
    });
    return b.constant(result);
  };
  HostTensor packed(RankedTensorType::get({columns, blocks, blockBytes},
                                          builder.getIntegerType(8, false)),
                    *bytes, bytes);
  return b.create<MatmulBlocksOp>({call.value(0), b.constant(packed),
                                   perBlock(1, 0),
                                   perBlock(2, getOffset(bits))},
                                  {{"depth", blocks * length}, {"bits", bits}});
}

Natives paddle::listQuantizationConstraints() {
  return {
      {"IsBytes",
       {"v:",
        [](NativeCall &call) {
          return isByte(getElementTypeOrSelf(call.value(0))) ||
                 call.miss("its elements are not 8-bit integers");
        }}},
      {"FillsEveryWindow",
       {"o:",
        [](NativeCall &call) {
          return fillsEveryWindow(call.op(0)) ||
                 call.miss("a window may lie wholly in the padding");
        }}},
      {"VariesOnlyAlong", {"vva:", variesOnlyAlong}},
      {"SelectsElements", {"o:", selectsElements}},
      {"FollowsIntegerProduct", {"v:", followsIntegerProduct}},
      {"IsQuantizedMatrix", {"v:", isQuantizedMatrix}},
  };
}

Natives paddle::listQuantizationBuilders() {
  return {
      {"SelectedAlike", {"ovv:v", building<selectedAlike>}},
      {"MatmulBlocks", {"vva:v", building<matmulBlocks>}},
  };
}

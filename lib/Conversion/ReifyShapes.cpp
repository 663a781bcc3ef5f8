#include "paddle-mlir/Conversion/ReifyShapes.h"
#include "paddle-mlir/Conversion/DimToArith.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;
using namespace mlir::paddle;

static Value emitLeaf(ImplicitLocOpBuilder &b, const DimAtom &atom) {
  if (atom.kind == DimAtom::Size)
    return b.createOrFold<arith::IndexCastOp>(
        b.getI64Type(), b.createOrFold<tensor::DimOp>(atom.source, atom.index));
  auto type = cast<RankedTensorType>(atom.source.getType());
  SmallVector<Value> indices;
  for (int64_t index : delinearize(atom.index, computeStrides(type.getShape())))
    indices.push_back(arith::ConstantIndexOp::create(b, index));
  Value element = tensor::ExtractOp::create(b, atom.source, indices);
  if (element.getType().isInteger(64))
    return element;
  if (element.getType().isInteger(1))
    return arith::ExtUIOp::create(b, b.getI64Type(), element);
  return arith::ExtSIOp::create(b, b.getI64Type(), element);
}

/// False for a size that only running the op can tell.
static bool followsFromOperands(Dim size, Operation *op) {
  for (const Dim::Term &term : size.getTerms())
    for (const DimAtom *atom : term.factors) {
      if (atom->source && !llvm::is_contained(op->getOperands(), atom->source))
        return false;
      for (Dim operand : atom->operands)
        if (!followsFromOperands(operand, op))
          return false;
    }
  return true;
}

namespace {
struct Reification
    : ReifyRankedShapedTypeOpInterface::FallbackModel<Reification> {
  static FailureOr<OpFoldResult>
  reifyDimOfResult(Operation *op, OpBuilder &builder, int index, int axis) {
    Value result = op->getResult(index);
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (type && !type.isDynamicDim(axis))
      return OpFoldResult(builder.getIndexAttr(type.getDimSize(axis)));
    ShapeAnalysis shapes;
    std::string error;
    if (!type || failed(shapes.add(op, error)))
      return failure();
    Dim size = shapes.getShape(result)[axis];
    if (!followsFromOperands(size, op))
      return failure();
    ImplicitLocOpBuilder b(op->getLoc(), builder);
    DimEmitter sizes(b, [&](const DimAtom &atom) { return emitLeaf(b, atom); });
    return OpFoldResult(
        b.createOrFold<arith::IndexCastOp>(b.getIndexType(), sizes.emit(size)));
  }

  static FailureOr<SmallVector<OpFoldResult>>
  reifyShapeOfResult(Operation *op, OpBuilder &builder, int index) {
    auto type = dyn_cast<RankedTensorType>(op->getResult(index).getType());
    if (!type)
      return failure();
    SmallVector<OpFoldResult> sizes;
    for (int axis = 0; axis < type.getRank(); ++axis)
      sizes.push_back(
          reifyDimOfResult(op, builder, index, axis).value_or(nullptr));
    if (llvm::any_of(sizes, [](OpFoldResult size) { return !size; }))
      return failure();
    return sizes;
  }

  static LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                         ReifiedRankedShapedTypeDims &shapes) {
    for (int index = 0; std::cmp_less(index, op->getNumResults()); ++index) {
      std::optional<SmallVector<OpFoldResult>> shape =
          reifyShapeOfResult(op, builder, index);
      if (!shape)
        return failure();
      shapes.push_back(std::move(*shape));
    }
    return success();
  }
};
} // namespace

void paddle::registerShapeReification(DialectRegistry &registry) {
  // A size is asked for by a `tensor.dim`, so a context without the tensor
  // dialect is spared the work.
  registry.addExtension(+[](MLIRContext *context, PaddleDialect *paddle,
                            tensor::TensorDialect *) {
    for (RegisteredOperationName name :
         context->getRegisteredOperationsByDialect(paddle->getNamespace()))
      if (name.hasInterface<ShapeOpInterface>())
        name.attachInterface<Reification>();
  });
}

// Elementwise ops, reductions and matrix products.

#include "TensorBuilder.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::paddle;

static SizedTensor convertElementwise(Operation *op, TensorBuilder &t) {
  SmallVector<SizedTensor> inputs;
  SmallVector<Formula> operands;
  for (Value operand : op->getOperands()) {
    Type type = getElementTypeOrSelf(operand);
    if (std::optional<HostTensor> constant = HostTensor::get(operand);
        constant && constant->isSplat()) {
      operands.push_back(Formula::literal((*constant)[0], type));
      continue;
    }
    operands.push_back(Formula::input(inputs.size(), type));
    inputs.push_back(t.lookup(operand));
  }
  Formula formula = applyFormula(op, operands);
  Shape shape = t.shapes.getShape(op->getResult(0));
  if (formula->kind == Formula::Input)
    return t.broadcast(inputs[formula->value.integer], shape);
  return t.map(formula, inputs, shape);
}

/// Upstream splits and vectorizes a reduction only if its step is one op, and
/// the formulas of max and min are a comparison and a select.
static Value emitStep(ReduceOpInterface op, Type type, Value a, Value x,
                      TensorBuilder &t) {
  if (!isa<MaxOp, MinOp>(op))
    return t.compute(
        op.getStep(Formula::input(0, type), Formula::input(1, type)), {a, x});
  using Kind = arith::AtomicRMWKind;
  bool isMax = isa<MaxOp>(op);
  Kind kind = isMax ? Kind::maxs : Kind::mins;
  if (isa<FloatType>(type))
    kind = isMax ? Kind::maximumf : Kind::minimumf;
  else if (type.isUnsignedInteger())
    kind = isMax ? Kind::maxu : Kind::minu;
  return arith::getReductionOp(kind, t.b, t.b.getLoc(), a, x);
}

static SizedTensor convertReduce(ReduceOpInterface op, TensorBuilder &t) {
  SizedTensor x = t.lookup(op->getOperand(0));
  Type type = x.elementType;
  SmallVector<int64_t> axes;
  Shape kept;
  Dim count = 1;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes())) {
    if (isReduced) {
      axes.push_back(static_cast<int64_t>(axis));
      count = count * x.shape[axis];
    } else {
      kept.push_back(x.shape[axis]);
    }
  }
  if (axes.empty())
    return x;

  SizedTensor total = t.fill(kept, type, Number::get(op.getStart(), type));
  auto step = [&](OpBuilder &nested, Location, ValueRange arguments) {
    OpBuilder::InsertionGuard guard(t.b);
    t.b.setInsertionPointToEnd(nested.getInsertionBlock());
    linalg::YieldOp::create(t.b,
                            emitStep(op, type, arguments[1], arguments[0], t));
  };
  total.value = linalg::ReduceOp::create(t.b, x.value, total.value, axes, step)
                    .getResult(0);

  Formula n = convert(Formula::input(1, t.b.getI64Type()), type);
  Formula finish = op.getFinish(Formula::input(0, type), n);
  if (finish->kind != Formula::Input)
    total = t.map(finish, total, kept, t.sizes.emit(count));
  return t.reshape(total, t.shapes.getShape(op->getResult(0)));
}

namespace {
/// An operand of a product: a matrix or a stack of them.
struct Factor {
  SizedTensor tensor;
  bool isTransposed;

  /// From the op's default map for this operand.
  AffineMap getIndexingMap(AffineMap plain) const {
    unsigned count = plain.getNumResults();
    auto axes =
        llvm::to_vector(llvm::seq<unsigned>(count - tensor.getRank(), count));
    if (isTransposed)
      std::swap(axes[axes.size() - 2], axes.back());
    return plain.getSubMap(axes);
  }
};
} // namespace

template <typename OpType>
static SizedTensor createProduct(const Factor &x, const Factor &y,
                                 ArrayRef<Dim> shape, TensorBuilder &t) {
  SizedTensor result = t.fill(shape, x.tensor.elementType, {});
  auto product = OpType::create(t.b, ValueRange{x.tensor.value, y.tensor.value},
                                ValueRange(result.value));
  SmallVector<AffineMap> maps =
      OpType::getDefaultIndexingMaps(t.b.getContext());
  product.setIndexingMapsAttr(t.b.getAffineMapArrayAttr(
      {x.getIndexingMap(maps[0]), y.getIndexingMap(maps[1]), maps[2]}));
  result.value = product.getResult(0);
  return result;
}

/// Gives a stack the one batch axis of a batch_matmul. That op repeats a plain
/// matrix by itself, but not a transposed one.
static Factor flattenBatch(const Factor &factor, const Shape &batch,
                           TensorBuilder &t) {
  const SizedTensor &x = factor.tensor;
  if (x.getRank() == 2)
    return {factor.isTransposed ? t.transpose(x, {1, 0}) : x, false};
  Dim height = x.shape[x.getRank() - 2], width = x.shape.back();
  Shape stack = batch;
  stack.append({height, width});
  return {
      t.reshape(t.broadcast(x, stack), {Dim::product(batch), height, width}),
      factor.isTransposed};
}

static SizedTensor convertMatmul(MatmulOp op, TensorBuilder &t) {
  Factor x = {t.lookup(op.getX()), op.getTransposeX()},
         y = {t.lookup(op.getY()), op.getTransposeY()};
  Shape shape = t.shapes.getShape(op), batch = shape;

  // A vector is a matrix of one column or row, which the result then lacks.
  Dim rows = 1, columns = 1;
  if (y.tensor.getRank() == 1)
    y = {t.reshape(y.tensor, {y.tensor.shape[0], 1}), false};
  else
    columns = batch.pop_back_val();
  if (x.tensor.getRank() == 1)
    x = {t.reshape(x.tensor, {1, x.tensor.shape[0]}), false};
  else
    rows = batch.pop_back_val();

  // A stack times one matrix is a single product over all of the stack's rows.
  // If several of their axes are dynamic, though, parting them again would take
  // a tensor.reshape, through which nothing fuses.
  Dim count = Dim::product(batch);
  bool mergesRows = y.tensor.getRank() == 2 && !x.isTransposed &&
                    (count.isConstant() || rows.isConstant());
  if (mergesRows && !batch.empty())
    x.tensor = t.reshape(x.tensor, {count * rows, x.tensor.shape.back()});
  if (mergesRows || batch.empty())
    return t.reshape(
        createProduct<linalg::MatmulOp>(x, y, {count * rows, columns}, t),
        shape);
  x = flattenBatch(x, batch, t);
  y = flattenBatch(y, batch, t);
  return t.reshape(
      createProduct<linalg::BatchMatmulOp>(x, y, {count, rows, columns}, t),
      shape);
}

std::optional<SizedTensor> paddle::convertMathOp(Operation *op,
                                                 TensorBuilder &t) {
  if (isa<ElementwiseOpInterface>(op))
    return convertElementwise(op, t);
  if (auto reduce = dyn_cast<ReduceOpInterface>(op))
    return convertReduce(reduce, t);
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return convertMatmul(matmul, t);
  return std::nullopt;
}

#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::paddle;

/// The shape of a product of stacks of matrices.
static Shape multiplyShapes(ArrayRef<Dim> x, ArrayRef<Dim> y, Inference &in) {
  in.requireEqual(x.back(), y[y.size() - 2],
                  "multiplies {0} columns with {1} rows");
  Shape result = in.broadcast(x.drop_back(2), y.drop_back(2));
  result.append({x[x.size() - 2], y.back()});
  return result;
}

static Shape transposed(Shape shape) {
  std::swap(shape[shape.size() - 2], shape.back());
  return shape;
}

static LogicalResult inferProduct(ValueRange operands, bool transposeX,
                                  bool transposeY, Type type, Inference &in) {
  Shape x = in.getShape(operands[0]), y = in.getShape(operands[1]);
  if (x.empty() || y.empty())
    return in.fail("cannot multiply a scalar");
  bool isRow = x.size() == 1, isColumn = y.size() == 1;
  x = isRow ? Shape{1, x[0]} : transposeX ? transposed(x) : x;
  y = isColumn ? Shape{y[0], 1} : transposeY ? transposed(y) : y;
  Shape result = multiplyShapes(x, y, in);
  if (isRow)
    result.erase(result.end() - 2);
  if (isColumn)
    result.pop_back();
  return in.setResult(result, type);
}

LogicalResult MatmulOp::infer(Adaptor op, Inference &in) {
  return inferProduct(op.getOperands(), op.getTransposeX(), op.getTransposeY(),
                      getElementTypeOrSelf(op.getX()), in);
}

LogicalResult MatmulIntegerOp::infer(Adaptor op, Inference &in) {
  in.requireBroadcast(in.getShape(op.getXZero()), in.getShape(op.getX()),
                      "a zero point");
  in.requireBroadcast(in.getShape(op.getYZero()), in.getShape(op.getY()),
                      "a zero point");
  return inferProduct(op.getOperands(), false, op.getTransposeY(),
                      IntegerType::get(op.getX().getContext(), 32), in);
}

LogicalResult LinearOp::infer(Adaptor op, Inference &in) {
  Shape x = in.getShape(op.getX()), weight = in.getShape(op.getWeight()),
        bias = in.getShape(op.getBias());
  if (x.empty() || weight.size() != 2 || bias.size() != 1)
    return in.fail("needs an input of rank 1 or more, a matrix and a vector");
  in.requireEqual(x.back(), weight[0], "multiplies {0} columns with {1} rows");
  x.back() =
      in.requireEqual(weight[1], bias[0], "has {0} columns, but {1} biases");
  return in.setResult(x, op.getX());
}

static LogicalResult inferAlongAxis(Value x, int64_t axis, Inference &in) {
  Shape shape = in.getShape(x);
  return failed(in.getAxis(axis, shape.size())) ? failure()
                                                : in.setResult(shape, x);
}

LogicalResult SoftmaxOp::infer(Adaptor op, Inference &in) {
  return inferAlongAxis(op.getX(), op.getAxis(), in);
}

LogicalResult LogSoftmaxOp::infer(Adaptor op, Inference &in) {
  return inferAlongAxis(op.getX(), op.getAxis(), in);
}

static LogicalResult inferChannelNorm(ValueRange operands, StringRef weights,
                                      Inference &in) {
  Shape shape = in.getShape(operands.front());
  if (shape.size() < 2)
    return in.fail("takes an input of rank 2 or more");
  for (Value statistic : operands.drop_front()) {
    if (getRank(statistic) != 1)
      return in.fail("needs vectors as its " + weights);
    shape[1] =
        in.requireEqual(shape[1], in.getShape(statistic)[0],
                        "has an input of {0} channels, but weights for {1}");
  }
  return in.setResult(shape, operands.front());
}

LogicalResult BatchNormOp::infer(Adaptor op, Inference &in) {
  return inferChannelNorm(op.getOperands(), "mean, variance, scale and bias",
                          in);
}

LogicalResult InstanceNormOp::infer(Adaptor op, Inference &in) {
  return inferChannelNorm(op.getOperands(), "scale and bias", in);
}

LogicalResult GroupNormOp::infer(Adaptor op, Inference &in) {
  if (op.getGroups() < 1)
    return in.fail("needs one group or more");
  if (failed(inferChannelNorm(op.getOperands(), "scale and bias", in)))
    return failure();
  Dim channels = in.getShape(op.getScale())[0];
  in.require(
      {channels - Dim::floorDiv(channels, op.getGroups()) * op.getGroups(),
       "has {0} groups, which do not divide its {1} channels", op.getGroups(),
       channels});
  return success(in.getError().empty());
}

static LogicalResult inferTrailingNorm(ValueRange operands, Value residual,
                                       int64_t beginAxis, Inference &in) {
  Shape shape = in.getShape(operands.front());
  FailureOr<int64_t> axis = in.getAxis(beginAxis, shape.size());
  if (failed(axis))
    return failure();
  if (residual) {
    operands = operands.drop_back();
    Shape other = in.getShape(residual);
    if (other.size() != shape.size())
      return in.fail("needs a residual of its input's rank");
    for (auto [size, found] : llvm::zip_equal(shape, other))
      size = in.requireEqual(
          size, found, "has an input of size {0} and a residual of size {1}");
  }
  for (auto [weight, name] :
       llvm::zip(operands.drop_front(), std::array{"scale", "bias"}))
    in.requireBroadcast(in.getShape(weight), ArrayRef(shape).drop_front(*axis),
                        name);
  return in.setResult(shape, operands.front());
}

bool paddle::normalizesRows(Operation *op) {
  if (llvm::TypeSwitch<Operation *, Value>(op)
          .Case<LayerNormOp, RmsNormOp>(
              [](auto norm) { return norm.getResidual(); })
          .Default(Value()))
    return false;
  if (!isa<SoftmaxOp, LogSoftmaxOp, LayerNormOp, RmsNormOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return false;
  auto axis = cast<IntegerAttr>(getEffectiveAttr(
      op, isa<SoftmaxOp, LogSoftmaxOp>(op) ? "axis" : "begin_norm_axis"));
  return resolveAxis(op->getOperand(0), axis.getInt()) ==
         getRank(op->getOperand(0)) - 1;
}

LogicalResult AttentionOp::infer(Adaptor op, Inference &in) {
  Shape query = in.getShape(op.getQuery()), key = in.getShape(op.getKey()),
        value = in.getShape(op.getValue());
  if (query.size() < 2 || key.size() < 2 || value.size() < 2)
    return in.fail("needs a query, key and value of rank 2 or more");
  if (int64_t group = op.getGroupSize(); group != 1) {
    if (group < 1 || query.size() < 3 || key.size() < 3 || value.size() < 3)
      return in.fail("needs a positive group size, and then an axis of heads");
    for (Shape *shared : {&key, &value})
      shared->end()[-3] =
          in.requireEqual(query.end()[-3], shared->end()[-3] * group,
                          "has a query of {0} heads, but its groups hold {1}");
  }
  Shape scores = multiplyShapes(query, transposed(key), in);
  for (Value mask : op.getMasks()) {
    if (!llvm::is_contained(
            {getBoolType(mask), getElementTypeOrSelf(op.getQuery())},
            getElementTypeOrSelf(mask)))
      return in.fail("needs a mask of bools or of its query's type");
    scores = in.broadcast(scores, in.getShape(mask));
  }
  return in.setResult(multiplyShapes(scores, value, in), op.getQuery());
}

LogicalResult RnnOp::infer(Adaptor op, Inference &in) {
  for (auto [operand, rank] :
       llvm::zip(op.getOperands(), std::array{3, 2, 2, 1, 1, 3, 1}))
    if (getRank(operand) != rank)
      return in.fail("needs an input and a state of rank 3, two matrices, and "
                     "vectors as its biases and lengths");
  Shape x = in.getShape(op.getX()), state = in.getShape(op.getState());
  Dim hidden = in.getShape(op.getWeightHh())[1];
  if (!hidden.isConstant())
    return in.fail("needs a static hidden size");
  bool isLstm = op.getMode() == "LSTM";
  Dim rows = hidden * (isLstm ? 4 : op.getMode() == "GRU" ? 3 : 1);
  for (Value weight : op.getOperands().slice(1, 4))
    in.requireEqual(in.getShape(weight)[0], rows,
                    "has a weight of {0} rows, but its gates need {1}");
  in.requireEqual(x[2], in.getShape(op.getWeightIh())[1],
                  "has an input of {0} features, but weights for {1}");
  Dim states = in.requireEqual(state[0], isLstm ? 2 : 1,
                               "has {0} states, but needs {1}");
  in.requireEqual(state[1], x[1], "has states for a batch of {0}, not {1}");
  in.requireEqual(state[2], hidden, "has states of size {0}, not {1}");
  if (op.getLengths())
    in.requireEqual(in.getShape(op.getLengths())[0], x[1],
                    "has lengths for a batch of {0}, not {1}");
  return in.setResult({x[0] + states, x[1], hidden}, op.getX());
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Network.cpp.inc"

void PaddleDialect::addNetworkOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Network.cpp.inc"
      >();
}

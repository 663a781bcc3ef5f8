// Writes matrix products, norms, attention and recurrence.

#include "Writer.h"
#include "paddle-mlir/Dialect/Onnx/Runtime.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

/// ONNX's Attention takes [batch, heads, positions, features], and broadcasts
/// only the mask.
static bool fitsAttention(AttentionOp op, ShapeAnalysis &shapes) {
  Shape result = shapes.getShape(op);
  Value mask = op.getMask();
  if ((result.size() != 3 && result.size() != 4) || op.getScale() <= 0 ||
      op.getMasks().size() > 1 ||
      (op.getGroupSize() != 1 && result.size() != 4) ||
      (mask && getElementTypeOrSelf(mask).isInteger(1) &&
       op.getMaskedScore() != -HUGE_VAL))
    return false;
  return llvm::all_of(op->getOperands().take_front(3),
                      [&](Value operand) {
                        Shape shape = shapes.getShape(operand);
                        size_t own = op.getGroupSize() == 1 ? 2 : 3;
                        return ArrayRef(shape).drop_back(own) ==
                               ArrayRef(result).drop_back(own);
                      }) &&
         shapes.getShape(op.getQuery()).end()[-2] == result.end()[-2];
}

bool to_onnx::lacksNode(Operation *op, int64_t opset, ShapeAnalysis &shapes) {
  StringRef name =
      llvm::TypeSwitch<Operation *, StringRef>(op)
          .Case([](AttentionOp) { return "Attention"; })
          .Case([](GroupNormOp) { return "GroupNormalization"; })
          .Case([](InstanceNormOp) { return "InstanceNormalization"; })
          .Case([](LayerNormOp) { return "LayerNormalization"; })
          .Case([](RmsNormOp) { return "RMSNormalization"; })
          .Case([](RnnOp) { return "LSTM"; })
          .Default(StringRef());
  if (name.empty())
    return op->hasTrait<OnlyDecomposed>() && !isa<QuantizeOp, DequantizeOp>(op);
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto attention = dyn_cast<AttentionOp>(op);
  // Before opset 21, a group norm has one weight for each group.
  return !onnx::findSchema(name, opset) ||
         (isa<GroupNormOp>(op) && opset < 21) ||
         (attention && !fitsAttention(attention, shapes)) ||
         (isa<InstanceNormOp>(op) && getRank(op->getResult(0)) < 3) ||
         (type.isF64() && !onnx::hasRuntimeKernel(name, opset, type, type));
}

static Value writeAttention(AttentionOp op, Writer &w) {
  bool lacksHeads = getRank(op) == 3;
  Exprs inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(lacksHeads && getRank(operand) == 3
                         ? w.wrap(operand).unsqueeze({1})
                         : w.wrap(operand));
  // A short mask would be padded, and runtimes want a row for each query.
  if (op.getMask()) {
    Shape mask = w.getShape(inputs[3]);
    if (mask.size() < 2 || mask.end()[-2] != w.getShape(inputs[0])[2] ||
        mask.back() != w.getShape(inputs[1])[2])
      inputs[3] = inputs[3].expand({inputs[0].size(2), inputs[1].size(2)});
  }
  Value y = w.node("Attention", llvm::to_vector_of<Value>(inputs),
                   {{"scale", op.getScale()}});
  return lacksHeads ? w.nodeWithList("Squeeze", y, "axes", {1}) : y;
}

static bool isFloatMatrix(Value x) {
  return getRank(x) == 2 && isa<FloatType>(getElementTypeOrSelf(x));
}

static Value writeMatmul(MatmulOp op, Writer &w) {
  bool left = op.getTransposeX(), right = op.getTransposeY();
  if ((left || right) && isFloatMatrix(op.getX()) && isFloatMatrix(op.getY()) &&
      w.opset >= 11)
    return w.node("Gemm", {op.getX(), op.getY()},
                  {{"transA", int64_t{left}}, {"transB", int64_t{right}}});
  auto orient = [&](Value x, bool isTransposed) -> Value {
    return isTransposed && getRank(x) > 1 ? w.wrap(x).moveAxis(-1, -2)
                                          : w.wrap(x);
  };
  return w.node("MatMul", {orient(op.getX(), left), orient(op.getY(), right)});
}

/// A runtime sees one quantized op only if the bias stays in the Gemm.
Value to_onnx::writeBiasedProduct(AddOp op, Writer &w) {
  auto product = op.getX().getDefiningOp<MatmulOp>();
  if (!product || !product->hasOneUse() ||
      product->getBlock() != op->getBlock() || !isFloatMatrix(product.getX()) ||
      !isFloatMatrix(product.getY()) ||
      !w.b.getShapes().haveSameType(product, op))
    return {};
  return w.node("Gemm", {product.getX(), product.getY(), op.getY()},
                {{"transA", int64_t{product.getTransposeX()}},
                 {"transB", int64_t{product.getTransposeY()}}});
}

static Value writeLinear(LinearOp op, Writer &w) {
  if (getRank(op.getX()) == 2)
    return w.node("Gemm", {op.getX(), op.getWeight(), op.getBias()});
  return w.node("Add",
                {w.node("MatMul", {op.getX(), op.getWeight()}), op.getBias()});
}

template <typename OpType>
static Value writeSoftmax(OpType op, Writer &w) {
  Expr x = w.wrap(op.getX());
  int64_t axis = x.axis(op.getAxis());
  if (w.opset >= 13 || axis == x.rank() - 1)
    return w.node(isa<SoftmaxOp>(op) ? "Softmax" : "LogSoftmax", {x},
                  {{"axis", axis}});
  // Before opset 13, it would span all later axes too.
  return x.moveAxis(axis, -1).apply<OpType>().moveAxis(-1, axis);
}

template <typename OpType>
static Value writeTrailingNorm(OpType op, Writer &w) {
  Expr x = w.wrap(op.getX());
  SmallVector<Value> inputs = op->getOperands();
  if (op.getResidual())
    inputs[0] = x + w.wrap(inputs.pop_back_val());
  if (std::optional<HostTensor> bias =
          inputs.size() == 3 ? HostTensor::get(inputs[2]) : std::nullopt;
      bias && bias->isSplat() && bias->getReal(0) == 0)
    inputs.pop_back();
  // Not every runtime broadcasts the weights.
  int64_t axis = x.axis(op.getBeginNormAxis());
  for (Value &weight : MutableArrayRef(inputs).drop_front())
    if (ArrayRef<Dim>(w.getShape(weight)) !=
        ArrayRef<Dim>(w.getShape(x)).drop_front(axis))
      weight = w.wrap(weight).expand(x.sizes(axis));
  return w.node(
      isa<LayerNormOp>(op) ? "LayerNormalization" : "RMSNormalization", inputs,
      {{"axis", axis - x.rank()}, {"epsilon", op.getEpsilon()}}, x.type());
}

static Value writeRnn(RnnOp op, Writer &w) {
  StringRef mode = op.getMode();
  Expr x = w.wrap(op.getX()), state = w.wrap(op.getState()),
       width = w.wrap(op.getWeightHh()).size(1);
  if (!width.getLiteral())
    return w.b.fail("its hidden size must be static");
  // ONNX's gates are input, output, forget and cell, or update, reset and
  // candidate.
  Ints order = mode == "LSTM"  ? Ints{0, 3, 1, 2}
               : mode == "GRU" ? Ints{1, 0, 2}
                               : Ints{0};
  auto reorder = [&](Value gates) {
    return w.wrap(gates)
        .unflatten(0, {static_cast<double>(order.size()), width})
        .gather(w.wrap(w.b.integers(order)))
        .flatten(0, 1)
        .unsqueeze({0});
  };
  SmallVector<Value> inputs = {
      x, reorder(op.getWeightIh()), reorder(op.getWeightHh()),
      concat({reorder(op.getBiasIh()), reorder(op.getBiasHh())}, 1),
      op.getLengths() ? w.b.cast(op.getLengths(), w.b.getBuilder().getI32Type())
                      : Value()};
  int64_t hidden = static_cast<int64_t>(*width.getLiteral()),
          open = ShapedType::kDynamic;
  SmallVector<Type> types = {
      RankedTensorType::get({open, 1, open, hidden}, x.type())};
  for (int i = 0; i < (mode == "LSTM" ? 2 : 1); ++i) {
    inputs.push_back(state.slice(0, i, i + 1));
    types.push_back(RankedTensorType::get({1, open, hidden}, x.type()));
  }
  SmallVector<Setting> settings = {
      {"hidden_size", hidden},
      {"direction", StringRef(op.getReverse() ? "reverse" : "forward")}};
  if (mode == "GRU")
    settings.push_back({"linear_before_reset", 1});
  if (mode.starts_with("RNN"))
    settings.push_back(
        {"activations", Attribute(w.b.getBuilder().getStrArrayAttr(
                            {mode == "RNN_RELU" ? "Relu" : "Tanh"}))});
  SmallVector<Value> parts =
      w.node(mode.split('_').first, inputs, settings, types);
  if (w.b.hasFailed())
    return {};
  parts[0] = w.wrap(parts[0]).squeeze({1});
  // onnxruntime gives zeros for the state of an empty sequence.
  for (size_t i = 1; op.getLengths() && i < parts.size(); ++i)
    parts[i] = where(0 < w.wrap(op.getLengths()).unsqueeze({1}),
                     w.wrap(parts[i]), w.wrap(inputs[4 + i]));
  return w.node("Concat", parts, {{"axis", 0}});
}

void to_onnx::addNetworkHandlers(Handlers &handlers) {
  handlers.add<AttentionOp>(writeAttention);
  handlers.add<BatchNormOp>([](BatchNormOp op, Writer &w) {
    return w.node("BatchNormalization",
                  {op.getX(), op.getScale(), op.getBias(), op.getMean(),
                   op.getVariance()},
                  {{"epsilon", op.getEpsilon()}});
  });
  handlers.add<GroupNormOp>([](GroupNormOp op, Writer &w) {
    return w.node(
        "GroupNormalization", {op.getX(), op.getScale(), op.getBias()},
        {{"num_groups", op.getGroups()}, {"epsilon", op.getEpsilon()}});
  });
  handlers.add<LayerNormOp, RmsNormOp>(
      [](auto op, Writer &w) { return writeTrailingNorm(op, w); });
  handlers.add<LinearOp>(writeLinear);
  handlers.add<MatmulOp>(writeMatmul);
  handlers.add<RnnOp>(writeRnn);
  handlers.add<SoftmaxOp, LogSoftmaxOp>(
      [](auto op, Writer &w) { return writeSoftmax(op, w); });
}

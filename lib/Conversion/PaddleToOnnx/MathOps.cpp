// Writes elementwise ops and reductions.

#include "Writer.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/ADT/StringExtras.h"

#include <numbers>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

static Value writeSelect(Writer &w, Value condition, Value a, Value b) {
  if (!a || !getElementTypeOrSelf(a).isInteger(1))
    return w.node("Where", {condition, a, b});
  // onnxruntime has no Where for bools.
  return w.node("Or", {w.node("And", {condition, a}),
                       w.node("And", {w.node("Not", {condition}), b})});
}

static Value writeAtan2(Writer &w, Value y, Value x) {
  auto isNegative = [&](Value z) {
    // The reciprocal tells -0 from 0.
    return w.node("Less", {w.node("Add", {z, w.node("Reciprocal", {z})}),
                           w.b.scalar(0, z)});
  };
  Value isZero = w.node("Equal", {y, w.b.scalar(0, y)});
  Value angle =
      w.node("Atan", {writeSelect(w, isZero, y, w.node("Div", {y, x}))});
  Value half = writeSelect(w, isNegative(y), w.b.scalar(-std::numbers::pi, y),
                           w.b.scalar(std::numbers::pi, y));
  return writeSelect(w, isNegative(x), w.node("Add", {angle, half}), angle);
}

/// Of integers. Div truncates, which is one too high where it leaves another
/// remainder than Mod does.
static Value writeFloorDivide(Writer &w, Value x, Value y) {
  Value quotient = w.node("Div", {x, y});
  auto isNonNegative = [&](Value z) {
    return z && ShapeAnalysis::hasElements(z) &&
           llvm::all_of(w.b.getShapes().getElements(z),
                        std::mem_fn(&Dim::isNonNegative));
  };
  if (!quotient || (isNonNegative(x) && isNonNegative(y)))
    return quotient;
  Value left = w.node("Sub", {x, w.node("Mul", {quotient, y})});
  Value isFloor = w.node("Equal", {left, w.node("Mod", {x, y})});
  return w.node("Sub", {quotient, w.cast(w.node("Not", {isFloor}),
                                         getElementTypeOrSelf(quotient))});
}

static StringRef getNodeName(Formula::Kind kind) {
  static const DenseMap<unsigned, StringRef> names = {
      {Formula::Add, "Add"},         {Formula::Subtract, "Sub"},
      {Formula::Multiply, "Mul"},    {Formula::Divide, "Div"},
      {Formula::Pow, "Pow"},         {Formula::Abs, "Abs"},
      {Formula::Exp, "Exp"},         {Formula::Log, "Log"},
      {Formula::Sqrt, "Sqrt"},       {Formula::Erf, "Erf"},
      {Formula::Tanh, "Tanh"},       {Formula::Sin, "Sin"},
      {Formula::Cos, "Cos"},         {Formula::Tan, "Tan"},
      {Formula::Asin, "Asin"},       {Formula::Acos, "Acos"},
      {Formula::Atan, "Atan"},       {Formula::Sinh, "Sinh"},
      {Formula::Cosh, "Cosh"},       {Formula::Floor, "Floor"},
      {Formula::RoundEven, "Round"}, {Formula::Less, "Less"},
      {Formula::Equal, "Equal"},     {Formula::And, "And"},
      {Formula::Or, "Or"},           {Formula::Xor, "Xor"}};
  return names.lookup(kind);
}

static Value writeStep(const Formula::Node &node, ArrayRef<Value> x,
                       Writer &w) {
  StringRef name = getNodeName(node.kind);
  switch (node.kind) {
  case Formula::Literal:
    return w.b.full({}, node.type, node.value);
  case Formula::Convert:
    return w.cast(x[0], node.type);
  case Formula::Reinterpret:
    return w.node("BitCast", x, {{"to", onnx::getDataType(node.type)}},
                  node.type);
  case Formula::Select:
    return writeSelect(w, x[0], x[1], x[2]);
  case Formula::Atan2:
    return writeAtan2(w, x[0], x[1]);
  case Formula::Fmod:
    return w.node("Mod", x, {{"fmod", 1}});
  case Formula::FloorDivide:
    return writeFloorDivide(w, x[0], x[1]);
  case Formula::ShiftLeft:
  case Formula::ShiftRight:
    return w.node(
        "BitShift", x,
        {{"direction",
          StringRef(node.kind == Formula::ShiftLeft ? "LEFT" : "RIGHT")}});
  case Formula::And:
  case Formula::Or:
  case Formula::Xor:
    return w.node(((node.type.isInteger(1) ? "" : "Bitwise") + name).str(), x);
  case Formula::Equal:
    if (const Formula &other = node.operands[1];
        other->type.isInteger(1) && other->kind == Formula::Literal &&
        other->value.integer == 0)
      return w.node("Not", x[0]);
    [[fallthrough]];
  default:
    return name.empty() ? w.b.fail("ONNX has no such function")
                        : w.node(name, x);
  }
}

Value to_onnx::writeFormula(Operation *op, Writer &w) {
  SmallVector<Formula> inputs;
  for (auto [i, operand] : llvm::enumerate(op->getOperands()))
    inputs.push_back(Formula::input(i, getElementTypeOrSelf(operand)));
  return applyFormula(op, inputs)
      .fold<Value>([&](const Formula::Node &node, ArrayRef<Value> operands) {
        return node.kind == Formula::Input ? op->getOperand(node.value.integer)
                                           : writeStep(node, operands, w);
      });
}

static Value writeClip(Writer &w, Value x, double low, double high) {
  // The default bounds are finite, and would clip an infinity.
  if (w.opset >= 11)
    return w.node("Clip", {x, w.b.scalar(low, x), w.b.scalar(high, x)});
  return w.node("Clip", {x}, {{"min", low}, {"max", high}});
}

static Value writeScale(ScaleOp op, Writer &w) {
  Value x = op.getX();
  if (op.getScale() != 1)
    x = w.node("Mul", {x, w.b.scalar(op.getScale(), x)});
  return op.getBias() == 0 ? x
                           : w.node("Add", {x, w.b.scalar(op.getBias(), x)});
}

/// In the spellings that runtimes fuse again.
static Value writeGelu(GeluOp op, Writer &w) {
  Value x = op.getX();
  auto with = [&](StringRef name, Value y, double number) {
    return w.node(name, {y, w.b.scalar(number, x)});
  };
  Value curve =
      op.getApproximate()
          ? w.node("Tanh", with("Mul",
                                w.node("Add", {x, with("Mul", with("Pow", x, 3),
                                                       0.044715)}),
                                std::sqrt(2 / std::numbers::pi)))
          : w.node("Erf", with("Div", x, std::numbers::sqrt2));
  return with("Mul", w.node("Mul", {x, with("Add", curve, 1)}), 0.5);
}

/// Before opset 28, only unsigned integers can be shifted.
static Value writeSignedShift(Operation *op, Writer &w) {
  Expr x = w.wrap(op->getOperand(0)), count = w.wrap(op->getOperand(1));
  if (x.type().isUnsignedInteger())
    return {};
  // Shifting a negative number right is shifting its complement.
  auto flip = [&](const Expr &y) {
    return isa<BitwiseLeftShiftOp>(op) ? y : where(x < 0, -1 - y, y);
  };
  Type wide = w.b.getBuilder().getIntegerType(64, /*isSigned=*/false);
  Expr shifted =
      x.like(w.wrap(w.b.rebuild(op, {flip(x).cast(wide), count.cast(wide)})));
  return flip(where((0 <= count) & (count < x.type().getIntOrFloatBitWidth()),
                    shifted, 0));
}

template <typename OpType>
static Value writeReduce(OpType op, Writer &w, StringRef name) {
  Value x = op.getX();
  Ints axes;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      axes.push_back(static_cast<int64_t>(axis));
  if (axes.empty())
    return x;
  if (isa<MeanOp, MaxOp>(op) && op.getKeepdim() && getRank(x) == 4 &&
      axes == Ints{2, 3} && getElementTypeOrSelf(x).isF32())
    return w.node(isa<MeanOp>(op) ? "GlobalAveragePool" : "GlobalMaxPool", x);
  return w.nodeWithList(name, x, "axes", axes,
                        {{"keepdims", int64_t{op.getKeepdim()}}});
}

template <typename OpType>
static Value writeLogicalReduce(OpType op, Writer &w) {
  bool isAll = isa<AllOp>(op);
  if (w.opset >= 20)
    return writeReduce(op, w, isAll ? "ReduceMin" : "ReduceMax");
  Expr x = w.wrap(op.getX());
  Expr found = (isAll ? ~x : x)
                   .cast(w.b.getBuilder().getF32Type())
                   .template apply<SumOp>({}, {{"axis", op.getAxis()},
                                               {"keepdim", op.getKeepdim()}})
                   .cast(x.type());
  return isAll ? ~found : found;
}

void to_onnx::addMathHandlers(Handlers &handlers) {
  handlers.add<BitwiseLeftShiftOp, BitwiseRightShiftOp>(writeSignedShift);
  handlers.add<CastOp>(
      [](CastOp op, Writer &w) { return w.cast(op.getX(), op.getDtype()); });
  handlers.add<ClipOp>([](ClipOp op, Writer &w) {
    return writeClip(w, op.getX(), op.getMin(), op.getMax());
  });
  handlers.add<FmodOp, RemainderOp>([](Operation *op, Writer &w) -> Value {
    // Before opset 28, floats take only the sign of x.
    bool isFloor = isa<RemainderOp>(op);
    if (isFloor && w.opset < 28 &&
        isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      return {};
    return w.node("Mod", {op->getOperand(0), op->getOperand(1)},
                  {{"fmod", int64_t{!isFloor}}});
  });
  handlers.add<GeluOp>(writeGelu);
  handlers.add<HardSwishOp>([](HardSwishOp op, Writer &w) {
    return w.node("Mul", {op.getX(), w.node("HardSigmoid", {op.getX()},
                                            {{"alpha", 1.0 / 6}})});
  });
  handlers.add<MaximumOp, MinimumOp>([](Operation *op, Writer &w) {
    w.require(8, "broadcasting");
    return w.node(isa<MaximumOp>(op) ? "Max" : "Min",
                  {op->getOperand(0), op->getOperand(1)});
  });
  handlers.add<PReluOp>([](PReluOp op, Writer &w) {
    return w.b.getShapes().haveSameType(op.getX(), op)
               ? w.node("PRelu", {op.getX(), op.getY()})
               : Value();
  });
  // Opset 24 has Swish, but onnxruntime does not run it in every later one.
  handlers.add<QuickGeluOp, SiluOp>([](Operation *op, Writer &w) {
    Value x = op->getOperand(0), gate = x;
    if (auto quick = dyn_cast<QuickGeluOp>(op))
      gate = w.node("Mul", {x, w.b.scalar(quick.getAlpha(), x)});
    return w.node("Mul", {x, w.node("Sigmoid", gate)});
  });
  handlers.add<Relu6Op>(
      [](Relu6Op op, Writer &w) { return writeClip(w, op.getX(), 0, 6); });
  handlers.add<ScaleOp>(writeScale);
  handlers.add<SquareOp>([](SquareOp op, Writer &w) {
    return isa<FloatType>(getElementTypeOrSelf(op.getX()))
               ? w.node("Pow", {op.getX(), w.b.scalar(2, op.getX())})
               : Value();
  });

  handlers.add<AnyOp, AllOp>(
      [](auto op, Writer &w) { return writeLogicalReduce(op, w); });
  handlers.add<SumOp, MeanOp, ProdOp, MaxOp, MinOp>([](auto op, Writer &w) {
    std::string name = op->getName().stripDialect().str();
    name.front() = llvm::toUpper(name.front());
    return writeReduce(op, w, "Reduce" + name);
  });
}

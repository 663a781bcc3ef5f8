// Writes a term as real ops, in one of the ways that the matcher accepts.

#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;

static Wish describeValue(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  return {Sizes(type.getShape()), type.getElementType()};
}

static bool isNumber(Value variable) {
  pdl::OperationOp source = getSourceOp(variable);
  return source && source.getOpName() == "term.num";
}

/// `name` is the paddle op's. A pattern for nodes gets a node.
Value Generator::spell(StringRef name, ArrayRef<Value> operands,
                       ArrayRef<NamedAttribute> attributes) {
  if (llvm::is_contained(operands, Value()))
    return {};
  std::string full = "paddle." + name.str();
  if (pattern.namesOnnx && !pattern.namesPaddle)
    full = "onnx." +
           llvm::StringSwitch<std::string>(name)
               .Case("subtract", "Sub")
               .Case("multiply", "Mul")
               .Case("divide", "Div")
               .Default(name.take_front().upper() + name.drop_front().str());
  Operation *op = create({full, SmallVector<Value>(operands), attributes});
  if (op)
    results.push_back(op->getResult(0));
  return op ? op->getResult(0) : Value();
}

double Generator::getNumberOf(pdl::OperationOp term, double usual) {
  Value variable = term.getAttributeValues().front();
  if (std::optional<Binding> known = resolve(variable, bindings))
    return getNumber(std::get<Attribute>(*known)).value_or(usual);
  std::string about = "number " + std::to_string(hints.get(variable).number);
  double number = pickNumber(about, usual);
  bindings[variable] = builder.getF64FloatAttr(number);
  return number;
}

Value Generator::spellWithNumber(StringRef kind, Value x, double number,
                                 bool isFirst) {
  if (!x || !isa<RankedTensorType>(x.getType()))
    return {};
  bool isSum = kind == "add" || kind == "subtract",
       isInverse = kind == "subtract" || kind == "divide",
       hasScale = pattern.namesPaddle || !pattern.namesOnnx;
  auto constant = [&](double value) {
    return buildNumber(value, describeValue(x));
  };
  enum Spelling : uint8_t { Plain, Scale, Inverse, Short, Count };
  unsigned spelling = pick("spelling", Count);
  if (isFirst && isInverse)
    return spelling == Short && kind == "divide" && number == 1
               ? spell("reciprocal", x)
               : spell(kind, {constant(number), x});
  double direct = !isInverse ? number : isSum ? -number : 1 / number;
  if (spelling == Scale && hasScale)
    return spell("scale", x,
                 builder.getNamedAttr(isSum ? "bias" : "scale",
                                      builder.getF64FloatAttr(direct)));
  if (spelling == Inverse && isInverse)
    return spell(isSum ? "add" : "multiply", {x, constant(direct)});
  if (spelling == Inverse && number != 0)
    return spell(isSum ? "subtract" : "divide",
                 {x, constant(isSum ? -number : 1 / number)});
  if (spelling == Short && direct == (isSum ? 0 : 1))
    return x;
  if (spelling == Short && !isSum && direct == -1)
    return spell("neg", x);
  return isFirst ? spell(kind, {constant(number), x})
                 : spell(kind, {x, constant(number)});
}

Value Generator::spellPower(pdl::OperationOp term, const Wish &wish) {
  Value x = build(term.getOperandValues().front(), wish);
  if (!x || !isa<RankedTensorType>(x.getType()))
    return {};
  double exponent = getNumberOf(term, 2);
  unsigned spelling = pick("spelling", 3);
  if (exponent == 1 && term != pattern.root)
    return x;
  if (spelling == 0 && exponent == 0.5)
    return spell("sqrt", x);
  if (spelling == 0 && exponent == -1)
    return spell("reciprocal", x);
  if (spelling == 0 && (exponent == 2 || exponent == 3))
    return spell("multiply",
                 {x, exponent == 2 ? x : spell("multiply", {x, x})});
  if (spelling == 1 && !pattern.namesOnnx && exponent == 2)
    return spell("square", x);
  if (spelling == 1 && !pattern.namesOnnx && std::abs(exponent) == 0.5)
    return exponent < 0 ? spell("rsqrt", x)
                        : spell("reciprocal", spell("rsqrt", x));
  return spell("pow", {x, b.scalar(exponent, x)});
}

Value Generator::buildTerm(pdl::OperationOp term, const Wish &wish) {
  StringRef name = term.getOpName()->drop_front(StringRef("term.").size());
  ValueRange parts = term.getOperandValues();
  if (name == "either")
    return build(parts[pick("alternative", parts.size())], wish);
  if (name == "num")
    return buildNumber(getNumberOf(term, 0.5), wish);
  if (name == "pow")
    return spellPower(term, wish);
  if (name == "each")
    return {};
  StringRef kind = llvm::StringSwitch<StringRef>(name)
                       .Case("sub", "subtract")
                       .Case("mul", "multiply")
                       .Case("div", "divide")
                       .Default("add");
  if (isNumber(parts[0]) || isNumber(parts[1])) {
    bool isFirst = !isNumber(parts[1]);
    Value x = build(parts[isFirst], wish);
    return spellWithNumber(
        kind, x, getNumberOf(getSourceOp(parts[!isFirst]), 0.5), isFirst);
  }
  auto rate = [&](Value part) {
    pdl::OperationOp source = getSourceOp(part);
    return bindings.contains(source ? source.getResult() : part)
               ? UINT_MAX
               : hints.get(part).depth;
  };
  size_t lead = rate(parts[1]) > rate(parts[0]);
  std::array<Value, 2> operands;
  operands[lead] = build(parts[lead], wish);
  if (!operands[lead] || !isa<RankedTensorType>(operands[lead].getType()))
    return {};
  Wish got = describeValue(operands[lead]);
  operands[1 - lead] =
      build(parts[1 - lead], got.as(pickBroadcast(got.shape, 0)));
  auto [x, y] = operands;
  if (pick("spelling", 3) < 2)
    return spell(kind, {x, y});
  if (kind == "subtract")
    return spell("add", {x, spell("neg", y)});
  return kind == "divide" ? spell("multiply", {x, spell("reciprocal", y)})
                          : spell(kind, {y, x});
}

#include "Hints.h"

#include "mlir/Dialect/PDL/IR/PDLTypes.h"

using namespace mlir;
using namespace mlir::paddle;

/// A larger literal is not tried as the size of an axis.
constexpr int64_t maxSize = 4096;

std::optional<Sizes> paddle::toIntegers(Attribute attribute) {
  auto list = dyn_cast_if_present<ArrayAttr>(attribute);
  Sizes integers;
  for (Attribute item : list ? list.getValue() : ArrayRef(attribute)) {
    auto integer = dyn_cast_if_present<IntegerAttr>(item);
    if (!integer)
      return std::nullopt;
    integers.push_back(isa<BoolAttr>(item) ? !integer.getValue().isZero()
                                           : integer.getValue().getSExtValue());
  }
  return integers;
}

Attribute paddle::getLiteralAttr(Value variable) {
  auto literal = variable.getDefiningOp<pdl::AttributeOp>();
  return literal ? literal.getValueAttr() : nullptr;
}

static Value getOrigin(Value variable) {
  pdl::OperationOp source = getSourceOp(variable);
  return source ? source.getResult() : variable;
}

/// The argument of the call to `name` that gives `variable`, or null.
static Value getArgumentOf(Value variable, StringRef name) {
  auto call = variable ? variable.getDefiningOp<pdl::ApplyNativeConstraintOp>()
                       : nullptr;
  return call && call.getName() == name ? getOrigin(call.getArgs().front())
                                        : Value();
}

void Hints::read(pdl::ApplyNativeConstraintOp constraint) {
  if (constraint.getIsNegated() || constraint.getArgs().empty())
    return;
  StringRef name = constraint.getName();
  Value first = getOrigin(constraint.getArgs().front());
  Attribute literal = getLiteralAttr(constraint.getArgs().back());
  std::optional<Sizes> integers = toIntegers(literal);
  Hint &hint = hints[first];
  hint.isSplat |= name == "IsSplat" || name == "ScalarOf";
  hint.isConstant |=
      hint.isSplat ||
      llvm::is_contained(
          {"IsConstant", "AreConstant", "IsFinite", "IsInvertible"}, name);
  hint.isGiven |= name == "IsGiven" || name == "IsPresent" ||
                  name == "ElementsOf" || name == "IsConstant";
  hint.isConstant |= name == "ElementsOf";
  if (name == "HasShape" && integers)
    hint.shape = integers;
  if (name == "HasRank" && integers && integers->size() == 1 && !hint.shape)
    hint.shape = Sizes(std::clamp<int64_t>(integers->front(), 0, 8), -1);
  if (name == "IsConvolution")
    hint.names = {"paddle.conv2d", "paddle.conv2d_transpose", "paddle.conv3d",
                  "paddle.conv3d_transpose"};
  if (name == "UniformLists")
    hint.names = {"dygraph.max_pool2d", "dygraph.avg_pool2d",
                  "dygraph.adaptive_avg_pool2d"};
  if (name == "KeepsOrder")
    hint.names = {"paddle.reshape", "paddle.unsqueeze", "paddle.squeeze",
                  "paddle.flatten", "paddle.transpose", "paddle.expand",
                  "paddle.slice"};
  if (name == "SelectsElements")
    hint.names = {"paddle.transpose", "paddle.gather",  "paddle.reshape",
                  "paddle.unsqueeze", "paddle.squeeze", "paddle.slice"};
  if (name == "IsQuantizedMatrix") {
    hint.isQuantizedMatrix = true;
    // Two blocks.
    sizes.push_back(32);
  }
  if (name == "IsElementwise")
    hint.names = {"paddle.add",     "paddle.relu",  "paddle.subtract",
                  "paddle.sigmoid", "paddle.scale", "paddle.multiply",
                  "paddle.where",   "paddle.cast",  "paddle.less_than",
                  "paddle.clip",    "paddle.exp",   "paddle.divide"};
  if (name != "IsEqual" || !literal)
    return;
  if (Value tensor = getArgumentOf(first, "ElementsOf"))
    hints[tensor].elements = {literal};
  else if (Value each =
               getArgumentOf(getArgumentOf(first, "AllAttrs"), "ElementsOf");
           each && isa<ArrayAttr>(literal))
    hints[each].elements.assign(cast<ArrayAttr>(literal).getValue());
  else if (Value shaped = getArgumentOf(first, "ShapeOf"))
    hints[shaped].shape = integers;
}

void Hints::addProducer(StringRef name, MLIRContext *context) {
  if (!RegisteredOperationName::lookup(name, context))
    return;
  auto b = OpBuilder(context);
  b.setInsertionPointToEnd(&scratch);
  Location loc = b.getUnknownLoc();
  Type range = pdl::RangeType::get(b.getType<pdl::ValueType>());
  Value operands = pdl::OperandsOp::create(b, loc, range, Value());
  Value op = pdl::OperationOp::create(b, loc, name, operands);
  for (Value variable : {operands, op}) {
    uint64_t number = 1000 + hints.size();
    hints[variable].number = number;
  }
  producers.push_back(op);
}

Hints::Hints(const LoadedPattern &pattern) {
  auto add = [](auto &pool, const auto &item) {
    if (!llvm::is_contained(pool, item))
      pool.push_back(item);
  };
  auto note = [&](Attribute part) {
    std::optional<Sizes> integers = toIntegers(part);
    if (std::optional<double> number = getNumber(part))
      add(numbers, *number);
    if (integers && isa<ArrayAttr>(part))
      add(lists, *integers);
    else if (integers && integers->front() > 4 && integers->front() <= maxSize)
      add(sizes, integers->front());
    if (auto text = dyn_cast<StringAttr>(part))
      add(strings, text.getValue());
    if (auto type = dyn_cast<TypeAttr>(part);
        type && type.getValue().isIntOrFloat())
      add(types, type.getValue());
  };
  uint64_t count = 0;
  pattern.op->walk([&](Operation *op) {
    if (op->getNumResults() != 1)
      return;
    unsigned depth = 0;
    if (auto matched = dyn_cast<pdl::OperationOp>(op);
        matched && matched.getOpName() != "term.num")
      for (Value operand : matched.getOperandValues())
        depth = std::max(depth, get(operand).depth + 1);
    hints[op->getResult(0)].number = ++count;
    hints[op->getResult(0)].depth = depth;
    if (Attribute literal = getLiteralAttr(op->getResult(0)))
      literal.walk(note);
  });
  for (pdl::ApplyNativeConstraintOp constraint : pattern.constraints)
    read(constraint);
  for (StringRef name : strings)
    addProducer(name, pattern.op->getContext());
}

const Hint &Hints::get(Value variable) const {
  static const Hint none;
  auto found = hints.find(getOrigin(variable));
  return found == hints.end() ? none : found->second;
}

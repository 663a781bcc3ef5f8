// Matching of real ops, their attributes and the constraints.

#include "Matcher.h"
#include "Library.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::appendValues(const Binding &binding,
                          SmallVectorImpl<Value> &values) {
  if (const auto *one = std::get_if<Value>(&binding))
    values.push_back(*one);
  else
    llvm::append_range(values, std::get<SmallVector<Value>>(binding));
}

std::optional<Binding> paddle::resolve(Value variable,
                                       const Bindings &bindings) {
  if (auto found = bindings.find(variable); found != bindings.end())
    return found->second;
  Operation *definition = variable.getDefiningOp();
  if (auto attribute = dyn_cast<pdl::AttributeOp>(definition);
      attribute && attribute.getValueAttr())
    return attribute.getValueAttr();
  if (auto type = dyn_cast<pdl::TypeOp>(definition);
      type && type.getConstantType())
    return *type.getConstantType();
  if (!isa<pdl::ResultOp, pdl::ResultsOp>(definition))
    return std::nullopt;
  std::optional<Binding> parent = resolve(definition->getOperand(0), bindings);
  if (!parent)
    return std::nullopt;
  ResultRange results = std::get<Operation *>(*parent)->getResults();
  auto index = definition->getAttrOfType<IntegerAttr>("index");
  if (!index)
    return SmallVector<Value>(results);
  if (index.getValue().uge(results.size()))
    return std::nullopt;
  return Value(results[index.getInt()]);
}

/// Numbers compare by value, so that `attr<"0.2">` matches an f32.
static bool isSameAttribute(Attribute found, Attribute expected) {
  if (found == expected)
    return true;
  auto list = dyn_cast<ArrayAttr>(found),
       expectedList = dyn_cast<ArrayAttr>(expected);
  if (list && expectedList)
    return llvm::equal(list, expectedList, isSameAttribute);
  std::optional<double> number = getNumber(found),
                        expectedNumber = getNumber(expected);
  return number && expectedNumber &&
         isNear(*number, *expectedNumber, cast<TypedAttr>(found).getType());
}

/// Whether two values are one, or one computation written twice.
static bool isSameValue(Value a, Value b, unsigned depth = 3) {
  Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
  if (a == b || !x || !y || depth == 0)
    return a == b;
  return x->getName() == y->getName() && x->getNumResults() == 1 &&
         x->getNumRegions() == 0 && isPure(x) && a.getType() == b.getType() &&
         x->getAttrDictionary() == y->getAttrDictionary() &&
         llvm::equal(x->getOperands(), y->getOperands(), [&](Value p, Value q) {
           return isSameValue(p, q, depth - 1);
         });
}

static bool isSameBinding(const Binding &found, const Binding &expected) {
  if (found == expected)
    return true;
  if (const auto *attribute = std::get_if<Attribute>(&found))
    return isSameAttribute(*attribute, std::get<Attribute>(expected));
  if (const auto *value = std::get_if<Value>(&found))
    return isSameValue(*value, std::get<Value>(expected));
  Operation *const *op = std::get_if<Operation *>(&found);
  return op && (*op)->getNumResults() == 1 &&
         std::get<Operation *>(expected)->getNumResults() == 1 &&
         isSameValue((*op)->getResult(0),
                     std::get<Operation *>(expected)->getResult(0));
}

bool Matcher::bind(Value variable, const Binding &value, Next next) {
  if (std::optional<Binding> earlier = resolve(variable, bindings))
    return isSameBinding(value, *earlier) && next();
  bindings[variable] = value;
  if (next())
    return true;
  bindings.erase(variable);
  return false;
}

static bool isRange(Value variable) {
  return isa<pdl::RangeType>(variable.getType());
}

bool Matcher::matchValue(Value expected, Value value, Next next) {
  pdl::OperationOp source = getSourceOp(expected);
  if (isTerm(source))
    return matchTerm(pattern.terms.at(source), value, next);
  if (source) {
    auto result = dyn_cast<OpResult>(value);
    auto index = expected.getDefiningOp()->getAttrOfType<IntegerAttr>("index");
    return result && result.getResultNumber() == (index ? index.getInt() : 0) &&
           matchOp(source, result.getOwner(), next);
  }
  auto operand = expected.getDefiningOp<pdl::OperandOp>();
  return bind(expected, value, [&] {
    return operand && operand.getValueType()
               ? bind(operand.getValueType(), value.getType(), next)
               : next();
  });
}

bool Matcher::matchOperands(ValueRange expected, ArrayRef<Value> operands,
                            Next next) {
  if (expected.empty())
    return operands.empty() && next();
  // A range takes whatever the later operands leave.
  bool takesRest = isRange(expected.front()) && !getSourceOp(expected.front());
  if (operands.size() + takesRest < expected.size())
    return false;
  size_t count = takesRest ? operands.size() + 1 - expected.size() : 1;
  auto rest = [&] {
    return matchOperands(expected.drop_front(), operands.drop_front(count),
                         next);
  };
  if (takesRest)
    return bind(expected.front(),
                SmallVector<Value>(operands.take_front(count)), rest);
  return !operands.empty() &&
         matchValue(expected.front(), operands.front(), rest);
}

bool Matcher::matchTypes(ValueRange expected, TypeRange types, Next next) {
  if (expected.empty())
    return types.empty() && next();
  if (isRange(expected.front()))
    return expected.size() == 1 &&
           bind(expected.front(), SmallVector<Type>(types), next);
  return !types.empty() && bind(expected.front(), types.front(), [&] {
    return matchTypes(expected.drop_front(), types.drop_front(), next);
  });
}

bool Matcher::matchAttributes(pdl::OperationOp expected, Operation *op,
                              size_t position, Next next) {
  if (position == expected.getAttributeValues().size())
    return next();
  Attribute found = getEffectiveAttr(
      op, cast<StringAttr>(expected.getAttributeValueNames()[position]));
  return found && bind(expected.getAttributeValues()[position], found, [&] {
           return matchAttributes(expected, op, position + 1, next);
         });
}

bool Matcher::matchOp(pdl::OperationOp expected, Operation *op, Next next) {
  if (expected.getOpName() &&
      expected.getOpName() != op->getName().getStringRef())
    return false;
  if (bindings.contains(expected))
    return bind(expected, op, next);
  auto matchInputs = [&] {
    SmallVector<Value> operands(op->getOperands());
    if (matchOperands(expected.getOperandValues(), operands, next))
      return true;
    return op->hasTrait<OpTrait::IsCommutative>() && operands.size() == 2 &&
           operands[0] != operands[1] &&
           matchOperands(expected.getOperandValues(),
                         {operands[1], operands[0]}, next);
  };
  return bind(expected, op, [&] {
    return matchTypes(expected.getTypeValues(), op->getResultTypes(), [&] {
      return matchAttributes(expected, op, 0, matchInputs);
    });
  });
}

bool Matcher::checkConstraints(size_t position, Next next) {
  if (position == pattern.constraints.size())
    return next();
  pdl::ApplyNativeConstraintOp constraint = pattern.constraints[position];
  NativeCall call{{}, shapes};
  for (Value argument : constraint.getArgs()) {
    std::optional<Binding> bound = resolve(argument, bindings);
    if (!bound)
      return false;
    call.arguments.push_back(*bound);
  }
  if (getConstraints().at(constraint.getName()).call(call) ==
      constraint.getIsNegated())
    return false;
  auto rest = [&] { return checkConstraints(position + 1, next); };
  return call.result ? bind(constraint.getResult(0), *call.result, rest)
                     : rest();
}

bool Matcher::match(Operation *root,
                    function_ref<bool(const Bindings &)> accept) {
  auto finish = [&] {
    return checkConstraints(0, [&] { return accept(bindings); });
  };
  precision = root->getNumResults() > 0
                  ? getElementTypeOrSelf(root->getResult(0))
                  : Type();
  if (!isTerm(pattern.root))
    return matchOp(pattern.root, root, finish);
  pdl::OperationOp term = pattern.root;
  return isArithmetic(root) && bind(term, root, [&] {
           return matchTerm(pattern.terms.at(term), root->getResult(0), finish);
         });
}

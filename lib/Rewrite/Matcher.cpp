// Matching of real ops, their attributes and the constraints.

#include "Matcher.h"
#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/SaveAndRestore.h"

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

bool paddle::isSameValue(Value a, Value b, unsigned depth) {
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

std::string paddle::describeAttribute(Attribute attribute) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (std::optional<double> number = getNumber(attribute))
    stream << llvm::format("%g", *number);
  else
    stream << attribute;
  return text;
}

bool Matcher::tolerate(double distance, function_ref<std::string()> describe,
                       Next next) {
  if (distance > reach)
    return false;
  llvm::SaveAndRestore shortened(reach, reach - distance);
  faults.push_back({describe(), distance});
  bool matched = next();
  faults.pop_back();
  return matched;
}

static std::string describeMismatch(const Binding &found,
                                    const Binding &expected, StringRef what) {
  if (const auto *attribute = std::get_if<Attribute>(&found))
    return ("the " + what + " is " + describeAttribute(*attribute) + ", not " +
            describeAttribute(std::get<Attribute>(expected)))
        .str();
  if (const auto *type = std::get_if<Type>(&found))
    return llvm::formatv("the type is {0}, not {1}", *type,
                         std::get<Type>(expected));
  auto locate = [](const Binding &binding) -> std::string {
    if (Operation *const *op = std::get_if<Operation *>(&binding))
      return describe((*op)->getLoc());
    const auto *value = std::get_if<Value>(&binding);
    return value ? describe(value->getLoc()) : "a list";
  };
  return "one value is expected in two places, but those are from " +
         locate(expected) + " and " + locate(found);
}

bool Matcher::bind(Value variable, const Binding &value, Next next,
                   StringRef what) {
  if (std::optional<Binding> earlier = resolve(variable, bindings))
    return isSameBinding(value, *earlier)
               ? next()
               : tolerate(
                     1, [&] { return describeMismatch(value, *earlier, what); },
                     next);
  bindings[variable] = value;
  if (next())
    return true;
  bindings.erase(variable);
  return false;
}

static bool isRange(Value variable) {
  return isa<pdl::RangeType>(variable.getType());
}

/// A range variable takes whatever the other operands leave.
static bool takesRest(Value variable) {
  return isRange(variable) && !getSourceOp(variable);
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
  bool isRest = takesRest(expected.front());
  if (isRest && operands.size() + 1 < expected.size())
    return false;
  size_t count = isRest ? operands.size() + 1 - expected.size() : 1;
  auto rest = [&] {
    return matchOperands(expected.drop_front(), operands.drop_front(count),
                         next);
  };
  if (isRest) {
    ArrayRef<Value> taken = operands.take_front(count);
    auto range = expected.front().getDefiningOp<pdl::OperandsOp>();
    return bind(expected.front(), SmallVector<Value>(taken), [&] {
      return range && range.getValueType()
                 ? matchTypes(range.getValueType(),
                              ValueRange(taken).getTypes(), rest)
                 : rest();
    });
  }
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
  StringRef name =
      cast<StringAttr>(expected.getAttributeValueNames()[position]);
  auto rest = [&] { return matchAttributes(expected, op, position + 1, next); };
  if (Attribute found = getEffectiveAttr(op, name)) {
    Value variable = expected.getAttributeValues()[position];
    auto declaration = variable.getDefiningOp<pdl::AttributeOp>();
    auto matchType = [&] {
      if (!declaration || !declaration.getValueType())
        return rest();
      return isa<TypedAttr>(found) &&
             bind(declaration.getValueType(), cast<TypedAttr>(found).getType(),
                  rest);
    };
    return bind(variable, found, matchType, name);
  }
  return tolerate(
      1, [&] { return "the attribute " + name.str() + " is absent"; }, rest);
}

bool Matcher::matchOp(pdl::OperationOp expected, Operation *op, Next next) {
  if (bindings.contains(expected))
    return bind(expected, op, next);
  auto matchInputs = [&] {
    SmallVector<Value> operands(op->getOperands());
    ValueRange wanted = expected.getOperandValues();
    if (wanted.size() != operands.size() && llvm::none_of(wanted, takesRest)) {
      size_t common = std::min(wanted.size(), operands.size());
      return expected.getOpName() == op->getName().getStringRef() &&
             tolerate(
                 1,
                 [&] {
                   return llvm::formatv("{0} has {1} operands, not {2}",
                                        op->getName(), operands.size(),
                                        wanted.size())
                       .str();
                 },
                 [&] {
                   return matchOperands(wanted.take_front(common),
                                        ArrayRef(operands).take_front(common),
                                        next);
                 });
    }
    if (matchOperands(expected.getOperandValues(), operands, next))
      return true;
    return op->hasTrait<OpTrait::IsCommutative>() && operands.size() == 2 &&
           operands[0] != operands[1] &&
           matchOperands(expected.getOperandValues(),
                         {operands[1], operands[0]}, next);
  };
  auto matchParts = [&](Next afterTypes) {
    return bind(expected, op, [&] {
      return matchTypes(expected.getTypeValues(), op->getResultTypes(),
                        afterTypes);
    });
  };
  StringRef name = op->getName().getStringRef();
  if (expected.getOpName().value_or(name) == name)
    return matchParts(
        [&] { return matchAttributes(expected, op, 0, matchInputs); });
  return tolerate(
      2,
      [&] {
        return ("an op is " + name + ", not " + *expected.getOpName()).str();
      },
      [&] { return matchParts(matchInputs); });
}

bool Matcher::checkConstraints(size_t position, Next next) {
  if (position == pattern.constraints.size())
    return next();
  pdl::ApplyNativeConstraintOp constraint = pattern.constraints[position];
  auto rest = [&] { return checkConstraints(position + 1, next); };
  Fault fault{"", NativeCall::close};
  NativeCall call{
      .shapes = shapes, .pass = &pass, .fault = reach > 0 ? &fault : nullptr};
  for (Value argument : constraint.getArgs()) {
    std::optional<Binding> bound = resolve(argument, bindings);
    // Unbound after a fault, it is the result of a constraint that failed.
    if (!bound)
      return !faults.empty() && rest();
    call.arguments.push_back(*bound);
  }
  if (getConstraints().at(constraint.getName()).call(call) !=
      constraint.getIsNegated())
    return call.result ? bind(constraint.getResult(0), *call.result, rest,
                              constraint.getName())
                       : rest();
  // A built-in pattern's negated constraint only leaves a case to another.
  if (constraint.getIsNegated())
    return !pattern.isBuiltin &&
           tolerate(
               fault.distance,
               [&] {
                 return constraint.getName().str() + " holds, but must not";
               },
               rest);
  return tolerate(
      fault.distance,
      [&] { return constraint.getName().str() + " fails: " + fault.text; },
      rest);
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
    return pattern.rootName.value_or(root->getName()) == root->getName() &&
           matchOp(pattern.root, root, finish);
  pdl::OperationOp term = pattern.root;
  return isArithmetic(root) && bind(term, root, [&] {
           return matchTerm(pattern.terms.at(term), root->getResult(0), finish);
         });
}

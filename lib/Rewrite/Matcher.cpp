// Matching of real ops, their attributes and the constraints.

#include "Matcher.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isSameBinding(const Binding &found, const Binding &expected) {
  if (found == expected)
    return true;
  if (found.index() != expected.index())
    return false;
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

bool Matcher::tolerate(double distance, function_ref<std::string()> describe,
                       Next next) {
  if (distance > reach || attempts == 0)
    return false;
  --attempts;
  llvm::SaveAndRestore shortened(reach, reach - distance);
  faults.push_back({describe(), distance});
  bool matched = next();
  faults.pop_back();
  return matched;
}

static std::string describeMismatch(const Binding &found,
                                    const Binding &expected, StringRef what) {
  if (found.index() != expected.index())
    return "a repeated part is expected to be a single one";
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
    return value && *value ? describe(value->getLoc()) : "a list";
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

/// The ops and terms of the pattern from `op` up.
static unsigned countOps(pdl::OperationOp op) {
  llvm::SmallSetVector<Operation *, 8> ops;
  ops.insert(op);
  for (size_t i = 0; i < ops.size(); ++i)
    for (Value operand : cast<pdl::OperationOp>(ops[i]).getOperandValues())
      if (pdl::OperationOp source = getSourceOp(operand))
        ops.insert(source);
  return ops.size();
}

/// The one operand of an op that a user may have overlooked, such as a cast or
/// a product with a constant. Null for any other op.
static Value getOnlyInput(Operation *op) {
  auto computed =
      llvm::filter_to_vector(getDataOperands(op), [](Value operand) {
        return onnx::isGiven(operand) && !HostTensor::get(operand);
      });
  return computed.size() == 1 ? computed.front() : Value();
}

bool Matcher::matchResult(Value expected, Value value, Next next) {
  pdl::OperationOp source = getSourceOp(expected);
  auto result = dyn_cast<OpResult>(value);
  auto index = expected.getDefiningOp()->getAttrOfType<IntegerAttr>("index");
  if (!result)
    return false;
  Operation *op = result.getOwner();
  if (reach > 0 && !pattern.isBuiltin && !hasExpectedName(source, op))
    if (Value input = getOnlyInput(op);
        input && tolerate(
                     1,
                     [&] {
                       return "an extra " + getOpName(op) + " follows the " +
                              source.getOpName()->str();
                     },
                     [&] { return matchResult(expected, input, next); }))
      return true;
  return result.getResultNumber() == (index ? index.getInt() : 0) &&
         matchOp(source, op, next);
}

bool Matcher::matchValue(Value expected, Value value, Next next) {
  pdl::OperationOp source = getSourceOp(expected);
  if (!source) {
    auto operand = expected.getDefiningOp<pdl::OperandOp>();
    return bind(expected, value, [&] {
      return operand && operand.getValueType()
                 ? bind(operand.getValueType(), value.getType(), next)
                 : next();
    });
  }
  auto matchSource = [&] {
    if (!isTerm(source))
      return matchResult(expected, value, next);
    return isArithmeticTerm(source)
               ? matchTerm(pattern.terms.at(source), value, next)
               : matchEither(source, value, next);
  };
  if (isTerm(source) && source->hasAttr(exposedMark)
          ? bind(source, value,
                 bindings.contains(source) ? next : Next(matchSource))
          : matchSource())
    return true;
  auto describeOther = [&] {
    Operation *op = value.getDefiningOp();
    return (op ? "a " + getOpName(op) : "an input") + " stands for the " +
           (isTerm(source) ? "term" : source.getOpName().value_or("op").str()) +
           " at " + describe(source.getLoc());
  };
  return isLenient && tolerate(1 + 1.5 * countOps(source), describeOther, next);
}

bool Matcher::matchTypes(ValueRange expected, TypeRange types, Next next) {
  if (expected.empty())
    return types.empty() && next();
  if (isa<pdl::RangeType>(expected.front().getType()))
    return expected.size() == 1 &&
           bind(expected.front(), SmallVector<Type>(types), next);
  return !types.empty() && bind(expected.front(), types.front(), [&] {
    return matchTypes(expected.drop_front(), types.drop_front(), next);
  });
}

Attribute paddle::getAttrOrDefault(Operation *op, StringRef name) {
  if (!isForeign(op)) {
    Attribute value = getEffectiveAttr(op, name);
    return value || onnx::getOpType(op).empty()
               ? value
               : onnx::getDerivedDefault(op, name);
  }
  Attribute stored = NamedAttrList(getOwnAttrs(op)).get(name);
  return stored ? stored : getDefinedDefault(op, name);
}

/// Whether two attributes name the same axes of `op`, as -1 and 2 may.
static bool areSameAxes(Operation *op, StringRef name, Attribute a,
                        Attribute b) {
  if (!a || !b || isForeign(op) || op->getNumOperands() == 0 ||
      op->getNumResults() == 0 ||
      (!name.ends_with("axis") && name != "axes" && name != "perm"))
    return false;
  bool addsAxes =
      isa<UnsqueezeOp>(op) ||
      llvm::is_contained({"Unsqueeze", "OneHot"}, onnx::getOpType(op));
  auto type = dyn_cast<RankedTensorType>(
      addsAxes ? op->getResult(0).getType() : op->getOperand(0).getType());
  auto countFromFront = [&](Attribute axes) {
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](IntegerAttr axis) -> Attribute {
      return axis.getValue().isNegative()
                 ? IntegerAttr::get(axis.getType(),
                                    axis.getValue() + type.getRank())
                 : axis;
    });
    return replacer.replace(axes);
  };
  return type && isSameAttribute(countFromFront(a), countFromFront(b));
}

bool Matcher::matchAttributes(pdl::OperationOp expected, Operation *op,
                              size_t position, Next next) {
  if (position == expected.getAttributeValues().size())
    return matchDefaults(expected, op, next);
  StringRef name =
      cast<StringAttr>(expected.getAttributeValueNames()[position]);
  Value variable = expected.getAttributeValues()[position];
  auto rest = [&] { return matchAttributes(expected, op, position + 1, next); };
  // `op<onnx.node>` asks for the wrapper's own attributes, such as `op_type`.
  Attribute found =
      expected->hasAttr(foreignMark) ? nullptr : op->getAttr(name);
  if (!found)
    found = getAttrOrDefault(op, name);
  if (!found && !pattern.optional.contains(variable))
    return tolerate(
        1, [&] { return "the attribute " + name.str() + " is absent"; }, rest);
  if (std::optional<Binding> earlier = resolve(variable, bindings))
    if (const auto *wanted = std::get_if<Attribute>(&*earlier);
        wanted && *wanted != found && areSameAxes(op, name, found, *wanted))
      return rest();
  auto declaration = variable.getDefiningOp<pdl::AttributeOp>();
  auto matchType = [&] {
    if (!declaration || !declaration.getValueType())
      return rest();
    return isa_and_present<TypedAttr>(found) &&
           bind(declaration.getValueType(), cast<TypedAttr>(found).getType(),
                rest);
  };
  return bind(variable, found, matchType, name);
}

/// Whether `op` would be invalid without this attribute.
static bool isRequired(Operation *op, StringRef name) {
  if (isForeign(op))
    return false;
  Operation *copy = op->cloneWithoutRegions();
  copy->removeAttr(name);
  ScopedDiagnosticHandler ignore(op->getContext(), [](Diagnostic &) {});
  bool isInvalid = failed(copy->getName().verifyInvariants(copy));
  copy->destroy();
  return isInvalid;
}

bool Matcher::matchDefaults(pdl::OperationOp expected, Operation *op,
                            Next next) {
  if (!expected->hasAttr(defaultsMark))
    return next();
  std::string others;
  for (NamedAttribute stored : getOwnAttrs(op)) {
    StringRef name = stored.getName();
    if (llvm::is_contained(expected.getAttributeValueNames(), stored.getName()))
      continue;
    Attribute usual = isForeign(op) ? getDefinedDefault(op, name)
                                    : getDefaultAttr(op->getName(), name);
    if (!usual && !onnx::getOpType(op).empty())
      usual = onnx::getDerivedDefault(op, name);
    // A slice without steps steps by 1.
    if (auto slice = dyn_cast<SliceOp>(op); slice && name == "steps")
      usual = Builder(op).getI64ArrayAttr(
          SmallVector<int64_t>(slice.getSteps().size(), 1));
    if (usual ? !isSameAttribute(stored.getValue(), usual) &&
                    !areSameAxes(op, name, stored.getValue(), usual)
              : !isRequired(op, name))
      others += (others.empty() ? "the " : "; the ") + name.str() + " is " +
                describeAttribute(stored.getValue()) +
                ", but the pattern leaves it " +
                (usual ? "at " + describeAttribute(usual) : "out");
  }
  return others.empty() ? next() : tolerate(1, [&] { return others; }, next);
}

bool paddle::hasExpectedName(pdl::OperationOp expected, Operation *op) {
  std::optional<StringRef> name = expected.getOpName();
  if (!name || *name == op->getName().getStringRef())
    return true;
  // Which of the two a constant is depends on its elements.
  if (*name == ConstantOp::getOperationName())
    return isa<FullOp>(op);
  return isForeign(op) && expected->hasAttr(foreignMark) &&
         getOpName(op) == *name;
}

bool Matcher::matchOp(pdl::OperationOp expected, Operation *op, Next next) {
  if (bindings.contains(expected))
    return bind(expected, op, next);
  auto matchRest = [&] { return matchInputs(expected, op, next); };
  auto matchParts = [&](Next afterTypes) {
    return bind(expected, op, [&] {
      return matchTypes(expected.getTypeValues(), op->getResultTypes(),
                        afterTypes);
    });
  };
  if (hasExpectedName(expected, op))
    return matchParts(
        [&] { return matchAttributes(expected, op, 0, matchRest); });
  return tolerate(
      2,
      [&] {
        return "an op is " + getOpName(op) + ", not " +
               expected.getOpName()->str();
      },
      [&] { return matchParts(matchRest); });
}

std::optional<Binding> paddle::getArgument(Value variable,
                                           const Bindings &bindings) {
  std::optional<Binding> bound = resolve(variable, bindings);
  if (!bound && isa<pdl::ResultOp>(variable.getDefiningOp()))
    return std::nullopt;
  if (!bound || !isa<pdl::OperationType>(variable.getType()))
    return bound.value_or(Unmatched());
  // A term is bound to a value.
  return mapRepeated(*bound, [](ArrayRef<Binding> one) -> Binding {
    const auto *value = std::get_if<Value>(&one.front());
    if (!value)
      return one.front();
    return value->getDefiningOp() ? Binding(value->getDefiningOp())
                                  : Unmatched();
  });
}

bool Matcher::checkConstraints(size_t position, Next next) {
  if (position == 0)
    pass.matchName = "";
  if (position == pattern.constraints.size())
    return next();
  pdl::ApplyNativeConstraintOp constraint = pattern.constraints[position];
  StringRef name = constraint.getName();
  auto rest = [&] { return checkConstraints(position + 1, next); };
  Fault fault{"", NativeCall::close};
  NativeCall call{.graph = graph,
                  .pass = &pass,
                  .fault = reach > 0 ? &fault : nullptr,
                  .isNearMiss = !faults.empty()};
  for (Value argument : constraint.getArgs()) {
    std::optional<Binding> bound = getArgument(argument, bindings);
    if (!bound)
      return false;
    call.arguments.push_back(*bound);
  }
  if (invoke(pattern.natives.at(constraint), call, constraint.getIsNegated()))
    return constraint.getNumResults() == 1 && call.result &&
                   !std::holds_alternative<Unmatched>(*call.result)
               ? bind(constraint.getResult(0), *call.result, rest, name)
               : rest();
  // A built-in pattern's negated constraint only leaves a case to another.
  if (constraint.getIsNegated() && pattern.isBuiltin)
    return false;
  return tolerate(
      isLenient ? std::min(fault.distance, 2.0) : fault.distance,
      [&] {
        // Python's natives are numbered after a colon.
        return name.split(':').first.str() + (constraint.getIsNegated()
                                                  ? " holds, but must not"
                                                  : " fails: " + fault.text);
      },
      rest);
}

bool Matcher::matchRoot(pdl::OperationOp expected, Operation *op, Next next) {
  if (!isTerm(expected))
    return (isLenient || hasExpectedName(expected, op)) &&
           matchOp(expected, op, next);
  if (op->getNumResults() == 0 ||
      (isArithmeticTerm(expected) && !isArithmetic(op)))
    return false;
  Value value = op->getResult(0);
  return bind(expected, value, [&] {
    return isArithmeticTerm(expected)
               ? matchTerm(pattern.terms.at(expected), value, next)
               : matchEither(expected, value, next);
  });
}

bool Matcher::match(Operation *root,
                    function_ref<bool(const Bindings &)> accept) {
  precision = root->getNumResults() > 0
                  ? getElementTypeOrSelf(root->getResult(0))
                  : Type();
  return matchRoot(pattern.root, root, [&] {
    return matchBranches(pattern.branches, root->getBlock(), [&] {
      return checkConstraints(0, [&] { return accept(bindings); });
    });
  });
}

// Looks up, compares and passes on what the variables of a pattern stand for.

#include "Pattern.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::paddle;

bool paddle::isAbsent(const Binding &binding) {
  return binding == Binding(Unmatched()) || binding == Binding(Value()) ||
         binding == Binding(Attribute());
}

const Repeated *paddle::getRepeated(const Binding &binding) {
  const auto *repeated = std::get_if<std::shared_ptr<const Repeated>>(&binding);
  return repeated ? repeated->get() : nullptr;
}

void paddle::appendValues(const Binding &binding,
                          SmallVectorImpl<Value> &values) {
  if (const auto *one = std::get_if<Value>(&binding); one && *one)
    values.push_back(*one);
  else if (const auto *range = std::get_if<SmallVector<Value>>(&binding))
    llvm::append_range(values, *range);
  else if (Operation *const *op = std::get_if<Operation *>(&binding))
    llvm::append_range(values, (*op)->getResults());
  else if (const Repeated *repeated = getRepeated(binding))
    for (const Binding &element : *repeated)
      appendValues(element, values);
}

std::optional<Binding> paddle::mapRepeated(
    ArrayRef<Binding> arguments,
    function_ref<std::optional<Binding>(ArrayRef<Binding>)> visit) {
  const Binding *first = llvm::find_if(arguments, getRepeated);
  if (first == arguments.end())
    return visit(arguments);
  auto results = std::make_shared<Repeated>();
  for (size_t i = 0, count = getRepeated(*first)->size(); i < count; ++i) {
    SmallVector<Binding, 3> elements;
    for (const Binding &argument : arguments) {
      const Repeated *repeated = getRepeated(argument);
      if (repeated && repeated->size() != count)
        return std::nullopt;
      elements.push_back(repeated ? (*repeated)[i] : argument);
    }
    std::optional<Binding> result = mapRepeated(elements, visit);
    if (!result)
      return std::nullopt;
    results->push_back(*result);
  }
  return results;
}

bool paddle::invoke(const Native &native, NativeCall &call, bool isNegated) {
  auto callOnce = [&](ArrayRef<Binding> arguments) -> std::optional<Binding> {
    if (!native.takesAbsent && llvm::any_of(arguments, isAbsent))
      return Unmatched();
    call.arguments.assign(arguments.begin(), arguments.end());
    call.result.reset();
    if (native.call(call) == isNegated)
      return std::nullopt;
    return call.result.value_or(Unmatched());
  };
  SmallVector<Binding, 3> all = std::move(call.arguments);
  call.result =
      native.takesRepeated ? callOnce(all) : mapRepeated(all, callOnce);
  return call.result.has_value();
}

/// `result` is a `pdl.result` or `pdl.results` of what is bound to `parent`. A
/// term is bound to the value that it matched.
static std::optional<Binding> getResultOf(const Binding &parent,
                                          Operation *result) {
  SmallVector<Value> values;
  appendValues(parent, values);
  auto index = result->getAttrOfType<IntegerAttr>("index");
  if (isAbsent(parent))
    return Unmatched();
  if (!index)
    return values;
  if (index.getValue().uge(values.size()))
    return std::nullopt;
  return values[index.getInt()];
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
  return mapRepeated(parent.value_or(Unmatched()),
                     [&](ArrayRef<Binding> parents) {
                       return getResultOf(parents.front(), definition);
                     });
}

bool paddle::isSameValue(Value a, Value b, unsigned depth) {
  if (a == b || !a || !b)
    return a == b;
  Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
  return x && y && depth > 0 && x->getName() == y->getName() &&
         x->getNumResults() == 1 && x->getNumRegions() == 0 && isPure(x) &&
         a.getType() == b.getType() &&
         x->getAttrDictionary() == y->getAttrDictionary() &&
         llvm::equal(x->getOperands(), y->getOperands(), [&](Value p, Value q) {
           return isSameValue(p, q, depth - 1);
         });
}

bool paddle::isSameAttribute(Attribute found, Attribute expected) {
  if (found == expected || !found || !expected)
    return found == expected;
  auto list = dyn_cast<ArrayAttr>(found),
       expectedList = dyn_cast<ArrayAttr>(expected);
  if (list || expectedList)
    return llvm::equal(list ? list.getValue() : ArrayRef(found),
                       expectedList ? expectedList.getValue()
                                    : ArrayRef(expected),
                       isSameAttribute);
  // ONNX has numbers for bools and element types.
  auto getWhole = [](Attribute attribute) -> std::optional<Dim> {
    auto type = dyn_cast<TypeAttr>(attribute);
    int64_t code = type ? onnx::getDataType(type.getValue()) : 0;
    return code != 0 ? Dim(code) : toSize(attribute);
  };
  if (getWhole(found) && getWhole(expected))
    return getWhole(found) == getWhole(expected);
  std::optional<double> number = getNumber(found),
                        expectedNumber = getNumber(expected);
  return number && expectedNumber &&
         isNear(*number, *expectedNumber, cast<TypedAttr>(found).getType());
}

// A size that is not constant is an opaque attribute that holds the bytes of
// its Dim. So sizes that are provably equal are the same attribute.
using DimBytes = std::array<char, sizeof(Dim)>;

Attribute paddle::toAttribute(Dim size, MLIRContext *context) {
  Builder b(context);
  if (size.isConstant())
    return b.getI64IntegerAttr(size.getOffset());
  auto bytes = std::bit_cast<DimBytes>(size);
  return OpaqueAttr::get(b.getStringAttr("term"),
                         StringRef(bytes.data(), bytes.size()),
                         b.getNoneType());
}

std::optional<Dim> paddle::toSize(Attribute attribute) {
  if (auto flag = dyn_cast_if_present<BoolAttr>(attribute))
    return flag.getValue();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
    return integer.getValue().trySExtValue();
  auto opaque = dyn_cast_if_present<OpaqueAttr>(attribute);
  if (!opaque || opaque.getDialectNamespace() != "term")
    return std::nullopt;
  DimBytes bytes = {};
  llvm::copy(opaque.getAttrData().take_front(bytes.size()), bytes.begin());
  return std::bit_cast<Dim>(bytes);
}

std::string paddle::describeAttribute(Attribute attribute) {
  if (!attribute)
    return "absent";
  if (auto list = dyn_cast<ArrayAttr>(attribute))
    return "[" + llvm::join(llvm::map_range(list, describeAttribute), ", ") +
           "]";
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (isa<OpaqueAttr>(attribute) && toSize(attribute))
    stream << "?";
  else if (std::optional<double> number = getNumber(attribute))
    stream << llvm::format("%g", *number);
  else
    stream << attribute;
  return text;
}

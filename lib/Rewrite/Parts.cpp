// The natives that deal with the parts of a match: which alternative matched,
// what is left out, what is repeated, and what is replaced.

#include "Natives.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Rewrite/Settings.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isPresent(const Binding &binding) {
  const auto *value = std::get_if<Value>(&binding);
  return !isAbsent(binding) && (!value || onnx::isGiven(*value));
}

/// The loader acts on the call, so nothing is left to do.
static bool holdsAlways(NativeCall &) { return true; }

static bool matched(NativeCall &call) {
  call.result = BoolAttr::get(call.getContext(), isPresent(call.arguments[0]));
  return true;
}

static bool firstOf(NativeCall &call) {
  call.result = call.arguments[isPresent(call.arguments[0]) ? 0 : 1];
  return true;
}

/// Those of a repeated variable that are present. Any other has itself.
static SmallVector<Binding> getElements(const Binding &binding) {
  const Repeated *repeated = getRepeated(binding);
  return llvm::filter_to_vector<1>(
      repeated ? ArrayRef<Binding>(*repeated) : ArrayRef(binding), isPresent);
}

static bool allValues(NativeCall &call) {
  SmallVector<Value> values;
  appendValues(call.arguments[0], values);
  call.result = values;
  return true;
}

static bool allAttrs(NativeCall &call) {
  call.result =
      ArrayAttr::get(call.getContext(),
                     llvm::map_to_vector(getElements(call.arguments[0]),
                                         [](const Binding &element) {
                                           return std::get<Attribute>(element);
                                         }));
  return true;
}

static bool areAlike(const Binding &a, const Binding &b) {
  if (const auto *value = std::get_if<Value>(&a))
    return isSameValue(*value, std::get<Value>(b));
  if (const auto *attribute = std::get_if<Attribute>(&a))
    return isSameAttribute(*attribute, std::get<Attribute>(b));
  Operation *x = std::get<Operation *>(a), *y = std::get<Operation *>(b);
  auto agree = [&](NamedAttribute stored) {
    return getAttrOrDefault(x, stored.getName()) ==
           getAttrOrDefault(y, stored.getName());
  };
  return getOpName(x) == getOpName(y) && llvm::all_of(getOwnAttrs(x), agree) &&
         llvm::all_of(getOwnAttrs(y), agree);
}

static bool common(NativeCall &call) {
  SmallVector<Binding> elements = getElements(call.arguments[0]);
  if (elements.empty())
    return call.miss("no operand has it", NativeCall::unrelated);
  call.result = elements.front();
  return llvm::all_of(elements,
                      [&](const Binding &other) {
                        return areAlike(other, elements.front());
                      }) ||
         call.miss("it differs between the operands");
}

static bool goesBy(NativeCall &call) {
  auto names = cast<ArrayAttr>(call.attribute(1));
  auto position =
      static_cast<size_t>(toSize(call.attribute(2)).value_or(-1).getOffset());
  if (position >= names.size())
    return call.miss("there is no such name");
  call.pass->matchName = cast<StringAttr>(names[position]);
  return !llvm::is_contained(EngineSettings::get(call.getContext()).disabled,
                             call.pass->matchName) ||
         call.miss("it is disabled", NativeCall::unrelated);
}

Natives paddle::listPartConstraints() {
  return {
      {"Optional", {"v:", holdsAlways}},
      {"OptionalAttr", {"a:", holdsAlways}},
      {"AllowsError", {"a:", holdsAlways}},
      {"GoesBy", {"vaa:", goesBy}},
      {"IsPresent",
       {"v:",
        [](NativeCall &call) {
          return isPresent(call.arguments[0]) || call.isNearMiss ||
                 call.miss("it is absent", NativeCall::different);
        },
        /*takesAbsent=*/true}},
      {"IsGiven",
       {"v:",
        [](NativeCall &call) {
          return onnx::isGiven(call.value(0)) ||
                 call.miss("the node leaves it out", NativeCall::different);
        }}},
      {"Matched", {"v:a", matched, /*takesAbsent=*/true}},
      {"FirstOf", {"vv:v", firstOf, /*takesAbsent=*/true}},
      {"FirstAttrOf", {"aa:a", firstOf, /*takesAbsent=*/true}},
      {"AllValues", {"v:V", allValues, true, /*takesRepeated=*/true}},
      {"AllAttrs", {"a:a", allAttrs, false, /*takesRepeated=*/true}},
      {"CommonValue", {"v:v", common, false, /*takesRepeated=*/true}},
      {"CommonAttr", {"a:a", common, false, /*takesRepeated=*/true}},
      {"CommonOp", {"o:o", common, false, /*takesRepeated=*/true}},
  };
}

void paddle::replaceValue(NativeCall &call, Value before, Value after) {
  call.pass->replacements.emplace_back(before, after);
}

static bool replaceIfMatched(NativeCall &call) {
  if (isAbsent(call.arguments[0]))
    return true;
  if (isAbsent(call.arguments[1]))
    return call.miss("the replacement uses a part that did not match");
  replaceValue(call, call.value(0), call.value(1));
  return true;
}

Natives paddle::listPartBuilders() {
  return {
      {"ReplaceValue", {"vv:", replaceIfMatched, /*takesAbsent=*/true}},
      {"OnlyIfCheaper",
       {"o:",
        [](NativeCall &call) { return call.pass->mustBeCheaper = true; }}},
  };
}

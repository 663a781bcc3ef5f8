#include "Description.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::paddle;

/// The input, the output and the axis of each.
constexpr StringLiteral statesAttrName = "paddle.states";

static Attribute toAttribute(Builder &b, ArrayRef<std::string> strings) {
  return b.getStrArrayAttr(llvm::to_vector_of<StringRef>(strings));
}

static Attribute toAttribute(Builder &b, ArrayRef<runtime::Port> ports) {
  return b.getArrayAttr(
      llvm::map_to_vector(ports, [&](const runtime::Port &port) -> Attribute {
        return b.getDictionaryAttr(
            {{"name", b.getStringAttr(port.name)},
             {"dtype", b.getStringAttr(port.dtype)},
             {"shape", b.getDenseI64ArrayAttr(port.shape)},
             {"dim_names", toAttribute(b, port.dimNames)},
             {"squeezed_axes", b.getDenseI64ArrayAttr(port.squeezedAxes)}});
      }));
}

void paddle::setDescription(ModuleOp module,
                            const runtime::Description &description) {
  Builder b(module.getContext());
  module->setAttr("paddle.inputs", toAttribute(b, description.inputs));
  module->setAttr("paddle.outputs", toAttribute(b, description.outputs));
  module->setAttr("paddle.messages", toAttribute(b, description.messages));
  module->setAttr("paddle.steps", toAttribute(b, description.steps));
  SmallVector<int64_t> states;
  for (const runtime::State &state : description.states)
    states.append({state.input, state.output, state.axis});
  if (!states.empty())
    module->setAttr(statesAttrName, b.getDenseI64ArrayAttr(states));
}

static std::vector<runtime::State> toStates(DenseI64ArrayAttr list) {
  std::vector<runtime::State> states;
  for (int64_t i = 0; list && i + 2 < list.size(); i += 3)
    states.push_back({list[i], list[i + 1], list[i + 2]});
  return states;
}

static std::vector<std::string> toStrings(Attribute list) {
  auto strings = cast<ArrayAttr>(list).getAsValueRange<StringAttr>();
  return {strings.begin(), strings.end()};
}

static std::vector<runtime::Port> toPorts(Attribute list) {
  std::vector<runtime::Port> ports;
  for (auto port : cast<ArrayAttr>(list).getAsRange<DictionaryAttr>())
    ports.push_back(
        {port.getAs<StringAttr>("name").str(),
         port.getAs<StringAttr>("dtype").str(),
         port.getAs<DenseI64ArrayAttr>("shape").asArrayRef(),
         toStrings(port.get("dim_names")),
         port.getAs<DenseI64ArrayAttr>("squeezed_axes").asArrayRef()});
  return ports;
}

static bool isListOf(Attribute attribute,
                     function_ref<bool(Attribute)> isItem) {
  auto list = dyn_cast_if_present<ArrayAttr>(attribute);
  return list && llvm::all_of(list, isItem);
}

static bool isString(Attribute item) {
  return isa_and_present<StringAttr>(item);
}

static bool isPort(Attribute item) {
  auto port = dyn_cast<DictionaryAttr>(item);
  return port && isString(port.get("name")) && isString(port.get("dtype")) &&
         port.getAs<DenseI64ArrayAttr>("shape") &&
         isListOf(port.get("dim_names"), isString) &&
         port.getAs<DenseI64ArrayAttr>("squeezed_axes");
}

bool paddle::hasDescription(ModuleOp module) {
  return isListOf(module->getAttr("paddle.inputs"), isPort) &&
         isListOf(module->getAttr("paddle.outputs"), isPort) &&
         isListOf(module->getAttr("paddle.messages"), isString) &&
         isListOf(module->getAttr("paddle.steps"), isString);
}

runtime::Description paddle::getDescription(ModuleOp module) {
  return {toPorts(module->getAttr("paddle.inputs")),
          toPorts(module->getAttr("paddle.outputs")),
          toStrings(module->getAttr("paddle.messages")),
          toStrings(module->getAttr("paddle.steps")),
          toStates(module->getAttrOfType<DenseI64ArrayAttr>(statesAttrName))};
}

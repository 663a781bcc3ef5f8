#include "paddle-mlir/Format/Onnx/Metadata.h"
#include "../Wire.h"
#include "ModelFile.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/Support/LEB128.h"

using namespace mlir;
using namespace mlir::paddle;

/// Fields of ONNX's schema that the reader keeps encoded.
constexpr int modelDomainField = 4, modelVersionField = 5, modelDocField = 6,
              graphDocField = 10;

static StringRef getString(Attribute attribute) {
  auto text = dyn_cast_if_present<StringAttr>(attribute);
  return text ? text.getValue() : "";
}

static std::string findText(StringRef fields, int number) {
  std::string found;
  forEachField(fields, number, [&](StringRef text) {
    found = text;
    return true;
  });
  return found;
}

/// `number` must be under 16, so that the field's tag is one byte.
static std::optional<int64_t> findInteger(StringRef fields, int number) {
  std::optional<int64_t> found;
  forEachField(
      fields, number, [](StringRef) { return true; },
      [&](StringRef field) {
        if (field.front() == number << 3)
          found = llvm::decodeULEB128(field.bytes_begin() + 1, nullptr,
                                      field.bytes_end());
      });
  return found;
}

OnnxMetadata paddle::getOnnxMetadata(func::FuncOp function) {
  Operation *module = function->getParentOp();
  StringRef fields = getString(module->getAttr(otherFieldsAttrName));
  OnnxMetadata metadata = {
      .producer = getString(module->getAttr(producerAttrName)).str(),
      .domain = findText(fields, modelDomainField),
      .description = findText(fields, modelDocField),
      .graphName = getString(function->getAttr(graphNameAttrName)).str(),
      .graphDescription = findText(
          getString(function->getAttr(otherFieldsAttrName)), graphDocField),
      .version = findInteger(fields, modelVersionField),
      .entries = {}};
  if (auto entries = module->getAttrOfType<ArrayAttr>(metadataAttrName))
    for (Attribute entry : entries)
      if (auto pair = dyn_cast<ArrayAttr>(entry); pair && pair.size() == 2)
        metadata.entries.emplace_back(getString(pair[0]), getString(pair[1]));
  return metadata;
}

static DeclaredPort describePort(std::string name, Type type,
                                 const NamedAttrList &attributes) {
  DeclaredPort port = {std::move(name),
                       {},
                       {},
                       {},
                       attributes.get(onnx::defaultAttrName) != nullptr};
  auto tensor = dyn_cast<TensorType>(type);
  if (tensor && tensor.getElementType().isIntOrFloat())
    port.element = tensor.getElementType();
  if (auto sizes =
          dyn_cast_if_present<DenseI64ArrayAttr>(attributes.get(sizesAttrName)))
    port.sizes = sizes.asArrayRef().vec();
  else if (tensor && tensor.hasRank())
    port.sizes = tensor.getShape().vec();
  if (!port.sizes)
    return port;
  std::ranges::replace(*port.sizes, ShapedType::kDynamic, -1);
  if (auto names =
          dyn_cast_if_present<ArrayAttr>(attributes.get(dimNamesAttrName)))
    for (Attribute dimName : names)
      port.dimNames.push_back(getString(dimName).str());
  port.dimNames.resize(port.sizes->size());
  return port;
}

std::vector<DeclaredPort> paddle::getDeclaredInputs(func::FuncOp function) {
  std::vector<DeclaredPort> ports;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    ports.push_back(describePort(getInputName(function, i), type,
                                 function.getArgAttrDict(i)));
  return ports;
}

std::vector<DeclaredPort> paddle::getDeclaredOutputs(func::FuncOp function) {
  std::vector<DeclaredPort> ports;
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    ports.push_back(describePort(getOutputName(function, i), type,
                                 function.getResultAttrDict(i)));
  return ports;
}

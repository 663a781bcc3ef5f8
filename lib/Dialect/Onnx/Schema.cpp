#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::onnx;

/// The versions of one op are together, oldest first.
static ArrayRef<Schema> getSchemas() {
  static const std::vector<Schema> schemas = {
#include "Schemas/Elementwise.inc"
#include "Schemas/Graph.inc"
#include "Schemas/Index.inc"
#include "Schemas/Layer.inc"
#include "Schemas/Math.inc"
#include "Schemas/Network.inc"
#include "Schemas/Other.inc"
#include "Schemas/Shape.inc"
#include "Schemas/Signal.inc"
  };
  return schemas;
}

int64_t onnx::getNewestOpset() {
  return std::ranges::max(getSchemas(), {}, &Schema::since).since;
}

const Schema *onnx::findSchema(StringRef name, int64_t opset) {
  static const auto byName = [] {
    llvm::StringMap<SmallVector<const Schema *>> map;
    for (const Schema &schema : llvm::reverse(getSchemas()))
      map[schema.name].push_back(&schema);
    return map;
  }();
  for (const Schema *schema : byName.lookup(name))
    if (schema->since <= opset)
      return schema;
  return nullptr;
}

bool Schema::hasAttribute(StringRef attribute) const {
  return llvm::is_contained(llvm::split(attributes, ' '), attribute);
}

static unsigned countInputs(ArrayRef<uint32_t> inputTypes) {
  return inputTypes.size() - llvm::count(inputTypes, 0U);
}

bool Schema::takes(unsigned input, Type elementType) const {
  unsigned count = countInputs(inputTypes);
  if (count == 0 || (input >= count && !isVariadic))
    return false;
  return isa<NoneType>(elementType) ||
         (inputTypes[std::min(input, count - 1)] >> getDataType(elementType) &
          1) != 0;
}

bool Schema::needs(unsigned input) const {
  return input < required ||
         (isVariadic && input + 1 >= countInputs(inputTypes));
}

/// The opset that brought a value of a string attribute.
static int64_t getFirstOpset(StringRef name, StringRef value) {
  if (name == "reduction")
    return value == "max" || value == "min" ? 18 : 0;
  return value == "wrap" || value == "half_pixel_symmetric" ? 19 : 0;
}

std::string onnx::checkNode(Operation *op, int64_t opset) {
  StringRef name = getOpType(op);
  const Schema *schema = findSchema(name, opset);
  auto lacks = [&](const auto &...words) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    ((stream << "opset " << opset << " has no " << name) << ... << words);
    return text;
  };
  if (!schema || schema->epoch == 0)
    return lacks();
  for (auto [i, input] : llvm::enumerate(op->getOperands())) {
    Type type = getElementTypeOrSelf(input);
    if (isGiven(input) ? !schema->takes(i, type) : schema->needs(i))
      return lacks(" whose input ", i, " is ", type);
  }
  if (op->getNumResults() > schema->maxOutputs)
    return lacks(" with ", op->getNumResults(), " outputs");
  if (Type type = op->getNumResults() > 0
                      ? getElementTypeOrSelf(op->getResult(0))
                      : nullptr;
      type && type.isIntOrFloat() &&
      (schema->resultTypes >> getDataType(type) & 1) == 0)
    return lacks(" that gives ", type);
  for (NamedAttribute attribute : getNodeAttrs(op)) {
    auto text = dyn_cast<StringAttr>(attribute.getValue());
    if (attribute.getValue() !=
            paddle::getDefaultAttr(op->getName(), attribute.getName()) &&
        (!schema->hasAttribute(attribute.getName()) ||
         (text && opset < getFirstOpset(attribute.getName(), text))))
      return lacks(" with this ", attribute.getName().getValue());
  }
  return "";
}

std::string onnx::checkPortable(Operation *op, int64_t from, int64_t to) {
  StringRef name = getOpType(op);
  const Schema *source = findSchema(name, from), *target = findSchema(name, to);
  if (from == to || name.empty() || isa<ConstantOp>(op) ||
      (source && source == target))
    return "";
  if (!source)
    return (name + " is unknown, and so is its meaning in opset " + Twine(to))
        .str();
  std::string reason = checkNode(op, to);
  if (reason.empty() && source->epoch != target->epoch)
    return (name + " means something else in opset " + Twine(to)).str();
  return reason;
}

int64_t onnx::getIrVersion(int64_t opset) {
  // The first opset of each IR version from 4 on.
  constexpr std::array firstOpsets = {9,  10, 11, 12, 15, 19,
                                      21, 23, 24, 25, 28};
  return 3 +
         llvm::count_if(firstOpsets, [&](int first) { return first <= opset; });
}

#include "Definitions.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/OnnxOps/Expander.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static const llvm::StringMap<Definition> &getDefinitions() {
  static const auto byName = [] {
    llvm::StringMap<Definition> all;
    for (auto define : {defineFusedLayers, defineFusedAttentions,
                        defineQuantizedLayers, defineBlockQuantizedOps})
      for (const Definition &definition : define())
        all.try_emplace(definition.name, definition);
    return all;
  }();
  return byName;
}

const Definition *from_onnx::findDefinition(StringRef name) {
  auto found = getDefinitions().find(name);
  return found == getDefinitions().end() ? nullptr : &found->second;
}

SmallVector<StringRef> paddle::listDefinedNodes() {
  return llvm::to_vector(getDefinitions().keys());
}

static const Setting *findAttribute(const Definition &definition,
                                    StringRef name) {
  auto found = std::ranges::find(definition.attributes, name, &Setting::name);
  return found == definition.attributes.end() ? nullptr : &*found;
}

Attribute paddle::getDefinedDefault(Operation *op, StringRef attribute) {
  const Definition *definition =
      isa<onnx::NodeOp>(op) ? findDefinition(getOpName(op)) : nullptr;
  const Setting *setting =
      definition ? findAttribute(*definition, attribute) : nullptr;
  if (!setting)
    return {};
  OpBuilder builder(op->getContext());
  ShapeAnalysis shapes;
  return GraphBuilder(builder, shapes, op->getLoc())
      .toAttribute(op->getName(), *setting);
}

Exprs Definition::build(Node &n) const {
  for (unsigned input : required)
    if (!n.has(input))
      return {n.fail("its input " + Twine(input) + " is missing")};
  for (unsigned input = inputs; input < n.op->getNumOperands(); ++input)
    if (n.has(input))
      return {n.fail("its input " + Twine(input) + " is not supported")};
  for (NamedAttribute given : getOwnAttrs(n.op)) {
    StringRef attribute = given.getName();
    if (!findAttribute(*this, attribute))
      return {n.fail("its attribute '" + attribute + "' is not supported")};
    if (Attribute usual = getDefinedDefault(n.op, attribute);
        usual && usual.getTypeID() != given.getValue().getTypeID())
      return {n.fail("its attribute '" + attribute + "' is of the wrong kind")};
  }
  Exprs results = body(n);
  n.isExpansion = true;
  return results;
}

#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

bool paddle::isForeign(Operation *op) {
  return isa<onnx::NodeOp, OpaqueOp>(op) || isDefinedOp(op);
}

std::string paddle::getOpName(Operation *op) {
  if (auto node = dyn_cast<onnx::NodeOp>(op))
    return (node.getDomain().value_or("onnx") + "." + node.getOpType()).str();
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return ("paddle." + opaque.getOpType()).str();
  if (isDefinedOp(op))
    return cast<FusedOp>(op).getOpTypeAttr().str();
  return op->getName().getStringRef().str();
}

SmallVector<NamedAttribute> paddle::getOwnAttrs(Operation *op) {
  if (!isForeign(op))
    return llvm::filter_to_vector(
        op->getAttrDictionary(), [](NamedAttribute attribute) {
          return !attribute.getName().getValue().contains('.');
        });
  auto attributes = op->getAttrOfType<DictionaryAttr>("attrs");
  return attributes ? llvm::to_vector(attributes)
                    : SmallVector<NamedAttribute>();
}

bool paddle::isQualifiedName(StringRef name) {
  auto [domain, type] = name.rsplit('.');
  return !domain.empty() && !type.empty();
}

std::string paddle::getValueName(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (auto function = dyn_cast_if_present<func::FuncOp>(
            argument.getOwner()->getParentOp()))
      return getInputName(function, argument.getArgNumber());
  } else if (auto listed = value.getDefiningOp()->getAttrOfType<ArrayAttr>(
                 onnx::outputsAttrName)) {
    unsigned position = cast<OpResult>(value).getResultNumber();
    if (auto name = position < listed.size()
                        ? dyn_cast<StringAttr>(listed[position])
                        : nullptr)
      return name.str();
  }
  return getTensorName(value.getLoc()).str();
}

#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Version.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::onnx;

#include "Dialect/Onnx/Dialect.cpp.inc"

void OnnxDialect::initialize() {
  addInterface<paddle::VersionedBytecode>(/*current=*/1);
  addGraphOps();
  addElementwiseOps();
  addShapeOps();
  addNetworkOps();
  addMathOps();
  addIndexOps();
  addLayerOps();
  addSignalOps();
  addOtherOps();
}

int64_t onnx::getOpset(Operation *op) {
  auto module =
      isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto opset =
      module ? module->getAttrOfType<IntegerAttr>(opsetAttrName) : nullptr;
  return opset ? opset.getValue().getSExtValue() : INT64_MAX;
}

Type onnx::getElementType(MLIRContext *context, int64_t dataType) {
  Builder b(context);
  auto unsignedType = [&](unsigned width) {
    return b.getIntegerType(width, /*isSigned=*/false);
  };
  switch (dataType) {
  case 1:
    return b.getF32Type();
  case 2:
    return unsignedType(8);
  case 3:
    return b.getI8Type();
  case 4:
    return unsignedType(16);
  case 5:
    return b.getI16Type();
  case 6:
    return b.getI32Type();
  case 7:
    return b.getI64Type();
  case 9:
    return b.getI1Type();
  case 10:
    return b.getF16Type();
  case 11:
    return b.getF64Type();
  case 12:
    return unsignedType(32);
  case 13:
    return unsignedType(64);
  case 16:
    return b.getBF16Type();
  default:
    return {};
  }
}

int64_t onnx::getDataType(Type elementType) {
  for (int64_t dataType = 1; dataType <= 16; ++dataType)
    if (getElementType(elementType.getContext(), dataType) == elementType)
      return dataType;
  return 0;
}

StringRef onnx::getOpType(Operation *op) {
  if (auto node = dyn_cast<NodeOp>(op))
    return node.getDomain() ? "" : node.getOpType();
  return isa_and_present<OnnxDialect>(op->getDialect()) &&
                 !isa<NoneOp, YieldOp>(op)
             ? op->getName().stripDialect()
             : "";
}

Attribute onnx::getNodeAttr(Operation *op, StringRef name) {
  if (auto node = dyn_cast<NodeOp>(op))
    return node.getAttrs() ? node.getAttrsAttr().get(name) : nullptr;
  return paddle::getEffectiveAttr(op, name);
}

SmallVector<NamedAttribute> onnx::getNodeAttrs(Operation *op) {
  if (auto node = dyn_cast<NodeOp>(op))
    return node.getAttrs() ? llvm::to_vector(node.getAttrsAttr())
                           : SmallVector<NamedAttribute>();
  SmallVector<NamedAttribute> attributes;
  for (StringAttr name : op->getName().getAttributeNames())
    if (Attribute value = op->getAttr(name))
      attributes.emplace_back(name, value);
  return attributes;
}

size_t onnx::getOperandCount(OperationName name) {
  if (name.hasTrait<OpTrait::OneOperand>())
    return 1;
  return [&]<unsigned... I>(std::integer_sequence<unsigned, I...>) {
    return ((name.hasTrait<OpTrait::NOperands<I + 2>::template Impl>() ? I + 2
                                                                       : 0) +
            ...);
  }(std::make_integer_sequence<unsigned, 8>());
}

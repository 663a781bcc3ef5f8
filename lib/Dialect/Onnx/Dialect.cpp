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
  if (auto own = op->getAttrOfType<IntegerAttr>(opsetAttrName))
    return own.getValue().getSExtValue();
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

Attribute onnx::getDerivedDefault(Operation *op, StringRef name) {
  Builder b(op);
  StringRef type = getOpType(op);
  if (name == "axis" &&
      llvm::is_contained({"Softmax", "LogSoftmax", "Hardmax"}, type))
    return b.getI64IntegerAttr(getOpset(op) < 13 ? 1 : -1);
  auto getRanked = [&](unsigned input) {
    return input < op->getNumOperands()
               ? dyn_cast<RankedTensorType>(op->getOperand(input).getType())
               : nullptr;
  };
  RankedTensorType x = getRanked(0), filter = getRanked(1);
  if (x && type == "Transpose" && name == "perm")
    return b.getI64ArrayAttr(
        llvm::to_vector(llvm::reverse(llvm::seq(x.getRank()))));
  auto padding = dyn_cast_if_present<StringAttr>(getNodeAttr(op, "auto_pad"));
  if (!padding || !x || x.getRank() < 3 ||
      !paddle::declaresAttr(op->getName(), name))
    return {};
  size_t axes = x.getRank() - 2;
  if (name == "strides" || name == "dilations")
    return b.getI64ArrayAttr(SmallVector<int64_t>(axes, 1));
  if (name == "output_padding")
    return b.getI64ArrayAttr(SmallVector<int64_t>(axes));
  if (name == "pads" && (padding == "NOTSET" || padding == "VALID"))
    return b.getI64ArrayAttr(SmallVector<int64_t>(2 * axes));
  if (name == "kernel_shape" && type.starts_with("Conv") && filter &&
      filter.hasStaticShape() && filter.getRank() == x.getRank())
    return b.getI64ArrayAttr(filter.getShape().drop_front(2));
  return {};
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

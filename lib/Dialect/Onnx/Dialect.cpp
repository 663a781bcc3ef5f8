#include "paddle-mlir/Dialect/Onnx/Ops.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::onnx;

#include "Dialect/Onnx/Dialect.cpp.inc"

void OnnxDialect::initialize() {
  addGraphOps();
  addElementwiseOps();
  addShapeOps();
  addNetworkOps();
}

int64_t onnx::getOpset(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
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

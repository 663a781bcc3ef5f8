#include "paddle-mlir/Dialect/Rt/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::paddle::rt;

#include "Dialect/Rt/Dialect.cpp.inc"

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernelAttr());
  Builder builder(getContext());
  SmallVector<Type> inputs(2, builder.getI64Type());
  llvm::append_range(inputs, getInputs().getTypes());
  Type expected = builder.getFunctionType(inputs, builder.getI32Type());
  if (!kernel || kernel.isExternal() || kernel.getFunctionType() != expected)
    return emitOpError("needs ")
           << getKernelAttr() << " to be a function of type " << expected
           << ", with a body";
  return success();
}

#define GET_OP_CLASSES
#include "Dialect/Rt/Ops.cpp.inc"

void RtDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Rt/Ops.cpp.inc"
      >();
}

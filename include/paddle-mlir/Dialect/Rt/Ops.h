// The rt dialect: what a compiled model asks of the runtime.

#ifndef PADDLE_MLIR_DIALECT_RT_OPS_H
#define PADDLE_MLIR_DIALECT_RT_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Rt/Dialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Rt/Ops.h.inc"

#endif // PADDLE_MLIR_DIALECT_RT_OPS_H

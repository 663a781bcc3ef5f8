// Passes from one dialect to another.

#ifndef PADDLE_MLIR_CONVERSION_PASSES_H
#define PADDLE_MLIR_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::paddle {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/Passes.h.inc"

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_PASSES_H

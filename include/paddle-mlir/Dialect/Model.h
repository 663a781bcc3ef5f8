// Another name for ModelFunction.h, for the programs that include it so.

#ifndef PADDLE_MLIR_DIALECT_MODEL_H
#define PADDLE_MLIR_DIALECT_MODEL_H

#include "paddle-mlir/Dialect/ModelFunction.h" // IWYU pragma: export

#endif // PADDLE_MLIR_DIALECT_MODEL_H

// Writes the bodies of defined ops as the local functions of a model.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_LOCALFUNCTIONS_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_LOCALFUNCTIONS_H

#include "ModelFile.h"

namespace mlir::paddle {

inline constexpr int64_t firstIrVersionWithFunctions = 8;

struct FunctionCall {
  onnx_file::Node *node;
  onnx_file::Graph body = {};
};

/// Adds the functions that `calls` need to `model`, whose opsets must be set.
void addLocalFunctions(ArrayRef<FunctionCall> calls, onnx_file::Model &model);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_LOCALFUNCTIONS_H

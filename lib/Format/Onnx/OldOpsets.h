// Opsets before 7, the oldest that the onnx dialect has.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_OLDOPSETS_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_OLDOPSETS_H

#include "ModelFile.h"

namespace mlir::paddle {

/// Rewrites the nodes so that they mean in opset 7 what they did in `opset`.
llvm::Error upgradeGraph(onnx_file::Graph &graph, int64_t opset);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_OLDOPSETS_H

// Writes a module in the onnx dialect as an ONNX file.

#ifndef PADDLE_MLIR_FORMAT_ONNX_EXPORT_H
#define PADDLE_MLIR_FORMAT_ONNX_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

/// Weights go to `path` + ".data" if `externalData` asks for it, or if one file
/// would pass protobuf's limit of 2 GB. Fails after a diagnostic.
LogicalResult exportOnnx(ModuleOp module, StringRef path,
                         bool externalData = false);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_ONNX_EXPORT_H

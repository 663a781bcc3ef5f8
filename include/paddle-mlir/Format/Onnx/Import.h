// Reads an ONNX file into the onnx dialect.

#ifndef PADDLE_MLIR_FORMAT_ONNX_IMPORT_H
#define PADDLE_MLIR_FORMAT_ONNX_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::paddle {

/// Null after a diagnostic.
OwningOpRef<ModuleOp> importOnnx(MLIRContext *context, StringRef path);
/// From a copy of a file's contents, which cannot refer to external data.
OwningOpRef<ModuleOp> importOnnxBytes(MLIRContext *context, StringRef bytes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_ONNX_IMPORT_H

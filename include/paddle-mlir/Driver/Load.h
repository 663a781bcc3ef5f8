// Finds and reads a model in any format.

#ifndef PADDLE_MLIR_DRIVER_LOAD_H
#define PADDLE_MLIR_DRIVER_LOAD_H

#include "paddle-mlir/Format/Paddle/Import.h"

namespace mlir::paddle {

enum class ModelFormat : uint8_t { ByName, Paddle, Onnx };

/// `path` is a model file, or the folder or prefix of a Paddle model. Null
/// after a diagnostic.
OwningOpRef<ModuleOp> loadModule(MLIRContext *context, StringRef path,
                                 const PaddleImportOptions &options = {},
                                 ModelFormat format = ModelFormat::ByName);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_LOAD_H

// Reads Paddle's ProgramDesc format into the paddle dialect.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H
#define PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>

namespace mlir::paddle {

struct PaddleImportOptions {
  /// The combined weights file, where it is not beside the program.
  std::string params;
  /// Stands `paddle.opaque` in for unsupported ops and `paddle.parameter` for
  /// the weights of a missing file, where otherwise the import fails.
  bool forInspection = false;
};

/// `path` is a `.pdmodel` or `__model__` file. Null after a diagnostic.
OwningOpRef<ModuleOp> importPaddle(MLIRContext *context, StringRef path,
                                   const PaddleImportOptions &options = {});

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H

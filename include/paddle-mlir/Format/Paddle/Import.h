// Reads Paddle's ProgramDesc and PIR formats into the paddle dialect.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H
#define PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>
#include <string>
#include <vector>

namespace mlir::paddle {

struct PaddleImportOptions {
  /// The combined weights file, where it is not beside the program.
  std::string params;
  /// Gives no warning if the weights file is missing.
  bool forInspection = false;
};

/// `path` is a `.pdmodel`, `__model__` or `.json` file. `paddle.opaque` stands
/// in for an unsupported op, and `paddle.parameter` for each weight of a
/// missing file. Null after a diagnostic.
OwningOpRef<ModuleOp> importPaddle(MLIRContext *context, StringRef path,
                                   const PaddleImportOptions &options = {});

/// The supported ops by their types in a ProgramDesc, each with its names in
/// PIR.
std::map<std::string, std::vector<std::string>> listPaddleOps();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_IMPORT_H

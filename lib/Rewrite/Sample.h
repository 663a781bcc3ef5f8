// `--verify-rewrites`

#ifndef PADDLE_MLIR_LIB_REWRITE_SAMPLE_H
#define PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

/// Has `settings.verify` compare `root` with its replacements, which are built
/// but not yet used. Reports anything but `Same`, with a reproducer if they
/// differ.
Verdict::Kind checkRewrite(const LoadedPattern &pattern,
                           const Bindings &bindings, Operation *root,
                           ValueRange replacements, ShapeAnalysis &shapes,
                           const EngineSettings &settings);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

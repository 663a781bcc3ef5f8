// `--verify-rewrites`

#ifndef PADDLE_MLIR_LIB_REWRITE_SAMPLE_H
#define PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

#include "Rewriter.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

/// Has `settings.verify` compare the old values with the new. Reports anything
/// but `Same`, with a reproducer if they differ.
Verdict::Kind checkRewrite(const LoadedPattern &pattern,
                           const Bindings &bindings, Operation *root,
                           const Replacement &replacement,
                           ArrayRef<Operation *> created, ShapeAnalysis &shapes,
                           const EngineSettings &settings);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

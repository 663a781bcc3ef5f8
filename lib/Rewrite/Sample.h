// `--verify-rewrites`

#ifndef PADDLE_MLIR_LIB_REWRITE_SAMPLE_H
#define PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

#include "Rewriter.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

using ShapesByValue = DenseMap<Value, ArrayRef<int64_t>>;

/// Both sides of a rewrite as models. It has no shapes if an input's rank is
/// unknown, or the inputs are too large. `likelyShapes` are tried first.
RewriteSample cutSample(const LoadedPattern &pattern, const Bindings &bindings,
                        Operation *root, const Replacement &replacement,
                        ArrayRef<Operation *> created, ShapeAnalysis &shapes,
                        const ShapesByValue &likelyShapes = ShapesByValue());
/// One module whose `main` is the original, so that `--verify-rewrites` fails
/// on it.
std::string printReproducer(const RewriteSample &sample);

/// Has `settings.verify` compare the old values with the new. Reports anything
/// but `Same`, with a reproducer if they differ.
Verdict::Kind checkRewrite(const LoadedPattern &pattern,
                           const Bindings &bindings, Operation *root,
                           const Replacement &replacement,
                           ArrayRef<Operation *> created, ShapeAnalysis &shapes,
                           const EngineSettings &settings);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_SAMPLE_H

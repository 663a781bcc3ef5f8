// Checks patterns without a model, and single rewrites on one.

#ifndef PADDLE_MLIR_REWRITE_CHECK_H
#define PADDLE_MLIR_REWRITE_CHECK_H

#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

/// What came of checking one pattern.
struct PatternCheck {
  enum Kind : uint8_t { Proved, Tested, Refuted, Unchecked };
  Kind kind;
  std::string name;
  /// How many different graphs the pattern rewrote and were run.
  int64_t instances = 0;
  /// The counterexample, or why the pattern is unchecked.
  std::string detail = {};
  /// A counterexample that needs a NaN or an infinity as input.
  std::string warning = {};
  /// Of a refuted pattern: a module with both sides, as text.
  std::string reproducer = {};

  /// The verdict by name, and the lines below it.
  std::string describe() const;
};

class GraphBuilder;
/// Builds the paddle ops that a call of a dygraph layer stands for.
using LayerBuilder =
    std::function<SmallVector<Value>(Operation *, GraphBuilder &)>;

struct CheckOptions {
  /// Whether a difference that needs a NaN or an infinity refutes.
  bool strict = false;
  /// Each seed gives other graphs and values.
  uint64_t seed = 0;
  /// Without it, patterns on layers stay unchecked. `Model` sets it.
  LayerBuilder buildLayer = {};
};

/// Runs both sides on the host, with aimed values. Unless that shows a
/// difference, it is unchecked if they are too large for that, or hold a loop.
/// The detail is then as for `Same`.
Verdict interpretRewrite(const RewriteSample &sample);

/// Writes `text` to NAME.repro.mlir, and says where it is or what went wrong.
std::string writeReproducer(StringRef name, StringRef text);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_CHECK_H

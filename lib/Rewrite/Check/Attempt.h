// Builds the graph of a recipe, and sees how far the pattern gets with it.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_ATTEMPT_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_ATTEMPT_H

#include "Choices.h"
#include "Hints.h"
#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

class Generator;

struct Attempt {
  Recipe recipe;
  /// How far the graph got, through the ops, the constraints and the rewrite in
  /// turn, and what stopped it.
  double score = 0;
  std::string obstacle = {};
  /// Set if the pattern rewrote it.
  std::optional<RewriteSample> sample = {};
  /// Whether the constraints held, but the replacement could not be built or
  /// had another type.
  bool isRefused = false;
  bool hasNonFiniteWeights = false;
};

class Attempter {
public:
  Attempter(const LoadedPattern &original, TypedGraph &graph, Random &random);

  /// A decision that `recipe` lacks is random with the chance `boldness`.
  Attempt attempt(const Recipe &recipe, double boldness);

private:
  void rewrite(const Bindings &bindings, Operation *root,
               const Generator &generator, Attempt &result);

  /// A copy whose constraints report to `reached` and `failure`.
  LoadedPattern pattern;
  TypedGraph &graph;
  Hints hints;
  Random &random;
  /// Of the current attempt: how many constraints held, and why the next fails.
  double reached = 0;
  std::string failure;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_ATTEMPT_H

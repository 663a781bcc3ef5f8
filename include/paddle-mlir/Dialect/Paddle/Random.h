// The ops that draw random numbers, and the distributions built on them.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_RANDOM_H
#define PADDLE_MLIR_DIALECT_PADDLE_RANDOM_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

#define GET_OP_CLASSES
#include "Dialect/Paddle/Random.h.inc"

namespace mlir::paddle {

void addRandomOps(Dialect &dialect);

/// Builds the draws of one op of a model file.
struct Sampler {
  /// `shape` is a vector.
  Expr uniform(const Expr &shape, Type type) const;
  Expr gaussian(const Expr &shape, Type type) const;
  /// Bools, each true with its probability.
  Expr bernoulli(const Expr &probability) const;
  /// `count` positions on the last axis of `weights`, each in proportion to its
  /// weight.
  Expr choose(const Expr &weights, const Expr &count, bool replaces) const;

  /// As on the ops.
  std::optional<int64_t> seed = {};
  bool repeats = false;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_RANDOM_H

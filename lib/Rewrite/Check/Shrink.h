// Makes a counterexample small enough to read, by lowering its choices.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_SHRINK_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_SHRINK_H

#include "Attempt.h"
#include "Refinement.h"

namespace mlir::paddle {

/// Tests a graph that the pattern rewrote, and may look for plain values.
using FindDifference = function_ref<std::optional<Counterexample>(
    const Attempt &, bool simplifies)>;

/// Replaces `found` with a smaller graph that fails too, and describes that.
/// Returns "" if `test` no longer finds the difference.
std::string shrink(Attempt &found, Attempter &attempter, FindDifference test);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_SHRINK_H

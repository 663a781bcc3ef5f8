// The hits of patterns as pass statistics.

#ifndef PADDLE_MLIR_REWRITE_STATISTICS_H
#define PADDLE_MLIR_REWRITE_STATISTICS_H

namespace mlir {
class PassManager;
} // namespace mlir

namespace mlir::paddle {

/// Counts how often each pattern applies in each pass of `pm`, and prints the
/// counts in the form of MLIR's statistics report when `pm` is destroyed.
///
/// `Pass::Statistic` cannot serve: a release build of LLVM compiles it out, and
/// prints only the report's heading.
void enablePatternStatistics(PassManager &pm);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_STATISTICS_H

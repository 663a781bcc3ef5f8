// The most that a model may hold. docs/limits.md states these.

#ifndef PADDLE_MLIR_DIALECT_LIMITS_H
#define PADDLE_MLIR_DIALECT_LIMITS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::paddle {

inline constexpr size_t maxRank = 64;
inline constexpr int64_t maxTensorBytes = int64_t{1} << 40;
inline constexpr int64_t maxOps = 1'000'000;
/// Of branches and loops inside each other.
inline constexpr int maxRegionDepth = 64;
/// In JSON and MLIR text, whose parsers recurse.
inline constexpr int maxBracketDepth = 512;

/// Empty if a tensor of this shape is within the limits. Otherwise it says why
/// not, as in "rank 70, and the limit is 64". Sizes may be dynamic.
std::string findShapeExcess(ArrayRef<int64_t> shape, Type elementType);

std::string describeTooManyOps();
std::string describeDeepRegions();
std::string describeDeepBrackets();

/// Reports the first op under `root` that is past a limit.
LogicalResult checkLimits(Operation *root);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_LIMITS_H

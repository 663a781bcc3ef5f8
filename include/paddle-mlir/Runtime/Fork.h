// What lets a model go on in the child of a fork.
//
// A child has a copy of all memory, but only the thread that forked. So it
// inherits pools without their workers, and locks that nobody will release.

#ifndef PADDLE_MLIR_RUNTIME_FORK_H
#define PADDLE_MLIR_RUNTIME_FORK_H

#include <cstdint>
#include <mutex>

namespace mlir::paddle::runtime {

/// A number that is larger in a child than in any of its ancestors.
uint64_t getForkGeneration();

/// A lock for a few instructions' work. A fork waits until it is free.
[[nodiscard]] std::unique_lock<std::mutex> lockAgainstFork();

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_RUNTIME_FORK_H

// The state of one run, which generated code reaches through a few functions.

#ifndef PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H
#define PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H

#include "Arena.h"
#include "ThreadPool.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <optional>

namespace mlir::paddle::runtime {

struct Failure {
  /// An index into the description's messages, or `outOfMemory`.
  int64_t message;
  int64_t found = 0, expected = 0;

  static constexpr int64_t outOfMemory = -1;
};

/// After the first failure every call does nothing, so generated code needs no
/// branches for it.
class Context {
public:
  explicit Context(int threads) : pool(threads) {}

  Arena arena;
  ThreadPool pool;
  std::optional<Failure> failure;
  std::vector<std::shared_ptr<void>> outputMemory;
  std::vector<Output> outputs;
  std::vector<StepProfile> *profile = nullptr;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H

// The state of one run, which generated code reaches through a few functions.

#ifndef PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H
#define PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H

#include "Arena.h"
#include "ThreadPool.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <optional>

namespace mlir::paddle::runtime {

struct Failure {
  /// An index into the description's messages, or one of the values below.
  int64_t message;
  int64_t found = 0, expected = 0;

  static constexpr int64_t outOfMemory = -1, noThreads = -2, interrupted = -3;
  /// What `Executable::run` returns for the last two.
  static constexpr std::string_view
      noThreadsText =
          "the system refused to start the model's threads: ask for fewer",
      interruptedText = "the run was interrupted";
};

/// After the first failure every call does nothing, so generated code needs no
/// branches for it.
class Context {
public:
  explicit Context(int threads) : threads(threads) {}
  ~Context() { abandonInheritedPool(); }

  /// Starts the threads if this process has none yet. Null if that fails.
  ThreadPool *getPool();

  Arena arena;
  std::optional<Failure> failure;
  std::vector<std::shared_ptr<void>> outputMemory;
  std::vector<Output> outputs;
  std::vector<StepProfile> *profile = nullptr;
  /// Null for a model without states.
  StateMemory *state = nullptr;
  RandomSeries series;
  /// How many keys this run has drawn.
  uint64_t draws = 0;

private:
  void abandonInheritedPool();

  int threads;
  std::unique_ptr<ThreadPool> pool;
  /// The fork generation in which the pool was started.
  uint64_t poolGeneration = 0;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_CONTEXT_H

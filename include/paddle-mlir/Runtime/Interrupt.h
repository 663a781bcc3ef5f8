// Stops a run that is in progress.

#ifndef PADDLE_MLIR_RUNTIME_INTERRUPT_H
#define PADDLE_MLIR_RUNTIME_INTERRUPT_H

#include <chrono>
#include <cstdint>

namespace mlir::paddle::runtime {

/// While one lives, a run on this thread asks `shouldStop` about every 50 ms,
/// between kernels and between the iterations of a loop. If the answer is not
/// 0, the run fails. A null function never stops one.
class InterruptScope {
public:
  using Callback = int32_t (*)(void *data);

  InterruptScope(Callback shouldStop, void *data);
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();

  /// The innermost on this thread, or null.
  static const InterruptScope *getCurrent();
  /// Asks the innermost, if it is time to.
  static bool poll();

  const Callback shouldStop;
  void *const data;

private:
  InterruptScope *outer;
  std::chrono::steady_clock::time_point nextPoll;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_RUNTIME_INTERRUPT_H

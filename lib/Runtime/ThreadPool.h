// The threads that share a kernel's tasks.

#ifndef PADDLE_MLIR_LIB_RUNTIME_THREADPOOL_H
#define PADDLE_MLIR_LIB_RUNTIME_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace mlir::paddle::runtime {

/// Runs the tasks in [begin, end). Returns non-zero on a fault.
using Kernel = int32_t (*)(const int64_t *arguments, int64_t begin,
                           int64_t end);

/// Workers spin between kernels, which come microseconds apart, and sleep
/// between runs.
class ThreadPool {
public:
  /// The caller counts as one of the threads. Null if the system refuses any.
  static std::unique_ptr<ThreadPool> start(int threads);
  ~ThreadPool();

  /// Returns false if any task had a fault.
  bool run(Kernel kernel, const int64_t *arguments, int64_t tasks);

private:
  /// One thread's share. It keeps the same part of the data from kernel to
  /// kernel, and helps with the others' once it is done.
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  explicit ThreadPool(int threads) : shares(threads) {}
  void serve(size_t self);
  void work(size_t self);

  std::vector<Share> shares;
  std::vector<std::thread> workers;
  Kernel kernel = nullptr;
  const int64_t *arguments = nullptr;
  int64_t chunk = 1;
  std::atomic<bool> faulted = false, stopping = false;
  /// Odd while a kernel is open for workers to join.
  alignas(64) std::atomic<uint32_t> epoch = 0;
  alignas(64) std::atomic<int> busy = 0;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_THREADPOOL_H

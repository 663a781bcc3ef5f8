// Memory for the copies of a layer's weights.

#ifndef PADDLE_MLIR_PYTHON_WEIGHTSTORE_H
#define PADDLE_MLIR_PYTHON_WEIGHTSTORE_H

#include "paddle-mlir/Runtime/Executable.h"

#include <atomic>
#include <thread>

namespace mlir::paddle::python {

/// Getting new pages takes several times as long as filling them, so a thread
/// gets them while Python runs the layer.
class WeightStore {
public:
  void reserve(size_t bytes) {
    block = runtime::allocateAligned(bytes);
    capacity = block ? bytes : 0;
    // Swapping 0 for 0 leaves what a copy has stored. MADV_POPULATE_WRITE would
    // hold a lock that stalls every other mapping of the process.
    pager = std::jthread([this](const std::stop_token &token) {
      auto *start = static_cast<char *>(block.get());
      for (size_t at = 0; at < capacity && !token.stop_requested();
           at += page) {
        char zero = 0;
        std::atomic_ref(start[at]).compare_exchange_strong(zero, 0);
      }
    });
  }

  /// Null if there is no memory.
  std::shared_ptr<void> allocate(size_t bytes) {
    if (bytes < page || used + bytes > capacity)
      return runtime::allocateAligned(bytes);
    char *address = static_cast<char *>(block.get()) + used;
    used += (bytes + alignment - 1) / alignment * alignment;
    return {block, address};
  }

private:
  static constexpr size_t page = 4096, alignment = 64;

  std::shared_ptr<void> block;
  size_t capacity = 0, used = 0;
  std::jthread pager;
};

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_PYTHON_WEIGHTSTORE_H

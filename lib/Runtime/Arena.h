// The memory of a run's intermediate tensors.

#ifndef PADDLE_MLIR_LIB_RUNTIME_ARENA_H
#define PADDLE_MLIR_LIB_RUNTIME_ARENA_H

#include <cstddef>
#include <memory>
#include <vector>

namespace mlir::paddle::runtime {

/// Whether `allocateAligned` puts guard pages beside its buffers.
bool isGuarded();

/// The compiler plans when each buffer lives and dies, and the arena places it
/// in the first gap that fits. A buffer past the end gets memory of its own for
/// that run, and the arena grows before the next, so a run at sizes that were
/// seen before allocates nothing.
class Arena {
public:
  /// Null if memory is short.
  void *allocate(size_t bytes);
  /// A buffer that begins with the first `used` bytes at `address`. It is the
  /// same one, with one more reference, if that has room and holds no more.
  void *extend(void *address, size_t used, size_t bytes);
  /// These two count references, and ignore memory that is not the arena's.
  void retain(void *address);
  void release(void *address);
  /// Drops all buffers and makes room for the largest run so far.
  void reset();
  size_t getCapacity() const { return capacity; }

private:
  struct Block {
    size_t begin, end;
    void *address;
    std::shared_ptr<void> overflow;
    size_t used = 0, references = 1;
  };
  std::vector<Block>::iterator find(void *address);

  /// Ordered by offset.
  std::vector<Block> blocks;
  std::shared_ptr<void> memory;
  size_t capacity = 0, peak = 0;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_ARENA_H

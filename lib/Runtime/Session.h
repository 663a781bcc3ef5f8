// The state of a model, kept where its kernels append to it and update it.

#ifndef PADDLE_MLIR_LIB_RUNTIME_SESSION_H
#define PADDLE_MLIR_LIB_RUNTIME_SESSION_H

#include "paddle-mlir/Runtime/Executable.h"

namespace mlir::paddle::runtime {

/// The buffers of a session during one run.
struct StateMemory {
  struct Buffer {
    std::shared_ptr<void> data;
    size_t capacity = 0;
  };
  /// What a kernel notes of an element before it overwrites it.
  struct Entry {
    /// -1 until then.
    int64_t offset = -1;
    int64_t bytes = 0;
  };
  struct Journal {
    char *state;
    size_t width;
    std::vector<Entry> entries;
  };

  /// Null unless `address` is one of the buffers.
  const Buffer *find(const void *address) const;
  /// A buffer of `bytes` that begins with the first `used` of `head`. Its data
  /// is null if memory is short.
  Buffer extend(Buffer head, size_t used, size_t bytes);
  /// Takes back all updates.
  void undo();

  std::vector<Buffer> buffers;
  std::vector<Journal> journals;
};

class InPlaceSession : public Session {
public:
  explicit InPlaceSession(const Executable &executable);

  std::string run(std::span<const Input> inputs, std::vector<Output> &outputs,
                  std::vector<StepProfile> *profile) override;
  Output getState(int64_t position) const override;

private:
  struct Held {
    StateMemory::Buffer buffer;
    std::vector<int64_t> shape;
  };

  const Executable &executable;
  /// One for each of the description's states.
  std::vector<Held> held;
};

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_SESSION_H

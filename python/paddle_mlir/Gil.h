// Native work while other Python threads run.

#ifndef PADDLE_MLIR_PYTHON_GIL_H
#define PADDLE_MLIR_PYTHON_GIL_H

#include <Python.h>

#include <atomic>
#include <cxxabi.h>
#include <optional>
#include <unistd.h>

namespace mlir::paddle::python {

/// Releases the GIL while it lives.
class ReleasedGil {
public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil &) = delete;
  ReleasedGil &operator=(const ReleasedGil &) = delete;
  ~ReleasedGil() { acquire(); }

  /// Runs Python's signal handlers. True if one raised an exception, which is
  /// then the pending one.
  bool checkSignals() {
    acquire();
    bool raised = PyErr_CheckSignals() != 0;
    state = PyEval_SaveThread();
    return raised;
  }

private:
  /// While the interpreter exits, it ends a daemon thread that asks for the GIL
  /// by unwinding its stack, which aborts in a destructor. Such a thread sleeps
  /// until the process ends.
  void acquire() {
    try {
      PyEval_RestoreThread(state);
    } catch (const abi::__forced_unwind &) {
      while (true)
        pause();
    }
  }

  PyThreadState *state = PyEval_SaveThread();
};

/// Releases the GIL for work in LLVM or MLIR. Their static objects are
/// destroyed at exit, so the process first waits for the daemon threads that
/// use them.
class CompilerStep {
public:
  CompilerStep() {
    ++count;
    released.emplace();
  }
  ~CompilerStep() {
    --count;
    count.notify_all();
  }

  /// For the end of the interpreter, after which no step can start.
  static void waitForAll() {
    while (int seen = count)
      count.wait(seen);
  }
  /// For a new child, which has none of the other threads.
  static void forgetAll() { count = 0; }

private:
  static inline std::atomic<int> count = 0;
  std::optional<ReleasedGil> released;
};

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_PYTHON_GIL_H

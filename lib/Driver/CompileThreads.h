// The threads on which MLIR's parallel loops run.

#ifndef PADDLE_MLIR_LIB_DRIVER_COMPILETHREADS_H
#define PADDLE_MLIR_LIB_DRIVER_COMPILETHREADS_H

#include "llvm/Support/ThreadPool.h"

namespace mlir::paddle {

/// Starts threads for each parallel loop, and joins them when it ends. LLVM's
/// own pool keeps its threads, for which the child of a fork would wait
/// forever, and it aborts if one cannot start. Here the caller does the work
/// then. The thread that adds a task must be the one that waits for it.
llvm::ThreadPoolInterface &getCompileThreads();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DRIVER_COMPILETHREADS_H

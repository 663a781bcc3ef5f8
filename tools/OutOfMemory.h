// Makes a failed allocation an error like any other, where LLVM would abort.

#ifndef PADDLE_MLIR_TOOLS_OUTOFMEMORY_H
#define PADDLE_MLIR_TOOLS_OUTOFMEMORY_H

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <cstdio>
#include <cstdlib>

namespace mlir::paddle {

inline void exitWhenOutOfMemory() {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::fputs("error: there is not enough memory for this model\n", stderr);
    // Removes the temporary files.
    llvm::sys::RunInterruptHandlers();
    std::_Exit(1);
  });
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_OUTOFMEMORY_H

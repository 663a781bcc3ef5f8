// A choice of processors, as in `--cpu x86-64-v3,x86-64-v4`.

#ifndef PADDLE_MLIR_CODEGEN_PROCESSORS_H
#define PADDLE_MLIR_CODEGEN_PROCESSORS_H

#include "paddle-mlir/CodeGen/Target.h"

namespace mlir::paddle {

struct Processor {
  /// As the user gave it.
  std::string name;
  Target target;
};

/// Those of a list with commas, or for "" this machine's. The best comes first:
/// that with the widest vectors, and then with the most instruction sets.
llvm::Expected<std::vector<Processor>> getProcessors(llvm::StringRef list);

/// The best of them whose code this machine can run.
llvm::Expected<Processor> chooseProcessor(llvm::StringRef list);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_PROCESSORS_H

// The processor that code is generated for.

#ifndef PADDLE_MLIR_CODEGEN_TARGET_H
#define PADDLE_MLIR_CODEGEN_TARGET_H

#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::paddle {

struct Target {
  /// An empty name, or "native", is this machine.
  static llvm::Expected<Target> get(llvm::StringRef cpu);

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  /// An instruction set that this machine lacks, or "".
  std::string findMissingFeature() const;

  std::string cpu, features;
  /// f32 values per vector.
  int64_t lanes = 4;
  int64_t vectorRegisters = 16;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_TARGET_H

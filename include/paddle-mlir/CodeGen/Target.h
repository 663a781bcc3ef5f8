// The processor that code is generated for.

#ifndef PADDLE_MLIR_CODEGEN_TARGET_H
#define PADDLE_MLIR_CODEGEN_TARGET_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::paddle {

struct Target {
  /// An empty name, or "native", is this machine. Any other is a processor of
  /// x86-64 or AArch64, or "aarch64" for the plainest of those.
  static llvm::Expected<Target> get(llvm::StringRef cpu);

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  /// An instruction set that this machine lacks, or "".
  std::string findMissingFeature() const;
  /// The first of `needed` that this machine lacks, or "".
  static std::string findMissingFeature(llvm::ArrayRef<std::string> needed);
  /// The instruction sets that code may use: those of the processor's that the
  /// runtime can test for.
  std::vector<std::string> listFeatures() const;
  bool isThisArchitecture() const;
  /// Whether an instruction turns a vector of f16 into f32.
  bool widensHalves() const;
  /// Whether an instruction multiplies pairs of bf16 and sums them in f32.
  bool multipliesBF16() const;
  bool isX86() const;
  /// By LLVM's name for the instruction set.
  bool has(llvm::StringRef feature) const;

  std::string cpu, features;
  /// f32 values per vector.
  int64_t lanes = 4;
  int64_t vectorRegisters = 16;
  /// Empty for this machine's.
  std::string triple = {};
  /// Whether convolutions may use Winograd's method, which rounds differently.
  bool winograd = true;
  /// What `listFeatures` gave when the target was made.
  std::vector<std::string> instructionSets = {};
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_TARGET_H

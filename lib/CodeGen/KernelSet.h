// The kernels of a module. Layers of equal sizes share one.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELSET_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELSET_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

class KernelSet {
public:
  explicit KernelSet(ModuleOp module) : module(module) {}

  /// Takes over `kernel`, which bears the name of its kind. Returns an earlier
  /// one with the same code, or else `kernel` with a number after its name.
  func::FuncOp add(func::FuncOp kernel);
  /// A kernel's name without that number.
  static StringRef getKind(StringRef name) { return name.rsplit('_').first; }

private:
  ModuleOp module;
  DenseMap<uint64_t, SmallVector<func::FuncOp>> kernelsByHash;
  int64_t count = 0;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELSET_H

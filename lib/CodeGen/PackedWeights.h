// Gathers all weights that kernels read into one block of memory.

#ifndef PADDLE_MLIR_LIB_CODEGEN_PACKEDWEIGHTS_H
#define PADDLE_MLIR_LIB_CODEGEN_PACKEDWEIGHTS_H

#include "TensorRef.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

class PackedWeights {
public:
  /// Makes room for a buffer that has a `fill`, and returns its offset.
  int64_t place(const Buffer &buffer);
  /// Fills the block, and makes it an attribute of `module`.
  LogicalResult attachTo(ModuleOp module) const;

private:
  SmallVector<std::pair<const Buffer *, int64_t>> offsets;
  int64_t size = 0;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_PACKEDWEIGHTS_H

// Runs a depthwise convolution or a pool together with the convolutions around
// it, a band of rows at a time. The tensors between them are the largest of a
// network, and so only a band of each exists, which stays in the cache.
//
//   expand (1x1) -> depthwise (3x3) -> project (1x1)
//
// For rows 16 to 31 of the projection, the depthwise kernel computes rows 16 to
// 31, and the expansion rows 15 to 32. Neighbouring bands thus compute two rows
// twice.

#ifndef PADDLE_MLIR_LIB_CODEGEN_ROWBANDS_H
#define PADDLE_MLIR_LIB_CODEGEN_ROWBANDS_H

#include "Group.h"
#include "Kernels/Kernels.h"

namespace mlir::paddle {

/// Two or three groups, each of which alone reads the one before.
using Chain = SmallVector<FusedOp, 3>;

/// For each group that is in a chain, that chain.
DenseMap<Operation *, Chain> findChains(const StageContext &context);
/// `output` is for the whole result of the last group.
void emitChain(EntryFunction &entry, const Chain &chain,
               const StageContext &context, const TensorRef &output);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_ROWBANDS_H

// Packs the right side of a contraction in the order that a register tile reads
// it: [panel][tap row][tap column][channel][panel width].
// For a dot of several steps, those are a last axis, and zeros fill them up.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_PACKING_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_PACKING_H

#include "Vectors.h"

namespace mlir::paddle {

/// `rhs` is as in `Contraction`, and `rows` the sizes of the left side without
/// its channels. Packs each distinct matrix once, and a constant at compile
/// time. The result is laid out as [rows..., the elements of one matrix].
/// Constants of 16-bit floats stay so, if the target can widen them on load.
TensorRef packPanels(EntryFunction &entry, TensorRef rhs, const Panels &panels,
                     ArrayRef<Dim> rows, Dot dot = {});

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_PACKING_H

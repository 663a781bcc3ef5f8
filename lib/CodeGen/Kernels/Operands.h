// Brings the operands of a product or convolution into the form that its dot
// takes, and accounts for the zero points of integers.
//
// Bytes are multiplied as they are stored, and the zero points are made up for
// afterwards. Over a depth of K, with zero points a and b:
//
//   sum (x - a)(w - b) = sum x w  -  a (sum w - K b)  -  b sum x
//
// The middle term is a constant for each column, or one times the `a` of a
// dynamic quantization. The last is 0 wherever w - b fits a byte, and else
// comes from one more product, with a column of ones.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_OPERANDS_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_OPERANDS_H

#include "Kernels.h"

namespace mlir::paddle {

class Operands {
public:
  Operands(EntryFunction &entry, Operation *op, TensorRef given);

  /// The input in the dot's type, and contiguous along its last axis if the dot
  /// needs that. `view` takes the layout of the op's operand, or of its zero
  /// point, to one with the channels last. `paddings` has the amounts before
  /// and after each leading axis of that in turn.
  TensorRef arrangeInput(function_ref<Layout(const Layout &)> view,
                         Shape paddings = {});
  /// Calls `emit` with weights in the shape of the op's second operand, but
  /// perhaps with one column, and with an epilogue in the shape of its result.
  void run(Epilogue epilogue,
           function_ref<void(const TensorRef &, const Epilogue &)> emit);

  const Dot dot;
  /// What the padding of the arranged input holds, if that is not 0.
  std::optional<TensorRef> padding;

private:
  Formula convertInput(const Formula &x, const Formula &zero) const;
  TensorRef centerWeightsAtRunTime();

  EntryFunction &entry;
  Operation *op;
  TensorRef input, weights;
  Type inputType;
};

/// For the constant second operand of a conv2d_integer or matmul_integer of
/// rank 2: its zero point for each column, unless that varies along the depth.
std::optional<SmallVector<int64_t>> findColumnZeros(Operation *op);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_OPERANDS_H

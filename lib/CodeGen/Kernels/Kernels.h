// The kernel generators. Each adds launches to a program.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H

#include "../Program.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// What a kernel does with each value that it computes, before the only store.
struct Epilogue {
  /// Input 0 is the kernel's own value, and input i is an element of tensor i.
  Formula formula;
  /// The output, and then what the formula reads. All have the same sizes.
  SmallVector<TensorRef, 3> tensors;

  /// Stores the value as it is.
  static Epilogue store(const TensorRef &output) {
    return {Formula::input(0, output.elementType), {output}};
  }
  TensorRef &output() { return tensors.front(); }
  const TensorRef &output() const { return tensors.front(); }
  /// Adds a tensor, broadcast to `shape`, for the formula to read.
  Formula read(const TensorRef &tensor, ArrayRef<Dim> shape) {
    tensors.push_back(tensor.with(tensor.layout.broadcastTo(shape)));
    return Formula::input(tensors.size() - 1, tensor.elementType);
  }
  /// The same with every layout changed alike.
  Epilogue map(function_ref<Layout(const Layout &)> change) const {
    Epilogue result = *this;
    for (TensorRef &tensor : result.tensors)
      tensor.layout = change(tensor.layout);
    return result;
  }
};

/// `collapseAxes` on the layouts of `tensors` and of `others` together.
void collapseTensors(MutableArrayRef<TensorRef> tensors, int64_t keep,
                     ArrayRef<Layout *> others = {});

// Elementwise work and copies.
void emitMap(Program &program, const Epilogue &epilogue);
void emitCopy(Program &program, const TensorRef &from, const TensorRef &to);
TensorRef emitDenseCopy(Program &program, const TensorRef &from,
                        ArrayRef<int64_t> order = {});
/// `paddings` holds the amounts before and after each axis in turn.
TensorRef emitPad(Program &program, const TensorRef &from,
                  ArrayRef<Dim> paddings, double value);

// The plain route.
void emitLinalg(Program &program, Operation *op, const TensorRef &output);
void emitLinalgMap(Program &program, const Epilogue &epilogue);

// Kernels that take an epilogue. Each allocates and returns its output.
bool takesEpilogue(Operation *op, ShapeAnalysis &shapes);
TensorRef emitMatmul(Program &program, MatmulOp op, Epilogue epilogue);
TensorRef emitWindowOp(Program &program, Operation *op, Epilogue epilogue);

/// out[..., m, n] = sum over taps t and channels c of lhs[..., m, c](t) *
/// rhs[..., t, c, n]
struct Contraction {
  /// [..., m, channels], at the first tap.
  TensorRef lhs;
  /// [..., tap rows, tap columns, channels, n], with the leading axes of `lhs`
  /// but for m, or broadcast to them.
  TensorRef rhs;
  /// [..., m, n], contiguous along n.
  Epilogue epilogue;
  /// How far `lhs` moves from one tap row or tap column to the next.
  std::array<Dim, 2> tapStrides = {};
  /// Set if a tap may fall outside the image, and then reads zeros. The last
  /// two axes before the channels are then the output's height and width, and
  /// the channels are contiguous.
  std::optional<Window> padded = {};
};
void emitContraction(Program &program, Contraction contraction, StringRef kind);

/// The side of Winograd's output tile for a filter of one group, or 0 if the
/// direct sum is to be taken.
int64_t chooseWinogradTile(const Program &program, const TensorRef &filter,
                           Dim batch, const Window &window);
/// `image` and the epilogue's tensors are [n, height, width, channels], with
/// contiguous channels.
void emitWinograd(Program &program, const TensorRef &image,
                  const TensorRef &filter, const Window &window, int64_t m,
                  const Epilogue &epilogue);

/// A depthwise convolution or a pool, on tensors given as [n, height, width,
/// channels] with contiguous channels.
void emitStencil(Program &program, Operation *op, const TensorRef &image,
                 const Window &window, const Epilogue &epilogue);

// Reductions of f32.
TensorRef emitReduce(Program &program, ReduceOpInterface op);
/// Softmax, layer norm or RMS norm along the last axis.
TensorRef emitRowNorm(Program &program, Operation *op);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H

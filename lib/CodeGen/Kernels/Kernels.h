// The kernel generators. Each adds launches to the entry function, and writes
// an output that it is given. Catalog.cpp says when each applies.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H

#include "../EntryFunction.h"
#include "Dot.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

namespace mlir::paddle {

/// What a kernel does with each value that it computes, before the only store.
struct Epilogue {
  /// Input 0 is the kernel's own value, and input i is an element of tensor i.
  Formula formula;
  /// The output, and then what the formula reads. All have the same sizes.
  SmallVector<TensorRef, 3> tensors;
  /// If set, it is applied first, and gives input 0 of the formula.
  std::optional<Formula> correction = {};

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

// Elementwise work.
bool canVectorize(const Formula &formula);
/// With the axes in the output's order, and as few as the layouts allow.
Epilogue flatten(const Epilogue &epilogue);
void emitMap(EntryFunction &entry, const Epilogue &epilogue);

// Copies.
void emitCopy(EntryFunction &entry, const TensorRef &from, const TensorRef &to);
TensorRef emitDenseCopy(EntryFunction &entry, const TensorRef &from,
                        ArrayRef<int64_t> order = {});
/// `paddings` holds the amounts before and after each axis in turn.
void emitPad(EntryFunction &entry, const TensorRef &from,
             ArrayRef<Dim> paddings, double value, const TensorRef &padded);
/// A vector of zeros, or of the one element of `value`.
TensorRef makePadding(EntryFunction &entry, Type type, int64_t count,
                      const std::optional<TensorRef> &value);
void emitConcat(EntryFunction &entry, ConcatOp op, const TensorRef &result);
/// How often a resize repeats each row and each column, if that is all it does.
std::optional<std::array<int64_t, 2>> findRepeats(NearestInterpOp op,
                                                  ShapeAnalysis &shapes);
void emitRepeat(EntryFunction &entry, const TensorRef &image,
                std::array<int64_t, 2> factors, const TensorRef &result);

// Plain loops.
void emitLinalg(EntryFunction &entry, Operation *op, const TensorRef &output);
void emitLinalgMap(EntryFunction &entry, const Epilogue &epilogue);

// A kernel widens some operands as it loads them: 16-bit weights, the bf16
// input of a product, and the bytes of a pool. Their casts are in its group.
/// What an operand of a group's anchor is cast from, or else itself.
Value getStored(Operation *anchor, unsigned operand);
inline TensorRef lookupInput(EntryFunction &entry, Operation *op) {
  return entry.lookup(getStored(op, 0));
}
inline TensorRef lookupWeights(EntryFunction &entry, Operation *op) {
  return entry.lookup(getStored(op, 1));
}
/// The same weights in f32, for a kernel that cannot widen them as it runs.
TensorRef widenWeights(EntryFunction &entry, const TensorRef &weights);

bool fitsStencil(const Window &window);
/// Whether `op` has a tuned kernel that applies an epilogue.
bool takesEpilogue(Operation *op, ShapeAnalysis &shapes);
/// The dot that the kernel of a group's product or convolution uses.
Dot chooseDot(Operation *anchor, const Target &target);
/// Of a matmul or a matmul_integer. The output is row-major.
void emitMatmul(EntryFunction &entry, Operation *op, const Epilogue &epilogue);
void emitMatmulBlocks(EntryFunction &entry, MatmulBlocksOp op,
                      const Epilogue &epilogue);

// Convolutions and pools write their output in this order.
inline constexpr std::array<int64_t, 4> channelsLast = {0, 2, 3, 1};
Layout toChannelsLast(const Layout &layout);
/// Whether `emitConv` needs an image with contiguous channels, as the others
/// always do.
bool readsChannelsTogether(Operation *conv, ShapeAnalysis &shapes,
                           const Target &target);
/// Of a conv2d, conv2d_integer or pool2d.
Window getWindow(Operation *op, ShapeAnalysis &shapes);
int64_t getGroups(Operation *conv);
/// `image` and `window` are the op's own, or those of a band of its rows.
void emitConv(EntryFunction &entry, Operation *conv, const TensorRef &image,
              const Window &window, const Epilogue &epilogue);
void emitTransposedConv(EntryFunction &entry, Conv2dTransposeOp op,
                        const Epilogue &epilogue);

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
  /// If it takes several steps at once, the channels of `lhs` are contiguous
  /// and a multiple of those. They may then be more than those of `rhs`.
  Dot dot = {};
  /// The one element that padding holds, if that is not 0.
  std::optional<TensorRef> padding = {};
};
/// The most taps that a contraction with padding may have.
inline constexpr int64_t maxTableTaps = 170;
void emitContraction(EntryFunction &entry, Contraction contraction,
                     StringRef kind);
/// In multiply-adds, for one product of [rows, depth] and [depth, columns].
double estimateContraction(double rows, double depth, double columns,
                           const Target &target);

/// The cost with at most `tile` outputs along each axis of a tile, if the
/// method applies.
std::optional<double> estimateWinograd(Conv2dOp op, int64_t tile,
                                       ShapeAnalysis &shapes,
                                       const Target &target);
/// `image` and the epilogue's tensors are [n, height, width, channels], with
/// contiguous channels.
void emitWinograd(EntryFunction &entry, const TensorRef &image,
                  const TensorRef &filter, const Window &window, int64_t tile,
                  const Epilogue &epilogue);

/// A depthwise convolution or a pool, on tensors given as [n, height, width,
/// channels] with contiguous channels.
void emitStencil(EntryFunction &entry, Operation *op, const TensorRef &image,
                 const Window &window, const Epilogue &epilogue);

/// The output is contiguous along its last axis.
void emitAttention(EntryFunction &entry, AttentionOp op,
                   const TensorRef &output);

// Reductions of f32.
/// The order in which `emitReduce` writes its output.
SmallVector<int64_t> getReducedOrder(ReduceOpInterface op, const Layout &input);
inline bool takesPrologue(Operation *op) {
  return isa<ReduceOpInterface>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isF32();
}
/// Reduces a formula, whose input i + 1 is an element of `sources[i]`. Those
/// have the shape of the op's operand, and `model` is the layout to walk them
/// by.
void emitReduce(EntryFunction &entry, ReduceOpInterface op,
                const Formula &formula, ArrayRef<TensorRef> sources,
                const Layout &model, const TensorRef &output);
/// Softmax, layer norm or RMS norm along the last axis, to a row-major output.
void emitRowNorm(EntryFunction &entry, Operation *op, const TensorRef &output);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_KERNELS_H

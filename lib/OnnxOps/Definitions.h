// Ops outside ONNX's standard, each defined by a body of paddle ops. The body
// gives the op its shapes, its verification, compiled code and a form in
// Paddle's files. An ONNX file keeps the node.

#ifndef PADDLE_MLIR_LIB_ONNXOPS_DEFINITIONS_H
#define PADDLE_MLIR_LIB_ONNXOPS_DEFINITIONS_H

#include "Node.h"

namespace mlir::paddle::from_onnx {

struct Definition {
  /// As "com.microsoft.BiasGelu".
  StringRef name;
  /// The positions of the inputs that must be given, and how many may be.
  SmallVector<unsigned> required;
  unsigned inputs;
  /// Each attribute with its default, or with a null Attribute if it has none.
  std::vector<Setting> attributes;
  Exprs (*body)(Node &);

  /// Runs `body`, unless the node has an input or attribute that it ignores.
  Exprs build(Node &n) const;
};

/// Null if there is none.
const Definition *findDefinition(StringRef name);

// onnxruntime's ops on floats, as its CPU kernels compute them.
std::vector<Definition> defineFusedLayers();
std::vector<Definition> defineFusedAttentions();
// And those on quantized tensors.
std::vector<Definition> defineQuantizedLayers();
std::vector<Definition> defineBlockQuantizedOps();

/// [batch, length, heads * width] as [batch, length, heads, width].
Expr splitHeads(Node &n, const Expr &x, int64_t heads);
/// Rotates the leading features of `x`, [batch, length, heads, width], by the
/// angles in `cos` and `sin`, [batch, length, pairs].
Expr rotateFeatures(const Expr &x, const Expr &width, const Expr &cos,
                    const Expr &sin, bool isInterleaved);
/// The node's DynamicQuantizeLSTM.
Exprs buildQuantizedLstm(Node &n);
/// The node's Gemm.
Expr buildGemm(Node &n);

} // namespace mlir::paddle::from_onnx

#endif // PADDLE_MLIR_LIB_ONNXOPS_DEFINITIONS_H

// What one node of the onnx dialect means, in paddle ops.

#ifndef PADDLE_MLIR_ONNXOPS_EXPANDER_H
#define PADDLE_MLIR_ONNXOPS_EXPANDER_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

#include <memory>

namespace mlir::paddle {

class DeclaredRules;

/// Whether `op` is a node that we know, on inputs of known rank.
bool canExpandOnnx(Operation *op);

class OnnxExpander {
public:
  explicit OnnxExpander(MLIRContext *context);
  ~OnnxExpander();

  /// Builds the results of `op`, which stays, right before it. That must be the
  /// place of `b`. A result that is not supported is null.
  SmallVector<Value> expand(Operation *op, GraphBuilder &b) const;
  /// Replaces the nodes of a function that can be expanded. One that would
  /// become several ops stays if it is valid in the opset `keepFor`, unless
  /// that is 0, or in a later one if `mayRaiseOpset`.
  LogicalResult convertAll(Region &body, int64_t keepFor,
                           bool mayRaiseOpset) const;

private:
  std::unique_ptr<DeclaredRules> rules;
};

/// How `expand` fails for a node that may well be valid.
inline constexpr StringLiteral noConversion =
    "it has no conversion for these types and attributes";

/// The names of the ops outside ONNX's standard that have a definition, such as
/// "com.microsoft.BiasGelu".
SmallVector<StringRef> listDefinedNodes();
/// The default of an attribute of such an op, or null.
Attribute getDefinedDefault(Operation *op, StringRef attribute);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_ONNXOPS_EXPANDER_H

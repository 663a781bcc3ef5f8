// Symbolic types for a graph that may hold onnx ops.
//
// Shapes are inferred once, on the paddle dialect. So a node is converted on
// the spot, its results take the shapes of the paddle ops', and those are
// erased.

#ifndef PADDLE_MLIR_REWRITE_TYPEDGRAPH_H
#define PADDLE_MLIR_REWRITE_TYPEDGRAPH_H

#include "paddle-mlir/OnnxOps/Expander.h"

namespace mlir::paddle {

class TypedGraph {
public:
  TypedGraph(MLIRContext *context, ShapeAnalysis &shapes)
      : context(context), shapes(shapes) {}

  /// Adds the ops under `root`, nodes too, and gives those their types. A node
  /// that cannot be converted keeps the types that it declares. Reports a
  /// paddle op whose shapes do not fit.
  LogicalResult addAll(Operation *root);
  /// Tries again on the nodes that have no inferred types.
  void retryNodes(Operation *root);
  /// Infers one node that can be expanded. Returns why that failed, or "".
  std::string addNode(Operation *node);
  /// Whether `value` is a node's result whose type is declared or guessed.
  bool isGuessed(Value value) const;
  void markGuessed(Value value) { inferred.erase(value); }
  /// Undoes what `addAll` did to types. No op may have been erased since.
  void restoreTypes();

  MLIRContext *getContext() const { return context; }
  ShapeAnalysis &getShapes() const { return shapes; }
  const OnnxExpander &getExpander();

private:
  MLIRContext *context;
  ShapeAnalysis &shapes;
  std::optional<OnnxExpander> expander;
  /// Results of nodes. Whoever creates a node adds or marks it, so an entry
  /// that outlives its op does no harm.
  DenseSet<Value> inferred;
  std::vector<std::pair<Value, Type>> declaredTypes;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_TYPEDGRAPH_H

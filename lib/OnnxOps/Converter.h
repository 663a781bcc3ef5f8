// Replaces the nodes of a graph with paddle ops.

#ifndef PADDLE_MLIR_LIB_ONNXOPS_CONVERTER_H
#define PADDLE_MLIR_LIB_ONNXOPS_CONVERTER_H

#include "Node.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/OnnxOps/DeclaredRules.h"

namespace mlir::paddle::from_onnx {

/// Converts in execution order, so that each op sees its operands' shapes.
class Converter {
public:
  /// Expansions stay if they are valid in `keepFor`, unless that is 0.
  Converter(DeclaredRules &rules, ShapeAnalysis &shapes, int64_t keepFor = 0,
            bool mayRaiseOpset = false)
      : rules(rules), shapes(shapes), keepFor(keepFor),
        mayRaiseOpset(mayRaiseOpset) {}
  /// The paddle ops for `op`, with null for a result that is not supported.
  SmallVector<Value> expand(Operation *op, GraphBuilder &b,
                            bool *isExpansion = nullptr);
  /// Converts `first` and the ops after it. Returns an op with invalid shapes,
  /// which `error` explains, or null.
  Operation *convertFrom(Operation *first, std::string &error);

private:
  SmallVector<Value> build(Node &n);
  bool shouldKeep(Operation *op, ValueRange results);
  /// Returns whether `op` has a conversion.
  bool convert(Operation *op);
  bool inlineConstantIf(Operation *op);
  SmallVector<Value> inlineGraph(Region &graph, ValueRange inputs,
                                 GraphBuilder &b);
  void erase(Operation *op);

  // In OpenRanks.cpp. Each returns the op to go on with.
  Operation *splitSqueeze(Operation *op);
  Operation *convertBranches(Operation *op);
  Operation *absorb(Operation *op, Operation *user);
  Operation *believeDeclaredRanks(Operation *op);
  Operation *requireBranch(Operation *op, bool takesThen,
                           const std::string &message);
  /// Why the ops from `first` on do not convert, or "".
  std::string convertBranch(Operation *first);

  // In SequenceLoops.cpp.
  void convertSequenceLoop(Operation *loop);
  RankedTensorType findItemType(Value sequence);
  SmallVector<RankedTensorType> findItemTypes(Operation *loop);

  DeclaredRules &rules;
  ShapeAnalysis &shapes;
  int64_t keepFor;
  /// Whether a node of a later opset stays too, so that the file gets that one.
  bool mayRaiseOpset;
  /// How many ops have been copied into branches.
  int64_t absorbed = 0;
  /// Whether the branches of an open If are known to be converted.
  bool isResuming = false;
};

/// Notes why `op` has no conversion.
inline void refuse(Operation *op, const Twine &reason) {
  op->setDiscardableAttr(onnx::unconvertedAttrName,
                         StringAttr::get(op->getContext(), reason));
}

/// What `refuse` noted, or "".
inline StringRef getRefusal(Operation *op) {
  auto reason = op->getAttrOfType<StringAttr>(onnx::unconvertedAttrName);
  return reason ? reason.getValue() : "";
}

/// A Squeeze without axes, whose result's rank depends on sizes and matters.
bool isOpenSqueeze(Operation *op);
/// Gives each input without a rank the one that its users take, if there is
/// only one.
void inferInputRanks(func::FuncOp function, DeclaredRules &rules);

} // namespace mlir::paddle::from_onnx

#endif // PADDLE_MLIR_LIB_ONNXOPS_CONVERTER_H

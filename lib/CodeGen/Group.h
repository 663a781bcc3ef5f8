// A `paddle.fused` as the stages after `--paddle-form-kernels` see it.

#ifndef PADDLE_MLIR_LIB_CODEGEN_GROUP_H
#define PADDLE_MLIR_LIB_CODEGEN_GROUP_H

#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// What every stage works with.
struct StageContext {
  func::FuncOp model;
  ShapeAnalysis &shapes;
  const Target &target;
  /// False at -O0, where each op is plain loops on row-major tensors.
  bool tuned;
};

/// At most one op that is not elementwise, and then elementwise ops on its
/// result, all of one shape. Only the last result is stored. For a reduction,
/// the elementwise ops come before it, and `formula` gives its operand.
struct Group : StageContext {
  Group(FusedOp op, const StageContext &context);

  /// The result, as the body yields it.
  Value getYielded() const;
  bool hasEpilogue() const { return getYielded().getDefiningOp() != anchor; }
  /// The anchor, if it is of this type and is the whole group.
  template <typename OpType>
  OpType getLoneAnchor() const {
    return hasEpilogue() ? nullptr : dyn_cast<OpType>(anchor);
  }

  FusedOp op;
  /// The op that is not elementwise, or null.
  Operation *anchor = nullptr;
  /// Of the result, and of what the formula computes.
  Shape shape, formulaShape;
  /// The elementwise ops. Input 0 is the anchor's value, and input i + 1 an
  /// element of `sources[i]`, which is a value from outside.
  Formula formula;
  SmallVector<Value> sources;
};

/// The tensors whose elements are needed by something that is no kernel and no
/// view: an output, a branch or loop, or a size.
DenseSet<Value> findStoredValues(func::FuncOp model, ShapeAnalysis &shapes);
/// Once the groups are formed: all tensors whose elements are needed. Any other
/// matters only for its sizes, and takes no memory.
DenseSet<Value> findReadValues(func::FuncOp model, ShapeAnalysis &shapes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_GROUP_H

// Decides which ops compute data at run time, and which share a kernel.

#ifndef PADDLE_MLIR_LIB_CODEGEN_SCHEDULE_H
#define PADDLE_MLIR_LIB_CODEGEN_SCHEDULE_H

#include "paddle-mlir/Dialect/ShapeAnalysis.h"

namespace mlir::paddle {

/// Ops of one shape, of which only the last has its result stored.
struct Group {
  /// In execution order. All but the anchor are elementwise.
  SmallVector<Operation *> ops;
  /// The op whose kernel applies the others to its accumulators, if any.
  Operation *anchor = nullptr;
};

/// The groups of `block` and its regions, by their last op. An op that is in
/// none matters only for sizes, which the entry function computes, or not at
/// all.
DenseMap<Operation *, Group> schedule(Block &block, ShapeAnalysis &shapes,
                                      bool fuse);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_SCHEDULE_H

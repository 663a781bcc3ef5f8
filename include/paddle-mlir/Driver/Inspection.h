// A copy of a model with all its types inferred, for reading.

#ifndef PADDLE_MLIR_DRIVER_INSPECTION_H
#define PADDLE_MLIR_DRIVER_INSPECTION_H

#include "paddle-mlir/Rewrite/TypedGraph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::paddle {

class Inspection {
public:
  Inspection(OwningOpRef<ModuleOp> copy, func::FuncOp function)
      : module(std::move(copy)), function(function),
        graph(function.getContext(), shapes) {}

  using Tensors =
      llvm::MapVector<std::string, Value, std::map<std::string, unsigned>>;
  /// By name, in the order in which they are computed. Those inside a branch or
  /// a loop are not among them.
  Tensors listTensors();

  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  ShapeAnalysis shapes;
  TypedGraph graph;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_INSPECTION_H

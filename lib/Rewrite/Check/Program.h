// One side of a rewrite at fixed shapes, as a list of primitive ops that the
// host can run without LLVM.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_PROGRAM_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_PROGRAM_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/OnnxOps/Expander.h"
#include "paddle-mlir/Rewrite/Check.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

using Tensors = std::vector<HostTensor>;

/// What a tensor would be without rounding.
struct Truth {
  /// Floats are in f64.
  HostTensor value;
  /// For each element, how far rounding may move it. It is infinite where the
  /// result means nothing, as after an overflow.
  std::vector<double> slack;
};

struct Converters {
  /// It takes a while to load, and so is made at its first use and then kept.
  std::optional<OnnxExpander> nodes;
  LayerBuilder layers;
};

class Program {
public:
  Program(ModuleOp source, ArrayRef<std::vector<int64_t>> inputShapes,
          Converters &converters);

  /// Nothing if an op fails, as on an index that is out of range.
  std::optional<Tensors> run(const Tensors &inputs);
  /// In Truth.cpp.
  std::optional<std::vector<Truth>> runExactly(const Tensors &inputs);

  /// Why it cannot run, or "".
  std::string error;
  /// Whether that is our lack, and no fault of the shapes.
  bool isUnsupported = false;
  /// About how many elementary steps a run takes.
  double work = 0;

  func::FuncOp function;
  ShapeAnalysis shapes;
  /// The ops that the results need, in order, but for the constants.
  SmallVector<Operation *> steps;
  llvm::MapVector<Value, HostTensor> constants;

  ValueRange getResults() {
    return function.front().getTerminator()->getOperands();
  }

private:
  void lower(Operation *op, bool isTyped, Converters &converters);
  void schedule();
  void refuse(const Twine &reason);
  std::optional<DenseMap<Value, HostTensor>> runAll(const Tensors &inputs);

  OwningOpRef<ModuleOp> module;
};

/// What `op`, which is not elementwise, gives if its floats are in f64.
std::optional<HostTensor> evaluateWide(Operation *op,
                                       ArrayRef<HostTensor> operands,
                                       ShapeAnalysis &shapes);
/// For each element of an elementwise op, the one that it reads of `operand`.
std::vector<int64_t> listSources(Operation *op, Value operand);

inline bool holdsFloats(const HostTensor &tensor) {
  return isa<FloatType>(tensor.getType().getElementType());
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_PROGRAM_H

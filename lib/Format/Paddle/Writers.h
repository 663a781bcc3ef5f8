// Prints a function whose ops are all Paddle's, weights or control flow.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_WRITERS_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_WRITERS_H

#include "Parameters.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::paddle {

struct WeightTable {
  /// All that the weights file holds, used or not.
  ParameterTypes types;
  /// For the result of each constant and parameter op.
  DenseMap<Value, std::string> names;
};

/// For an op that passes through: each result that its file stored in the
/// variable of an operand, and that operand, both by position.
SmallVector<std::pair<unsigned, unsigned>>
findInPlaceResults(Operation *opaque);

void writeProgramDesc(func::FuncOp function, const WeightTable &weights,
                      raw_ostream &stream);
void writePir(func::FuncOp function, const WeightTable &weights,
              int64_t version, raw_ostream &stream);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_WRITERS_H

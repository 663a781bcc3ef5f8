// The file reader's importers, for one op outside any program. The dygraph
// front end thus knows every op that a file may hold, with the same meaning.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_OPERATORS_H
#define PADDLE_MLIR_FORMAT_PADDLE_OPERATORS_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// An op as PIR has it.
struct OperatorCall {
  StringRef name;
  ValueRange inputs;
  /// How many tensors each input and each output holds.
  SmallVector<int64_t> inputCounts, outputCounts;
  /// By PIR's names, or else a ProgramDesc's. May be null.
  DictionaryAttr attributes;
};

/// A value for each output tensor, which is null if the importer does not
/// compute it. A failure is `g`'s, but the new ops are not in its `getCreated`.
SmallVector<Value> importOperator(GraphBuilder &g, const OperatorCall &call);

struct OperatorSignature {
  StringRef name, legacyType;
  /// For each input and output in PIR's order, its slot or else its attribute
  /// in a ProgramDesc. Empty if it has neither.
  SmallVector<StringRef> inputs, outputs;
};

std::vector<OperatorSignature> listOperators();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_OPERATORS_H

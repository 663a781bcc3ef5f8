// Sequences and optionals. The paddle dialect has only tensors, so an op that
// makes a sequence is never converted. An op that reads one follows it back to
// the tensors that it was made of, and the makers go when nothing reads them.

#ifndef PADDLE_MLIR_LIB_ONNXOPS_SEQUENCES_H
#define PADDLE_MLIR_LIB_ONNXOPS_SEQUENCES_H

#include "Node.h"

namespace mlir::paddle::from_onnx {

/// Whether the results are sequences or optionals, made of the op's operands.
bool makesSequence(Operation *op);
/// Whether a sequence can be followed back to tensors of known rank.
bool isKnownSequence(Value value);
/// Whether `op` gives tensors from such a sequence, or from an optional.
bool readsKnownSequence(Operation *op);
Exprs convertSequenceReader(Node &n);
/// Null for an empty sequence.
Expr readAnyItem(Node &n, Value sequence);
/// If `op` only passes on or unwraps a sequence or an optional, replaces its
/// uses and returns true.
bool forwardWrapped(Operation *op);

/// A Loop with known sequences among its values, and else tensors.
bool carriesKnownSequences(Operation *op);
/// A loop carries a sequence as the data and the table of a TensorArray. These
/// two nodes, which exist only during conversion, go there and back.
Operation *createToArray(OpBuilder &builder, Location loc, Value sequence,
                         RankedTensorType item);
Value createFromArray(OpBuilder &builder, Location loc, Value data,
                      Value table);

} // namespace mlir::paddle::from_onnx

#endif // PADDLE_MLIR_LIB_ONNXOPS_SEQUENCES_H

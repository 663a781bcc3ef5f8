// The names that users know ops and tensors by.
//
// Three ops stand for others, and carry the name of those in an attribute: an
// `onnx.node`, a `paddle.opaque`, and a `paddle.fused` that defines an op.

#ifndef PADDLE_MLIR_DIALECT_NAMEDOPS_H
#define PADDLE_MLIR_DIALECT_NAMEDOPS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::paddle {

/// Whether `op` stands for an op that no dialect has.
bool isForeign(Operation *op);
/// "paddle.relu", or for a foreign op a name such as "com.microsoft.BiasGelu".
std::string getOpName(Operation *op);
/// The attributes that `op` stores, without notes such as `onnx.outputs`. For a
/// foreign op they are those of the op that it stands for.
SmallVector<NamedAttribute> getOwnAttrs(Operation *op);
/// Whether `name` is a domain, a dot and a type.
bool isQualifiedName(StringRef name);

/// The name that `value` has in its model file, or "". The ops that one node
/// became all have that node's name, and the last of them has its result.
std::string getValueName(Value value);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_NAMEDOPS_H

// Paddle's ops that the dialect lacks, such as `fc`, for patterns to create.
// Each is a defined op called "paddle.fc", whose body is what the importer
// makes of it.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_NATIVEOPS_H
#define PADDLE_MLIR_FORMAT_PADDLE_NATIVEOPS_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

/// Whether `name`, as "paddle.fc", is such an op.
bool isNativeOp(StringRef name);

/// The operands fill the op's input slots in Paddle's order. A null one leaves
/// its slot empty, and a slot that takes a list takes all the rest. The results
/// are the first `count` outputs. Null after failing `b`.
Operation *buildNativeOp(GraphBuilder &b, StringRef name,
                         ArrayRef<Value> operands, DictionaryAttr attributes,
                         unsigned count);

/// Has a ProgramDesc hold these ops as they are, where else it gets their
/// bodies.
void keepNativeOps(ModuleOp module);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_NATIVEOPS_H

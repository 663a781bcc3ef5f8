// What onnxruntime can run on a CPU, which is less than ONNX allows.

#ifndef PADDLE_MLIR_DIALECT_ONNX_RUNTIME_H
#define PADDLE_MLIR_DIALECT_ONNX_RUNTIME_H

#include "mlir/IR/Operation.h"

namespace mlir::onnx {

/// The newest opset that onnxruntime loads.
int64_t getNewestRuntimeOpset();

/// Whether onnxruntime runs the op on these element types. An input that is
/// left out has none, and the result is the first.
bool hasRuntimeKernel(StringRef name, int64_t opset, ArrayRef<Type> inputs,
                      Type result);
/// The same for a node of the default domain. True if its types are unknown.
bool hasRuntimeKernel(Operation *node, int64_t opset);

} // namespace mlir::onnx

#endif // PADDLE_MLIR_DIALECT_ONNX_RUNTIME_H

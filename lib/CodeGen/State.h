// The inputs of a model that carry a state from run to run.

#ifndef PADDLE_MLIR_LIB_CODEGEN_STATE_H
#define PADDLE_MLIR_LIB_CODEGEN_STATE_H

#include "paddle-mlir/Runtime/Executable.h"

#include "mlir/IR/Value.h"

namespace mlir::paddle {

/// Once the groups are formed. Nothing unless `input` is a state.
std::optional<runtime::State> findState(Value input);
/// How an input's axes lie in memory. Empty for row-major.
SmallVector<int64_t> getStateOrder(Value input);
/// The state whose memory the group that gives `result` appends to or updates,
/// or null.
Value findUpdatedState(Value result);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_STATE_H

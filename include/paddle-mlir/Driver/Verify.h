// What `--verify-rewrites` runs.

#ifndef PADDLE_MLIR_DRIVER_VERIFY_H
#define PADDLE_MLIR_DRIVER_VERIFY_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Rewrite/Settings.h"
#include "paddle-mlir/Runtime/Executable.h"

namespace mlir::paddle {

/// Compares both sides on seeded inputs: as `interpretRewrite` does, or else
/// compiled on the plain route.
Verdict verifyRewrite(const RewriteSample &sample);

/// The largest finite magnitude in `tensor`, apart from those that are far
/// above all the rest, as a mask is.
double getOrdinaryScale(const HostTensor &tensor);

/// An output of compiled code as a tensor.
HostTensor toHostTensor(const runtime::Output &output, Type elementType);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_VERIFY_H

// The data of a model's weights, which its MLIR context holds as resources.

#ifndef PADDLE_MLIR_LIB_DRIVER_WEIGHTS_H
#define PADDLE_MLIR_LIB_DRIVER_WEIGHTS_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Error.h"

namespace mlir::paddle {

/// A context never frees a resource. This frees those that were made during its
/// life, for a step that works on a copy of the module and then drops the copy.
class TemporaryWeights {
public:
  explicit TemporaryWeights(MLIRContext *context);
  ~TemporaryWeights();
  /// Lets them live on after all.
  void keep() { context = nullptr; }

private:
  MLIRContext *context;
  DenseSet<const void *> earlier;
};

/// An error if a file that weights are mapped from has been written to. Reading
/// them would give other values, or fault where the file has become shorter.
llvm::Error checkWeightFiles(MLIRContext *context);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DRIVER_WEIGHTS_H

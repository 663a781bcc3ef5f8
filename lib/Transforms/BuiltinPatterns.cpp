// The only file that an edit to a pattern recompiles.

#include "BuiltinPatterns.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

using namespace mlir;
using namespace mlir::paddle;

ArrayRef<BuiltinPatterns> paddle::getBuiltinPatterns() {
  static const BuiltinPatterns all[] = {
      {
          "fuse-gelu",
          "Fuse spelled-out GELU",
#include "Patterns/FuseGelu.inc"
      },
      {
          "fuse-conv-batch-norm",
          "Fold batch norm into the weights of a convolution",
#include "Patterns/FuseConvBatchNorm.inc"
      },
  };
  return all;
}

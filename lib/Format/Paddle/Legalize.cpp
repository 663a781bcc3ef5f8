#include "paddle-mlir/Format/Paddle/Legalize.h"
#include "Kernels.h"
#include "Legalize.h"

using namespace mlir;
using namespace mlir::paddle;

Value paddle::legalizeForPaddle(Operation *op, GraphBuilder &b) {
  // A formula in a 16-bit float would round after each step, so casts go first.
  bool isReal = isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
  if (Value wide = isReal ? castToKernelType(op, b) : Value())
    return wide;
  for (auto legalize :
       {legalizeMathOp, legalizeIndexOp, legalizeWindowOp, castToKernelType})
    if (Value other = legalize(op, b); other || b.hasFailed())
      return other;
  return {};
}

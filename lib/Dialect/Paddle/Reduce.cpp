#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult inferReduce(Value x, ArrayRef<int64_t> axes, bool keepdim,
                                 Inference &in) {
  Shape input = in.getShape(x), result;
  if (failed(in.getAxes(axes, input.size())))
    return failure();
  for (auto [size, reduced] : llvm::zip_equal(input, markAxes(x, axes)))
    if (!reduced || keepdim)
      result.push_back(reduced ? 1 : size);
  return in.setResult(result, x);
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Reduce.cpp.inc"

void PaddleDialect::addReduceOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Reduce.cpp.inc"
      >();
}

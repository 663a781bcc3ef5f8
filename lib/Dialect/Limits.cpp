#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

using namespace mlir;
using namespace mlir::paddle;

std::string paddle::findShapeExcess(ArrayRef<int64_t> shape, Type elementType) {
  if (shape.size() > maxRank)
    return llvm::formatv("rank {0}, and the limit is {1}", shape.size(),
                         maxRank);
  auto known = llvm::filter_to_vector(shape, ShapedType::isStatic);
  if (llvm::any_of(known, [](int64_t size) { return size < 0; }))
    return "shape " + describeShape(shape) + ", and no size can be negative";
  if (getByteSize(known, elementType.isIntOrFloat()
                             ? elementType
                             : IntegerType::get(elementType.getContext(), 64)))
    return "";
  return llvm::formatv(
      "shape {0}, which is too large: the limit is {1} TiB for one tensor",
      describeShape(shape), maxTensorBytes >> 40);
}

std::string paddle::describeTooManyOps() {
  return llvm::formatv("the model has more than {0:N} ops, which is the limit",
                       maxOps);
}

std::string paddle::describeDeepRegions() {
  return llvm::formatv("branches and loops nest too deeply: the limit is {0}",
                       maxRegionDepth);
}

std::string paddle::describeDeepBrackets() {
  return llvm::formatv("the file nests too deeply: the limit is {0} brackets",
                       maxBracketDepth);
}

static LogicalResult checkTypes(ValueRange values) {
  for (Value value : values)
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      if (std::string excess =
              findShapeExcess(type.getShape(), type.getElementType());
          !excess.empty())
        return emitError(value.getLoc(), "the tensor has " + excess);
  return success();
}

static LogicalResult checkOp(Operation *op, int depth, int64_t &count) {
  // Neither the module and its function nor their terminators count.
  if (depth > maxRegionDepth + 2)
    return emitError(op->getParentOp()->getLoc(), describeDeepRegions());
  if (depth >= 2 && !op->hasTrait<OpTrait::IsTerminator>() && ++count > maxOps)
    return emitError(op->getLoc(), describeTooManyOps());
  if (failed(checkTypes(op->getResults())))
    return failure();
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      if (failed(checkTypes(block.getArguments())))
        return failure();
      for (Operation &nested : block)
        if (failed(checkOp(&nested, depth + 1, count)))
          return failure();
    }
  }
  return success();
}

LogicalResult paddle::checkLimits(Operation *root) {
  int64_t count = 0;
  return checkOp(root, 0, count);
}

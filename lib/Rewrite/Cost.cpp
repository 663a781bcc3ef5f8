// Estimates what a rewrite saves, in multiply-adds, for no processor in
// particular, since the model may be bound for a file. An op costs its
// multiply-adds, a pass over its operands and its result, and the start of a
// kernel. Views and ops on constants are free, and so is an elementwise op that
// can be computed in the kernel of an operand.
//
// The users of the replaced values count too. Merging the two products of
// `silu(x g) * (x u)` saves a pass over `x`, but `silu` then reads a slice, and
// needs a kernel of its own.

#include "Cost.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr double costPerElement = 4, costPerKernel = 4096;

namespace {
struct Estimator {
  explicit Estimator(ShapeAnalysis &shapes) : shapes(shapes) {}
  double count(Value value) const {
    return isa<RankedTensorType>(value.getType())
               ? Dim::product(shapes.getShape(value)).estimate()
               : 0;
  }
  double countMultiplyAdds(Operation *op) const;
  bool joinsKernelOf(Operation *op, Value operand) const;
  double estimate(Operation *op) const;

  ShapeAnalysis &shapes;
  /// The values that ops are taken to read in place of their operands.
  DenseMap<Value, Value> substitutes;
  DenseSet<Value> folded;
};
} // namespace

double Estimator::countMultiplyAdds(Operation *op) const {
  double results = count(op->getResult(0));
  if (isa<MatmulOp, LinearOp>(op)) {
    Shape left = shapes.getShape(op->getOperand(0));
    bool isTransposed = isa<MatmulOp>(op) && cast<MatmulOp>(op).getTransposeX();
    return results *
           left.end()[isTransposed && left.size() > 1 ? -2 : -1].estimate();
  }
  if (!isa<Conv2dOp, Conv3dOp, Conv2dTransposeOp, Conv3dTransposeOp>(op))
    return 0;
  Value filter = op->getOperand(1);
  return (isa<Conv2dOp, Conv3dOp>(op) ? results : count(op->getOperand(0))) *
         count(filter) / std::max(shapes.getShape(filter)[0].estimate(), 1.0);
}

bool Estimator::joinsKernelOf(Operation *op, Value operand) const {
  Value read = substitutes.lookup_or(operand, operand);
  Operation *source = read.getDefiningOp();
  return source && isa<ShapeOpInterface>(source) &&
         !isa<ViewOpInterface>(source) && !folded.contains(read) &&
         llvm::all_of(operand.getUsers(),
                      [&](Operation *user) { return user == op; }) &&
         count(operand) == count(op->getResult(0));
}

double Estimator::estimate(Operation *op) const {
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      isa<ViewOpInterface, ShapeOp>(op) || folded.contains(op->getResult(0)) ||
      (isa<ElementwiseOpInterface>(op) &&
       llvm::any_of(op->getOperands(),
                    [&](Value operand) { return joinsKernelOf(op, operand); })))
    return 0;
  double elements = 0;
  for (Value value : llvm::concat<Value>(ValueRange(getDataOperands(op)),
                                         ValueRange(op->getResults())))
    elements += count(value);
  return countMultiplyAdds(op) + elements * costPerElement + costPerKernel;
}

void paddle::checkCheaper(const Replacement &replacement,
                          GraphBuilder &builder) {
  Estimator old(builder.getShapes()), fresh(builder.getShapes());
  llvm::SetVector<Operation *> dying, users;
  for (auto [before, after] :
       llvm::zip_equal(replacement.before, replacement.after)) {
    fresh.substitutes[before] = after;
    dying.insert(before.getDefiningOp());
    users.insert_range(before.getUsers());
  }
  auto isDying = [&](Operation *op) { return dying.contains(op); };
  for (size_t i = 0; i < dying.size(); ++i)
    for (Value operand : dying[i]->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && llvm::all_of(source->getUsers(), isDying) &&
          !llvm::is_contained(replacement.after, operand))
        dying.insert(source);
  users.remove_if(isDying);

  double saved = 0;
  for (Operation *op : builder.getCreated()) {
    if (llvm::all_of(getDataOperands(op), [&](Value operand) {
          return HostTensor::get(operand) || fresh.folded.contains(operand);
        }))
      fresh.folded.insert_range(op->getResults());
    saved -= fresh.estimate(op);
  }
  for (Operation *op : dying)
    saved += old.estimate(op);
  for (Operation *op : users)
    saved += old.estimate(op) - fresh.estimate(op);
  if (saved <= 0)
    builder.fail("the replacement is estimated to be no faster");
}

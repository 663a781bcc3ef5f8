// The shapes of the values that enter and leave an op with a body.

#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

/// Requires the static sizes of `op`'s results of `values`.
static void requireResultTypes(Operation *op, ValueRange values,
                               Inference &in) {
  for (auto [value, type] : llvm::zip_equal(values, op->getResultTypes()))
    for (auto [size, expected] :
         llvm::zip_equal(in.getShape(value), cast<ShapedType>(type).getShape()))
      if (ShapedType::isStatic(expected))
        in.requireEqual(size, expected,
                        "gives a size of {0} where its type says {1}");
}

/// Assumes that no size changes in the loop, and withdraws that for each one
/// that the body does not provably keep.
void ShapeAnalysis::enterLoop(Operation *op) {
  auto loop = cast<WhileOp>(op);
  Region &body = loop.getBodyRegion();
  struct Guess {
    unsigned value, axis;
    Dim size;
  };
  SmallVector<Guess> guesses;
  for (auto [i, init] : llvm::enumerate(loop.getInits()))
    for (auto [axis, size] : llvm::enumerate(getShape(init)))
      if (cast<ShapedType>(op->getResult(i).getType()).isDynamicDim(axis))
        guesses.push_back(
            {static_cast<unsigned>(i), static_cast<unsigned>(axis), size});
  auto applyGuesses = [&](ValueRange values) {
    for (const Guess &guess : guesses) {
      getShape(values[guess.value]);
      shapes[values[guess.value]][guess.axis] = guess.size;
    }
  };
  forget(op);
  for (size_t count = 0; !guesses.empty() && count != guesses.size();) {
    count = guesses.size();
    applyGuesses(body.getArguments());
    std::string error;
    // The body may be invalid only for the first iteration's sizes, in a branch
    // that this iteration does not take.
    bool isValid =
        !body.walk<WalkOrder::PreOrder>([&](Operation *nested) -> WalkResult {
               if (failed(add(nested, error)))
                 return WalkResult::interrupt();
               // Adding an inner loop has settled its results.
               return isa<WhileOp>(nested) ? WalkResult::skip()
                                           : WalkResult::advance();
             })
             .wasInterrupted();
    llvm::erase_if(guesses, [&](const Guess &guess) {
      return !isValid ||
             getShape(getYielded(body)[guess.value])[guess.axis] != guess.size;
    });
    forget(body);
  }
  applyGuesses(body.getArguments());
  applyGuesses(op->getResults());
}

void ShapeAnalysis::leaveBranches(Operation *op) {
  for (auto [result, a, b] :
       llvm::zip_equal(op->getResults(), getYielded(op->getRegion(0)),
                       getYielded(op->getRegion(1)))) {
    shapes.erase(result);
    Shape shape = getShape(result);
    for (auto [size, x, y] : llvm::zip_equal(shape, getShape(a), getShape(b)))
      if (x == y && !size.isConstant())
        size = x;
    shapes[result] = shape;
  }
}

/// Makes each value of `to` another name for the one of `from`.
void ShapeAnalysis::passOn(ValueRange from, ValueRange to, Inference &in) {
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    Shape shape = getShape(source);
    for (auto [size, expected] :
         llvm::zip_equal(shape, cast<ShapedType>(target.getType()).getShape()))
      if (ShapedType::isStatic(expected))
        size = in.requireEqual(size, expected,
                               "passes a size of {0} where its type says {1}");
    shapes[target] = shape;
    if (hasElements(source))
      elements.insert_or_assign(target, getElements(source));
  }
}

void ShapeAnalysis::addControlFlow(Operation *op, Inference &in) {
  if (auto group = dyn_cast<FusedOp>(op)) {
    passOn(group.getInputs(), group.getBody()->getArguments(), in);
  } else if (isa<YieldOp>(op) && isa_and_present<FusedOp>(op->getParentOp())) {
    passOn(op->getOperands(), op->getParentOp()->getResults(), in);
  } else if (auto loop = dyn_cast<WhileOp>(op)) {
    enterLoop(op);
    requireResultTypes(op, loop.getInits(), in);
  } else if (Operation *parent = op->getParentOp();
             isa<YieldOp>(op) && parent) {
    requireResultTypes(parent, getYielded(*op->getParentRegion()), in);
    if (isa<IfOp>(parent) && op->getParentRegion()->getRegionNumber() == 1)
      leaveBranches(parent);
  }
}

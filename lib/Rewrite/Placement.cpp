#include "Placement.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

/// Searches both ways from the root, since asking a block for the order of two
/// ops may number all of them anew.
Operation *paddle::findLastMatched(const LoadedPattern &pattern,
                                   const Bindings &bindings, Operation *root) {
  SmallPtrSet<Operation *, 4> sought;
  for (Branch branch : pattern.branches) {
    SmallVector<Value> results;
    appendValues(bindings.lookup(branch.top), results);
    if (!results.empty())
      sought.insert(results.front().getDefiningOp());
  }
  sought.erase(root);
  Operation *last = root;
  for (Operation *up = root, *down = root; !sought.empty() && (up || down);) {
    up = up ? up->getPrevNode() : nullptr;
    down = down ? down->getNextNode() : nullptr;
    sought.erase(up);
    if (sought.erase(down))
      last = down;
  }
  return last;
}

void paddle::findDisplaced(Replacement &replacement, Operation *last,
                           GraphBuilder &builder) {
  SmallPtrSet<Operation *, 4> sought;
  for (Value old : replacement.before) {
    if (old.getParentBlock() != last->getBlock())
      return (void)builder.fail(
          "what is replaced lies outside this branch or loop");
    sought.insert(old.getDefiningOp());
  }
  Operation *first = last;
  for (sought.erase(first); !sought.empty() && first->getPrevNode();
       sought.erase(first))
    first = first->getPrevNode();

  // The old values, and all that is computed from them above the new ops.
  llvm::SmallDenseSet<Value, 8> dependent(replacement.before.begin(),
                                          replacement.before.end());
  auto isDependent = [&](Value value) { return dependent.contains(value); };
  auto depends = [&](Operation *op) {
    return op
        ->walk([&](Operation *nested) -> WalkResult {
          return failure(llvm::any_of(nested->getOperands(), isDependent));
        })
        .wasInterrupted();
  };
  for (Operation *op = first; op != last->getNextNode();
       op = op->getNextNode()) {
    if (!depends(op))
      continue;
    if (isa<OpaqueOp>(op))
      builder.fail("an op that may work in place would have to move");
    dependent.insert_range(op->getResults());
    replacement.displaced.push_back(op);
  }
  // A builder may leave ops that the replacement does not use, such as the body
  // of a defined op, of which that op has a copy.
  for (Operation *op : builder.getCreated())
    if (depends(op))
      dependent.insert_range(op->getResults());
  if (llvm::any_of(replacement.after, isDependent))
    builder.fail(first == last
                     ? "the replacement uses the op that it replaces"
                     : "the replacement needs a tensor that is computed from "
                       "what it replaces, which would be a cycle");
}

#include "Schedule.h"
#include "Kernels/Kernels.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr size_t maxGroupSize = 24;

/// Finds the tensors whose elements a size is read from.
static void collectSources(Dim dim, DenseSet<const DimAtom *> &seen,
                           DenseSet<Value> &sources) {
  for (const Dim::Term &term : dim.getTerms()) {
    for (const DimAtom *atom : term.factors) {
      if (!atom->readsData || !seen.insert(atom).second)
        continue;
      if (atom->kind == DimAtom::Element)
        sources.insert(atom->source);
      for (Dim operand : atom->operands)
        collectSources(operand, seen, sources);
    }
  }
}

static DenseSet<Value> findStored(Block &block, ShapeAnalysis &shapes) {
  DenseSet<Value> stored;
  DenseSet<const DimAtom *> seen;
  block.walk([&](Operation *op) {
    if (!isa<ShapeOpInterface>(op))
      stored.insert_range(op->getOperands());
    else if (!isa<ShapeOp>(op))
      for (Value operand :
           op->getOperands().drop_front(getDataOperands(op).size()))
        for (Dim element : shapes.getElements(operand))
          collectSources(element, seen, stored);
  });
  return stored;
}

static bool isAllF32(Operation *op) {
  return llvm::all_of(
             op->getOperandTypes(),
             [](Type type) { return getElementTypeOrSelf(type).isF32(); }) &&
         getElementTypeOrSelf(op->getResult(0)).isF32();
}

static bool canJoin(Operation *op, const Group &group, ShapeAnalysis &shapes) {
  Operation *root = group.ops.front();
  if (!isa<ElementwiseOpInterface>(root) ||
      op->getBlock() != root->getBlock() || group.ops.size() >= maxGroupSize ||
      shapes.getShape(op->getResult(0)) != shapes.getShape(root->getResult(0)))
    return false;
  if (isa<ElementwiseOpInterface>(op))
    return !group.anchor || isAllF32(op);
  return !group.anchor && takesEpilogue(op, shapes) &&
         llvm::all_of(group.ops, isAllF32);
}

DenseMap<Operation *, Group>
paddle::schedule(Block &block, ShapeAnalysis &shapes, bool fuse) {
  // For each value that is read, the last op of the one group that reads it, or
  // null if it must be stored.
  DenseMap<Value, Operation *> readers;
  for (Value value : findStored(block, shapes))
    readers[value] = nullptr;

  DenseMap<Operation *, Group> groups;
  SmallVector<Operation *> ops;
  block.walk([&](ShapeOpInterface op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    auto reader = readers.find(op->getResult(0));
    if (reader == readers.end())
      continue;
    Operation *root =
        fuse && reader->second && canJoin(op, groups[reader->second], shapes)
            ? reader->second
            : op;
    Group &group = groups[root];
    group.ops.push_back(op);
    bool isElementwise = isa<ElementwiseOpInterface>(op);
    if (!isElementwise)
      group.anchor = op;
    for (Value operand : getDataOperands(op)) {
      Operation *&other = readers.try_emplace(operand, root).first->second;
      if (other != root || !isElementwise)
        other = nullptr;
    }
  }
  for (Group &group : llvm::make_second_range(groups))
    std::ranges::reverse(group.ops);
  return groups;
}

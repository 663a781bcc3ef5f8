// Applies a pattern set until it settles.

#include "Matcher.h"
#include "Rewriter.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;

/// How often one op may be rewritten in turn without the graph shrinking.
constexpr unsigned maxGenerations = 64;
/// How many ops are searched for a term's landmarks.
constexpr size_t maxNeighbourhood = 48;

namespace {
class Engine {
public:
  Engine(ArrayRef<std::unique_ptr<LoadedPattern>> patterns,
         func::FuncOp function)
      : patterns(patterns), function(function) {}
  LogicalResult run();

private:
  const LoadedPattern *rewrite(Operation *root);
  bool tryReplacing(const LoadedPattern &pattern, const Bindings &bindings,
                    Operation *root);
  void fold(ArrayRef<Operation *> ops);
  size_t eraseUnused(ArrayRef<Operation *> candidates);
  void enqueue(Operation *op);

  ArrayRef<std::unique_ptr<LoadedPattern>> patterns;
  func::FuncOp function;
  ShapeAnalysis shapes;
  /// Last in, first out. An erased op's entry is dropped from `queued` only.
  std::vector<Operation *> worklist;
  DenseSet<Operation *> queued;
  DenseMap<Operation *, unsigned> generations;
  bool loops = false;
};
} // namespace

void Engine::enqueue(Operation *op) {
  if (queued.insert(op).second)
    worklist.push_back(op);
}

/// Erases the candidates that nothing uses, and then what only they used.
size_t Engine::eraseUnused(ArrayRef<Operation *> candidates) {
  llvm::SmallSetVector<Operation *, 16> pending(candidates.begin(),
                                                candidates.end());
  size_t erased = 0;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!op->use_empty() || op->getNumRegions() > 0 || !isPure(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        pending.insert(source);
    shapes.forget(op);
    queued.erase(op);
    generations.erase(op);
    erased += !op->hasTrait<OpTrait::ConstantLike>();
    op->erase();
  }
  return erased;
}

/// Replaces those of `ops` that have constant operands with their results.
void Engine::fold(ArrayRef<Operation *> ops) {
  SmallVector<Operation *> folded;
  for (Operation *op : ops) {
    if (std::optional<HostTensor> value = evaluate(op, shapes)) {
      OpBuilder builder(op);
      op->getResult(0).replaceAllUsesWith(
          GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
      folded.push_back(op);
    }
  }
  eraseUnused(folded);
}

bool Engine::tryReplacing(const LoadedPattern &pattern,
                          const Bindings &bindings, Operation *root) {
  OpBuilder insertion(root);
  GraphBuilder builder(insertion, shapes, root->getLoc());
  SmallVector<Value> replacements =
      buildReplacement(pattern, bindings, root, builder);
  bool usesRoot = llvm::any_of(builder.getCreated(), [&](Operation *op) {
    return llvm::is_contained(root->getUsers(), op);
  });
  if (builder.hasFailed() || usesRoot ||
      llvm::equal(replacements, root->getResults())) {
    builder.rollBack();
    return false;
  }
  for (Operation *user : root->getUsers())
    enqueue(user);
  root->replaceAllUsesWith(replacements);

  SmallVector<Operation *> created(builder.getCreated());
  size_t added = llvm::count_if(created, [](Operation *op) {
    return !op->hasTrait<OpTrait::ConstantLike>();
  });
  for (Operation *op : created)
    enqueue(op);
  unsigned generation = generations.lookup(root);
  created.push_back(root);
  generation += eraseUnused(created) <= added;
  loops = generation > maxGenerations;
  llvm::erase_if(created, [&](Operation *op) { return !queued.contains(op); });
  for (Operation *op : created)
    generations[op] = generation;
  fold(created);
  return true;
}

/// The names of the ops in and around the arithmetic that ends in `root`.
static SmallVector<StringRef> findNeighbours(Operation *root) {
  llvm::SmallSetVector<Operation *, 16> found;
  found.insert(root);
  for (size_t i = 0; i < found.size() && i < maxNeighbourhood; ++i)
    if (isArithmetic(found[i]))
      for (Value operand : found[i]->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getNumOperands() > 0)
          found.insert(source);
  return llvm::map_to_vector(
      found, [](Operation *op) { return op->getName().getStringRef(); });
}

const LoadedPattern *Engine::rewrite(Operation *root) {
  if (root->use_empty())
    return nullptr;
  SmallVector<StringRef> neighbours = findNeighbours(root);
  for (const auto &pattern : patterns) {
    if (!llvm::all_of(pattern->landmarks, [&](StringRef name) {
          return llvm::is_contained(neighbours, name);
        }))
      continue;
    if (Matcher(*pattern, shapes).match(root, [&](const Bindings &bindings) {
          return tryReplacing(*pattern, bindings, root);
        }))
      return pattern.get();
  }
  return nullptr;
}

LogicalResult Engine::run() {
  if (failed(shapes.addAll(function)))
    return failure();
  // Users come before their operands, so that the largest match wins. A rewrite
  // may also enable a distant one, which the next sweep finds.
  for (bool changed = true; std::exchange(changed, false);) {
    function.getBody().walk([&](Operation *op) { enqueue(op); });
    while (!worklist.empty()) {
      Operation *op = worklist.back();
      worklist.pop_back();
      if (!queued.erase(op))
        continue;
      Location loc = op->getLoc();
      const LoadedPattern *applied = rewrite(op);
      changed |= applied != nullptr;
      if (applied && loops)
        return emitError(loc) << "the patterns never settle: " << applied->name
                              << " keeps rewriting this op";
    }
  }
  updateSignature(function);
  return success();
}

LogicalResult PatternSet::apply(ModuleOp module) const {
  for (auto function : module.getOps<func::FuncOp>())
    if (failed(Engine(patterns, function).run()))
      return failure();
  return success();
}

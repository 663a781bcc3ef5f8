// Applies a pattern set until it settles.

#include "Explain.h"
#include "Matcher.h"
#include "Rewriter.h"
#include "Sample.h"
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
/// What all functions of a module share.
struct Run {
  SmallVector<const LoadedPattern *> patterns;
  const EngineSettings &settings;
  PassState pass;
  llvm::SmallDenseMap<const LoadedPattern *, int64_t> hits{0};
  std::array<int64_t, 3> verdicts = {};
};

class Engine {
public:
  Engine(Run &shared, func::FuncOp function)
      : shared(shared), function(function) {}
  LogicalResult run();

private:
  const LoadedPattern *rewrite(Operation *root);
  bool tryReplacing(const LoadedPattern &pattern, const Bindings &bindings,
                    Operation *root);
  void fold(ArrayRef<Operation *> ops);
  size_t eraseUnused(ArrayRef<Operation *> candidates);
  void enqueue(Operation *op);

  Run &shared;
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
  DictionaryAttr attributes =
      pattern.isInPlace ? root->getAttrDictionary() : nullptr;
  SmallVector<Value> replacements =
      buildReplacement(pattern, bindings, root, builder);
  if (builder.hasFailed() || pattern.isInPlace) {
    builder.rollBack();
    return pattern.isInPlace && attributes != root->getAttrDictionary();
  }
  if (shared.settings.verify)
    ++shared.verdicts[checkRewrite(pattern, bindings, root, replacements,
                                   shapes, shared.settings)];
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
static SmallVector<OperationName> findNeighbours(Operation *root) {
  llvm::SmallSetVector<Operation *, 16> found;
  found.insert(root);
  for (size_t i = 0; i < found.size() && i < maxNeighbourhood; ++i)
    if (isArithmetic(found[i]))
      for (Value operand : found[i]->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getNumOperands() > 0)
          found.insert(source);
  return llvm::map_to_vector(found,
                             [](Operation *op) { return op->getName(); });
}

const LoadedPattern *Engine::rewrite(Operation *root) {
  SmallVector<OperationName> neighbours = findNeighbours(root);
  for (const LoadedPattern *pattern : shared.patterns) {
    if (pattern->rootName.value_or(root->getName()) != root->getName() ||
        (root->use_empty() && !pattern->isInPlace) ||
        !llvm::all_of(pattern->landmarks, [&](OperationName name) {
          return llvm::is_contained(neighbours, name);
        }))
      continue;
    if (Matcher(*pattern, shapes, shared.pass)
            .match(root, [&](const Bindings &bindings) {
              return tryReplacing(*pattern, bindings, root);
            })) {
      ++shared.hits[pattern];
      return pattern;
    }
  }
  return nullptr;
}

LogicalResult Engine::run() {
  if (failed(shapes.addAll(function)))
    return failure();
  // Users come before their operands, so that the largest match wins. A rewrite
  // may also enable a distant one, which the next sweep finds.
  PassState &pass = shared.pass;
  for (pass.isFirstSweep = pass.needsSweep = true;
       std::exchange(pass.needsSweep, false); pass.isFirstSweep = false) {
    function.getBody().walk([&](Operation *op) { enqueue(op); });
    while (!worklist.empty()) {
      Operation *op = worklist.back();
      worklist.pop_back();
      if (!queued.erase(op))
        continue;
      Location loc = op->getLoc();
      const LoadedPattern *applied = rewrite(op);
      pass.needsSweep |= applied != nullptr;
      if (shared.verdicts[Verdict::Different] > 0)
        return failure();
      if (applied && loops)
        return emitError(loc)
               << "the patterns never settle: " << applied->describe()
               << " keeps rewriting this op";
    }
  }
  updateSignature(function);
  if (shared.settings.explainMisses)
    explainMisses(shared.patterns, function.getBody(), shapes);
  return success();
}

static void report(const Run &run, Location loc) {
  for (const LoadedPattern *pattern : run.patterns) {
    int64_t hits = run.hits.lookup(pattern);
    if ((run.settings.countHits || run.settings.explainMisses) &&
        (hits > 0 || !pattern->isBuiltin))
      emitRemark(loc) << pattern->name << ": " << hits
                      << (hits == 1 ? " hit" : " hits");
  }
  if (run.settings.verify)
    emitRemark(loc) << "rewrites verified: " << run.verdicts[Verdict::Same]
                    << ", unchecked: " << run.verdicts[Verdict::Unchecked];
}

LogicalResult PatternSet::apply(ModuleOp module,
                                ArrayRef<std::string> keptAttrs) const {
  EngineSettings &settings =
      *module.getContext()->getOrLoadDialect<TermDialect>()->settings;
  Run run{{}, settings, {keptAttrs}};
  for (const auto &pattern : patterns) {
    settings.loaded.insert(pattern->name);
    if (!llvm::is_contained(settings.disabled, pattern->name))
      run.patterns.push_back(pattern.get());
  }
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (failed(Engine(run, function).run()))
      return failure();
  report(run, module.getLoc());
  return success();
}

std::optional<SmallVector<Value>>
PatternSet::build(Operation *root, GraphBuilder &builder) const {
  std::optional<SmallVector<Value>> values;
  PassState pass;
  for (const auto &pattern : patterns)
    if (pattern->rootName == root->getName() &&
        Matcher(*pattern, builder.getShapes(), pass)
            .match(root, [&](const Bindings &bindings) {
              values = buildValues(*pattern, bindings, root, builder);
              return true;
            }))
      break;
  return values;
}

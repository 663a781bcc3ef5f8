// Applies a pattern set up to a fixed point.
//
// A sweep puts every op of a function on a worklist and pops the last first, so
// that users are tried before their operands and the largest match wins. A
// rewrite pushes its new ops and the users of its root. It may also enable a
// distant match, so sweeps repeat until one changes nothing.
//
// Patterns may undo each other or grow the graph for ever. To catch that, each
// op has a generation, which is 0 for the ops of the input. New ops inherit
// their root's, plus 1 unless the rewrite made the graph smaller. So a chain of
// fusions may have any length, but `neg(x) -> neg(assign(x))` makes a `neg` of
// generation 1, then one of generation 2, and is stopped at `maxGenerations`.

#include "Explain.h"
#include "Matcher.h"
#include "Rewriter.h"
#include "Sample.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "mlir/IR/Action.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;

/// How often in a row an op may be rewritten without the graph shrinking.
constexpr unsigned maxGenerations = 64;
/// How many ops are searched for a term's landmarks.
constexpr size_t maxNeighbourhood = 48;

namespace {
/// One rewrite, as `--log-actions-to` and `--mlir-debug-counter` see it.
class RewriteAction : public tracing::ActionImpl<RewriteAction> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RewriteAction)
  static constexpr StringLiteral tag = "paddle-rewrite";

  RewriteAction(ArrayRef<IRUnit> root, const LoadedPattern &pattern)
      : ActionImpl(root), pattern(pattern) {}
  void print(raw_ostream &stream) const override {
    stream << "`" << tag << "` pattern: " << pattern.describe();
  }

private:
  const LoadedPattern &pattern;
};

/// What came of offering a match to its pattern's rewrite.
enum class Outcome : uint8_t {
  Applied,
  /// The rewrite does not apply to this match, but may to another.
  Cancelled,
  /// An action handler turned the rewrite down.
  Skipped
};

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
  LogicalResult sweep();
  const LoadedPattern *rewrite(Operation *root);
  Outcome tryEditing(const LoadedPattern &pattern, const Bindings &bindings,
                     Operation *root);
  Outcome tryReplacing(const LoadedPattern &pattern, const Bindings &bindings,
                       Operation *root);
  void replace(Operation *root, ArrayRef<Value> replacements,
               ArrayRef<Operation *> created);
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
  bool diverges = false;
  /// The roots of skipped rewrites. The next sweep would offer them again, and
  /// a debug counter could then never leave one out.
  DenseSet<Operation *> skipped;
};
} // namespace

/// Runs `rewrite` as an action. Returns false if a handler skipped it.
static bool runAction(const LoadedPattern &pattern, Operation *root,
                      function_ref<void()> rewrite) {
  bool hasRun = false;
  root->getContext()->executeAction<RewriteAction>(
      [&] {
        rewrite();
        hasRun = true;
      },
      {root}, pattern);
  return hasRun;
}

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>();
}

/// A group's body is settled. A pattern that forms groups would match it again.
void Engine::enqueue(Operation *op) {
  if (!op->getParentOfType<FusedOp>() && queued.insert(op).second)
    worklist.push_back(op);
}

/// Erases the candidates that nothing uses, and then what only they used.
/// Returns how many ops that was, constants aside.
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
    skipped.erase(op);
    if (!isConstant(op))
      ++erased;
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

/// Unlike `Operation::setAttrs`, this also clears inherent attributes.
static void resetAttrs(Operation *op, DictionaryAttr attributes) {
  for (NamedAttribute old : op->getAttrDictionary())
    op->removeAttr(old.getName());
  op->setAttrs(attributes);
}

/// For a pattern that changes its root's attributes. Only running it shows
/// whether it changes any, so the edit is undone and redone inside the action.
Outcome Engine::tryEditing(const LoadedPattern &pattern,
                           const Bindings &bindings, Operation *root) {
  OpBuilder insertion(root);
  GraphBuilder builder(insertion, shapes, root->getLoc());
  DictionaryAttr before = root->getAttrDictionary();
  buildReplacement(pattern, bindings, root, builder);
  builder.rollBack();
  DictionaryAttr after = root->getAttrDictionary();
  if (after == before)
    return Outcome::Cancelled;
  resetAttrs(root, before);
  return runAction(pattern, root, [&] { resetAttrs(root, after); })
             ? Outcome::Applied
             : Outcome::Skipped;
}

/// The replacement is built before the action starts, so that a handler sees
/// only the rewrites that pass their checks.
Outcome Engine::tryReplacing(const LoadedPattern &pattern,
                             const Bindings &bindings, Operation *root) {
  OpBuilder insertion(root);
  GraphBuilder builder(insertion, shapes, root->getLoc());
  SmallVector<Value> replacements =
      buildReplacement(pattern, bindings, root, builder);
  if (builder.hasFailed()) {
    builder.rollBack();
    return Outcome::Cancelled;
  }
  if (runAction(pattern, root, [&] {
        if (shared.settings.verify)
          ++shared.verdicts[checkRewrite(pattern, bindings, root, replacements,
                                         shapes, shared.settings)];
        replace(root, replacements, builder.getCreated());
      }))
    return Outcome::Applied;
  builder.rollBack();
  return Outcome::Skipped;
}

void Engine::replace(Operation *root, ArrayRef<Value> replacements,
                     ArrayRef<Operation *> created) {
  for (Operation *user : root->getUsers())
    enqueue(user);
  for (Operation *op : created)
    enqueue(op);
  root->replaceAllUsesWith(replacements);

  // A builder may leave ops that the replacement does not use. They count as
  // added and as erased, and so cancel out.
  unsigned generation = generations.lookup(root);
  size_t added = created.size() - llvm::count_if(created, isConstant);
  SmallVector<Operation *> candidates(created);
  candidates.push_back(root);
  size_t erased = eraseUnused(candidates);
  if (erased <= added)
    ++generation;
  diverges = generation > maxGenerations;

  // Erasing an op took it out of `queued`.
  SmallVector<Operation *> survivors = llvm::filter_to_vector(
      created, [&](Operation *op) { return queued.contains(op); });
  for (Operation *op : survivors)
    generations[op] = generation;
  fold(survivors);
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

/// A quick test that rules out most patterns before the matcher's search.
static bool mayMatch(const LoadedPattern &pattern, Operation *root,
                     ArrayRef<OperationName> neighbours) {
  if (pattern.rootName && *pattern.rootName != root->getName())
    return false;
  if (root->use_empty() && !pattern.isInPlace)
    return false;
  return llvm::all_of(pattern.landmarks, [&](OperationName name) {
    return llvm::is_contained(neighbours, name);
  });
}

/// Applies the first pattern that can rewrite `root`, and returns it, or null.
const LoadedPattern *Engine::rewrite(Operation *root) {
  SmallVector<OperationName> neighbours = findNeighbours(root);
  for (const LoadedPattern *pattern : shared.patterns) {
    if (!mayMatch(*pattern, root, neighbours))
      continue;
    Outcome outcome = Outcome::Cancelled;
    Matcher(*pattern, shapes, shared.pass)
        .match(root, [&](const Bindings &bindings) {
          outcome = pattern->isInPlace ? tryEditing(*pattern, bindings, root)
                                       : tryReplacing(*pattern, bindings, root);
          return outcome != Outcome::Cancelled;
        });
    if (outcome == Outcome::Skipped) {
      skipped.insert(root);
      return nullptr;
    }
    if (outcome == Outcome::Applied) {
      ++shared.hits[pattern];
      if (shared.settings.onHit)
        shared.settings.onHit(pattern->name);
      return pattern;
    }
  }
  return nullptr;
}

LogicalResult Engine::sweep() {
  function.getBody().walk([&](Operation *op) { enqueue(op); });
  while (!worklist.empty()) {
    Operation *op = worklist.back();
    worklist.pop_back();
    if (!queued.erase(op) || skipped.contains(op))
      continue;
    Location loc = op->getLoc();
    const LoadedPattern *applied = rewrite(op);
    if (!applied)
      continue;
    if (shared.verdicts[Verdict::Different] > 0)
      return failure();
    if (diverges)
      return emitError(loc)
             << "the patterns reach no fixed point: " << applied->describe()
             << " keeps rewriting this op";
    shared.pass.sweeps.requestAnother();
  }
  return success();
}

LogicalResult Engine::run() {
  if (failed(shapes.addAll(function)))
    return failure();
  shared.pass.sweeps = {};
  while (shared.pass.sweeps.startNext())
    if (failed(sweep()))
      return failure();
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
  EngineSettings &settings = EngineSettings::get(module.getContext());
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
  for (const auto &pattern : patterns) {
    auto accept = [&](const Bindings &bindings) {
      runAction(*pattern, root, [&] {
        values = buildValues(*pattern, bindings, root, builder);
      });
      return true;
    };
    if (pattern->rootName != root->getName() ||
        !Matcher(*pattern, builder.getShapes(), pass).match(root, accept))
      continue;
    const EngineSettings &settings = EngineSettings::get(root->getContext());
    if (values && !builder.hasFailed() && settings.onHit)
      settings.onHit(pattern->name);
    break;
  }
  return values;
}

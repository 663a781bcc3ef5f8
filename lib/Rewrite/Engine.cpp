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
#include "Placement.h"
#include "Sample.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "mlir/IR/Action.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;

/// How often in a row an op may be rewritten without the graph shrinking.
constexpr double maxGenerations = 64;
/// What a rewrite of several roots counts for. Merging a hundred siblings two
/// at a time takes as many rewrites, and each may add ops.
constexpr double generationsPerMerge = 1.0 / 16;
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
  PatternReport &report;
  const bool &isCancelled;
  /// Whether users' patterns are among them, for which nodes get their types.
  bool hasUsers = false;
};

class Engine {
public:
  Engine(Run &shared, func::FuncOp function)
      : shared(shared), function(function),
        graph(function.getContext(), shapes) {}
  LogicalResult run();

private:
  bool hasCandidate();
  LogicalResult sweep();
  const LoadedPattern *rewrite(Operation *root);
  Outcome tryEditing(const LoadedPattern &pattern, const Bindings &bindings,
                     Operation *root);
  Outcome tryReplacing(const LoadedPattern &pattern, const Bindings &bindings,
                       Operation *root);
  void replace(const Replacement &replacement, GraphBuilder &builder);
  void fold(ArrayRef<Operation *> ops);
  size_t eraseUnused(ArrayRef<Operation *> candidates,
                     ArrayRef<Operation *> replaced = {});
  void enqueue(Operation *op);

  Run &shared;
  func::FuncOp function;
  ShapeAnalysis shapes;
  TypedGraph graph;
  /// Last in, first out. An erased op's entry is dropped from `queued` only.
  std::vector<Operation *> worklist;
  DenseSet<Operation *> queued;
  DenseMap<Operation *, double> generations;
  bool diverges = false, hasChanged = false;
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
size_t Engine::eraseUnused(ArrayRef<Operation *> candidates,
                           ArrayRef<Operation *> replaced) {
  // An ONNX node has no effect beside its results, whatever it is.
  auto mayGo = [&](Operation *op) {
    if (isa<onnx::NodeOp, FusedOp>(op) || llvm::is_contained(replaced, op))
      return true;
    return op->getNumRegions() == 0 && isPure(op);
  };
  llvm::SmallSetVector<Operation *, 16> pending(candidates.begin(),
                                                candidates.end());
  size_t erased = 0;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!op->use_empty() || !mayGo(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        pending.insert(source);
    shapes.forget(op);
    op->walk([&](Operation *gone) {
      queued.erase(gone);
      generations.erase(gone);
      skipped.erase(gone);
    });
    if (!isConstant(op))
      ++erased;
    op->erase();
  }
  return erased;
}

/// Runtimes look for a quantization around weights, so that stays.
static bool isNodeOnConstants(Operation *op) {
  return op->getNumOperands() > 0 && op->getNumRegions() == 0 &&
         canExpandOnnx(op) && !onnx::getOpType(op).contains("uantizeLinear") &&
         llvm::all_of(op->getOperands(), [](Value input) {
           return !onnx::isGiven(input) || HostTensor::get(input);
         });
}

/// Replaces those of `ops` that have constant operands with their results.
void Engine::fold(ArrayRef<Operation *> ops) {
  SmallVector<Operation *> folded;
  auto foldOp = [&](Operation *op) {
    if (dequantizesWeights(op))
      return;
    // A broadcast of a weight is free where it is used, so it stays.
    std::optional<HostTensor> value =
        evaluate(op, shapes,
                 isa<ViewOpInterface>(op) ? freeElements : maxFoldedElements);
    if (!value)
      return;
    OpBuilder builder(op);
    op->getResult(0).replaceAllUsesWith(
        GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
    folded.push_back(op);
  };
  for (Operation *op : ops) {
    if (!isNodeOnConstants(op)) {
      foldOp(op);
      continue;
    }
    OpBuilder builder(op);
    GraphBuilder b(builder, shapes, op->getLoc());
    SmallVector<Value> values = graph.getExpander().expand(op, b);
    if (b.hasFailed() || llvm::is_contained(values, Value())) {
      b.rollBack();
      continue;
    }
    op->replaceAllUsesWith(values);
    folded.push_back(op);
    llvm::for_each(b.getCreated(), foldOp);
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
  buildValues(pattern, bindings, root, graph, builder);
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
  insertion.setInsertionPointAfter(findLastMatched(pattern, bindings, root));
  GraphBuilder builder(insertion, shapes, root->getLoc());
  Replacement replacement =
      buildReplacement(pattern, bindings, root, graph, builder);
  if (builder.hasFailed()) {
    builder.rollBack();
    return Outcome::Cancelled;
  }
  if (runAction(pattern, root, [&] {
        if (shared.settings.verify)
          ++shared.report.verdicts[checkRewrite(
              pattern, bindings, root, replacement, builder.getCreated(),
              shapes, shared.settings)];
        for (Value old : replacement.before)
          if (!pattern.isBuiltin)
            shared.report.rewritten.insert(old.getLoc());
        replace(replacement, builder);
      }))
    return Outcome::Applied;
  builder.rollBack();
  return Outcome::Skipped;
}

/// Gives each new value the name of the one that it replaces. The new ops all
/// have the root's to begin with.
static void passOnNames(const Replacement &replacement,
                        ArrayRef<Operation *> created) {
  for (auto [before, after] :
       llvm::zip_equal(replacement.before, replacement.after)) {
    Operation *op = after.getDefiningOp();
    if (!llvm::is_contained(created, op))
      continue;
    Builder b(op);
    std::string name = getValueName(before);
    if (op->getNumResults() == 1) {
      auto loc = dyn_cast<NameLoc>(before.getLoc());
      op->setLoc(loc && !name.empty()
                     ? NameLoc::get(b.getStringAttr(name), loc.getChildLoc())
                     : before.getLoc());
    } else if (!name.empty()) {
      // An unused result without a name would be left out of a file.
      auto names = llvm::map_to_vector(
          op->getResults(), [&](OpResult result) -> Attribute {
            if (result == after)
              return b.getStringAttr(name);
            return b.getStringAttr(
                op->hasAttr(onnx::outputsAttrName)
                    ? getValueName(result)
                    : name + "/" + std::to_string(result.getResultNumber()));
          });
      op->setDiscardableAttr(onnx::outputsAttrName, b.getArrayAttr(names));
    }
  }
}

void Engine::replace(const Replacement &replacement, GraphBuilder &builder) {
  ArrayRef<Operation *> created = builder.getCreated();
  passOnNames(replacement, created);
  for (Operation *op : replacement.displaced)
    op->moveBefore(builder.getBuilder().getInsertionBlock(),
                   builder.getBuilder().getInsertionPoint());
  SmallVector<Operation *> replaced;
  double generation = 0;
  for (auto [before, after] :
       llvm::zip_equal(replacement.before, replacement.after)) {
    for (Operation *user : before.getUsers())
      enqueue(user);
    replaced.push_back(before.getDefiningOp());
    generation = std::max(generation, generations.lookup(replaced.back()));
    Value(before).replaceAllUsesWith(after);
  }
  for (Operation *op : created)
    enqueue(op);
  bool merges = !llvm::all_equal(replaced);

  // A builder may leave ops that the replacement does not use. They count as
  // added and as erased, and so cancel out.
  size_t added = created.size() - llvm::count_if(created, isConstant);
  SmallVector<Operation *> candidates(created);
  candidates.append(replaced);
  if (eraseUnused(candidates, replaced) <= added)
    generation += merges ? generationsPerMerge : 1;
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
    // A fusion would undo a user's pattern that takes an op apart.
    if (!mayMatch(*pattern, root, neighbours) ||
        (pattern->isBuiltin &&
         shared.report.rewritten.contains(root->getLoc())))
      continue;
    Outcome outcome = Outcome::Cancelled;
    Matcher(*pattern, graph, shared.pass)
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
      StringRef name = shared.pass.matchName.empty() ? StringRef(pattern->name)
                                                     : shared.pass.matchName;
      ++shared.report.getHits(name, pattern->isBuiltin).count;
      hasChanged = true;
      if (shared.settings.onHit)
        shared.settings.onHit(name);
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
    if (shared.isCancelled)
      return failure();
    if (!applied)
      continue;
    if (shared.report.verdicts[Verdict::Different] > 0)
      return failure();
    if (diverges)
      return emitError(loc)
             << "the patterns reach no fixed point: " << applied->describe()
             << " keeps rewriting this op";
    shared.pass.sweeps.requestAnother();
  }
  return success();
}

/// Whether any op has the name of a pattern's root, which spares inference.
bool Engine::hasCandidate() {
  DenseSet<OperationName> names;
  function.getBody().walk([&](Operation *op) { names.insert(op->getName()); });
  return llvm::any_of(shared.patterns, [&](const LoadedPattern *pattern) {
    return !pattern->rootName || names.contains(*pattern->rootName);
  });
}

LogicalResult Engine::run() {
  if (shared.hasUsers && !shared.settings.explainMisses && !hasCandidate())
    return success();
  if (failed(shared.hasUsers ? graph.addAll(function)
                             : shapes.addAll(function)))
    return failure();
  shared.pass.sweeps = {};
  while (shared.pass.sweeps.startNext()) {
    // A node that hid the types of those after it may be gone.
    if (shared.hasUsers && !shared.pass.sweeps.isFirst())
      graph.retryNodes(function);
    if (failed(sweep()))
      return failure();
  }
  // Beside users' patterns, the built-in ones are explained when they run
  // alone.
  if (shared.settings.explainMisses)
    explainMisses(llvm::filter_to_vector(shared.patterns,
                                         [&](const LoadedPattern *pattern) {
                                           return pattern->isBuiltin !=
                                                  shared.hasUsers;
                                         }),
                  function, graph, shared.report);
  if (!hasChanged)
    graph.restoreTypes();
  updateSignature(function);
  return failure(shared.isCancelled);
}

LogicalResult PatternSet::apply(ModuleOp module, PatternReport &report,
                                const PatternSet *fusions,
                                ArrayRef<std::string> keptAttrs) const {
  EngineSettings &settings = EngineSettings::get(module.getContext());
  Run run{{}, settings, {keptAttrs}, report, isCancelled};
  for (const PatternSet *set : {this, fusions}) {
    if (!set)
      continue;
    for (const auto &pattern : set->patterns) {
      settings.loaded.insert(pattern->name);
      settings.loaded.insert_range(pattern->otherNames);
      if (llvm::is_contained(settings.disabled, pattern->name))
        continue;
      run.patterns.push_back(pattern.get());
      run.hasUsers |= !pattern->isBuiltin;
      if (pattern->otherNames.empty())
        report.getHits(pattern->name, pattern->isBuiltin);
    }
  }
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (failed(Engine(run, function).run()))
      return failure();
  return success();
}

LogicalResult PatternSet::apply(ModuleOp module,
                                ArrayRef<std::string> keptAttrs) const {
  PatternReport report;
  if (failed(apply(module, report, nullptr, keptAttrs)))
    return failure();
  report.emit(module.getLoc(), EngineSettings::get(module.getContext()));
  return success();
}

void PatternSet::find(Operation *root, TypedGraph &graph) const {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (!op->getParentOfType<FusedOp>())
      ops.push_back(op);
  });
  PassState pass;
  for (Operation *op : ops)
    for (const auto &pattern : patterns)
      if (mayMatch(*pattern, op, findNeighbours(op)))
        Matcher(*pattern, graph, pass).match(op, [](const Bindings &) {
          return true;
        });
}

std::optional<SmallVector<Value>>
PatternSet::build(Operation *root, GraphBuilder &builder) const {
  std::optional<SmallVector<Value>> values;
  PassState pass;
  TypedGraph graph(root->getContext(), builder.getShapes());
  for (const auto &pattern : patterns) {
    auto accept = [&](const Bindings &bindings) {
      runAction(*pattern, root, [&] {
        values = buildValues(*pattern, bindings, root, graph, builder).after;
      });
      return true;
    };
    if (pattern->rootName != root->getName() ||
        !Matcher(*pattern, graph, pass).match(root, accept))
      continue;
    const EngineSettings &settings = EngineSettings::get(root->getContext());
    if (values && !builder.hasFailed() && settings.onHit)
      settings.onHit(pattern->name);
    break;
  }
  return values;
}

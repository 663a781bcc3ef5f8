// Near misses are found by matching again, and letting the matcher go on past
// each difference at a price. A miss's distance is the sum of those prices:
//
//   0.1 to 0.2  a constant that is off by less than 10%
//   0.3         the ops match, but the replacement is refused
//   0.5         a constraint fails
//   1           another constant, attribute, value or number of operands, or
//               an extra op in between
//   2           another op
//
// A miss is reported if its distance is within the pattern's reach. For a
// user's pattern with no hit and no such miss, the reach grows until some place
// is found, and whole parts of the pattern may then go unmatched.

#include "Explain.h"
#include "Matcher.h"
#include "Placement.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using Kind = PatternReport::Miss::Kind;

/// The reach of the largest patterns: one wrong op, and a constant that is
/// slightly off. It also bounds the search, which branches at each difference.
constexpr double maxReach = 2.2;
/// What each op after its first adds to the reach of a built-in pattern. These
/// are tried on every model, so small ones stay quiet: it takes 3 ops to report
/// a failed constraint, 5 for a wrong attribute, and 8 for a wrong op.
constexpr double builtinReachPerOp = 0.3;
/// What each op adds to the reach of a user's pattern, whose author wants to
/// hear more: it takes 1 op to report a wrong attribute, and 3 for a wrong op.
constexpr double userReachPerOp = 0.5;

namespace {
struct Miss {
  const LoadedPattern *pattern;
  Operation *root;
  double distance;
  std::string text;
  /// The ops that the pattern's ops were matched with.
  SmallVector<Operation *> ops;
};
} // namespace

/// A larger pattern may be further off and still be recognizable.
static double getReach(const LoadedPattern &pattern) {
  double reach = pattern.isBuiltin ? (pattern.size - 1) * builtinReachPerOp
                                   : (pattern.size + 1) * userReachPerOp;
  return std::min(maxReach, reach);
}

static std::optional<Miss> findNearest(const LoadedPattern &pattern,
                                       Operation *root, TypedGraph &graph,
                                       double reach, bool isLenient) {
  std::optional<Miss> nearest;
  PassState pass;
  Matcher matcher(pattern, graph, pass);
  matcher.reach = reach;
  matcher.isLenient = isLenient;
  matcher.match(root, [&](const Bindings &bindings) {
    SmallVector<Fault> faults = matcher.faults;
    if (faults.empty()) {
      OpBuilder insertion(root);
      insertion.setInsertionPointAfter(
          findLastMatched(pattern, bindings, root));
      GraphBuilder builder(insertion, graph.getShapes(), root->getLoc());
      buildReplacement(pattern, bindings, root, graph, builder);
      faults.push_back(
          {"the ops match, but " + builder.getError(), builtinReachPerOp});
      builder.rollBack();
    }
    double distance = llvm::sum_of(llvm::map_range(
        faults, [](const Fault &fault) { return fault.distance; }));
    if (distance > reach || (nearest && nearest->distance <= distance))
      return false;
    nearest = {
        &pattern,
        root,
        distance,
        llvm::join(llvm::map_range(
                       faults, [](const Fault &fault) { return fault.text; }),
                   "; "),
        {}};
    for (const auto &[variable, binding] : bindings)
      if (Operation *const *op = std::get_if<Operation *>(&binding))
        nearest->ops.push_back(*op);
    nearest->ops.push_back(root);
    return false;
  });
  return nearest;
}

/// The nearest miss at any of `roots` that is closer than `limit`. The search
/// branches at each difference, so it starts with a short reach.
static std::optional<Miss> findClosest(const LoadedPattern &pattern,
                                       ArrayRef<Operation *> roots,
                                       TypedGraph &graph, double limit) {
  std::optional<Miss> closest;
  double reach = 1;
  while (!closest && reach < 1.5 * limit + 1) {
    for (Operation *root : roots)
      if (std::optional<Miss> miss = findNearest(
              pattern, root, graph,
              closest ? closest->distance - 0.01 : std::min(reach, limit),
              true))
        closest = miss;
    reach *= 1.5;
  }
  return closest;
}

/// Why a pattern cannot even begin to match, at `op` or else anywhere.
static std::string describeMissingRoot(const LoadedPattern &pattern,
                                       Operation *function, Operation *op) {
  pdl::OperationOp root = pattern.root;
  std::string wanted = isTerm(root)
                           ? "arithmetic on floats of this form"
                           : root.getOpName().value_or("such op").str();
  if (op)
    return "the op here is " + getOpName(op) + ", and no " + wanted;
  auto module = function->getParentOfType<ModuleOp>();
  bool isUnconverted = !pattern.seesOnnx() && holdsOpsOf(module, "onnx") &&
                       !holdsOpsOf(module, "paddle");
  return "the graph holds no " + wanted +
         (isUnconverted
              ? ", but only onnx ops: run --convert-onnx-to-paddle first"
              : "");
}

namespace {
struct Explainer {
  void add(Kind kind, const Miss &miss) const {
    report.misses.push_back({kind, miss.pattern->name, miss.pattern->describe(),
                             miss.root->getLoc(), miss.distance, miss.text});
  }
  void explainNear(ArrayRef<const LoadedPattern *> patterns) const;
  void explainClosest(const LoadedPattern &pattern) const;
  void explainAt(const LoadedPattern &pattern, Operation *op) const;

  Operation *function;
  TypedGraph &graph;
  PatternReport &report;
  SmallVector<Operation *> roots = {};
};
} // namespace

void Explainer::explainNear(ArrayRef<const LoadedPattern *> patterns) const {
  std::multimap<double, Miss> misses;
  for (Operation *root : roots)
    for (const LoadedPattern *pattern : patterns)
      if (std::optional<Miss> miss =
              findNearest(*pattern, root, graph, getReach(*pattern), false))
        misses.emplace(miss->distance, *miss);

  // One place in the graph gets one remark, though it is near several patterns
  // and near each at several roots.
  DenseSet<Operation *> explained;
  for (const Miss &miss : llvm::make_second_range(misses)) {
    if (llvm::any_of(miss.ops,
                     [&](Operation *op) { return explained.contains(op); }))
      continue;
    explained.insert_range(miss.ops);
    add(Kind::Near, miss);
  }
}

void Explainer::explainClosest(const LoadedPattern &pattern) const {
  if (report.getHits(pattern.name, false).count > 0 ||
      llvm::any_of(report.misses, [&](const PatternReport::Miss &miss) {
        return miss.name == pattern.name && miss.kind == Kind::Near;
      }))
    return;
  // A place where no op at all fits tells nothing.
  pdl::OperationOp root = pattern.root;
  auto fitting = llvm::filter_to_vector(roots, [&](Operation *op) {
    return isTerm(root) || hasExpectedName(root, op);
  });
  std::optional<Miss> closest =
      fitting.empty()
          ? findClosest(pattern, roots, graph, pattern.size + 0.5)
          : findClosest(pattern, fitting, graph, 4.0 * pattern.size + 4);
  // Of two forms of the model that both lack the root, the converted one
  // counts.
  double nowhere =
      holdsOpsOf(function->getParentOfType<ModuleOp>(), "paddle") ? 1e6 : 2e6;
  add(Kind::Closest,
      closest.value_or(Miss{&pattern,
                            function->getParentOp(),
                            nowhere,
                            describeMissingRoot(pattern, function, nullptr),
                            {}}));
}

void Explainer::explainAt(const LoadedPattern &pattern, Operation *op) const {
  add(Kind::Asked,
      findClosest(pattern, op, graph, 4.0 * pattern.size + 4)
          .value_or(Miss{&pattern,
                         op,
                         HUGE_VAL,
                         describeMissingRoot(pattern, function, op),
                         {}}));
}

void paddle::explainMisses(ArrayRef<const LoadedPattern *> all,
                           Operation *function, TypedGraph &graph,
                           PatternReport &report) {
  Explainer explainer = {function, graph, report};
  function->walk([&](Operation *op) {
    if (!op->use_empty() && !op->getParentOfType<FusedOp>())
      explainer.roots.push_back(op);
  });
  auto patterns = llvm::filter_to_vector(
      all, [](const LoadedPattern *pattern) { return !pattern->isInPlace; });
  StringRef asked = EngineSettings::get(function->getContext()).explainAt;
  Operation *named = nullptr;
  for (Operation *op : explainer.roots)
    for (Value result : op->getResults())
      if (!asked.empty() && getValueName(result) == asked)
        named = op;
  if (asked.empty())
    explainer.explainNear(patterns);
  for (const LoadedPattern *pattern : patterns) {
    if (named && !pattern->isBuiltin)
      explainer.explainAt(*pattern, named);
    else if (asked.empty() && !pattern->isBuiltin)
      explainer.explainClosest(*pattern);
  }
}

// Near misses are found by matching again, and letting the matcher go on past
// each difference at a price. A miss's distance is the sum of those prices:
//
//   0.1 to 0.2  a constant that is off by less than 10%
//   0.3         the ops match, but the replacement is refused
//   0.5         a constraint fails
//   1           another constant, attribute, value or number of operands
//   2           another op
//
// A miss is reported if its distance is within the pattern's reach.

#include "Explain.h"
#include "Matcher.h"
#include "Natives.h"
#include "Rewriter.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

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
                                       Operation *root, ShapeAnalysis &shapes) {
  std::optional<Miss> nearest;
  PassState pass;
  Matcher matcher(pattern, shapes, pass);
  matcher.reach = getReach(pattern);
  matcher.match(root, [&](const Bindings &bindings) {
    SmallVector<Fault> faults = matcher.faults;
    if (faults.empty()) {
      OpBuilder insertion(root);
      GraphBuilder builder(insertion, shapes, root->getLoc());
      buildReplacement(pattern, bindings, root, builder);
      faults.push_back(
          {"the ops match, but " + builder.getError(), builtinReachPerOp});
      builder.rollBack();
    }
    double distance = llvm::sum_of(llvm::map_range(
        faults, [](const Fault &fault) { return fault.distance; }));
    if (distance > getReach(pattern) ||
        (nearest && nearest->distance <= distance))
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
    return false;
  });
  return nearest;
}

void paddle::explainMisses(ArrayRef<const LoadedPattern *> patterns,
                           Region &body, ShapeAnalysis &shapes) {
  SmallVector<Operation *> roots;
  body.walk([&](Operation *op) { roots.push_back(op); });
  std::multimap<double, Miss> misses;
  for (Operation *root : roots)
    for (const LoadedPattern *pattern : patterns)
      if (std::optional<Miss> miss = root->use_empty() || pattern->isInPlace
                                         ? std::nullopt
                                         : findNearest(*pattern, root, shapes))
        misses.emplace(miss->distance, *miss);

  // One place in the graph gets one remark, though it is near several patterns
  // and near each at several roots.
  DenseSet<Operation *> explained;
  for (const Miss &miss : llvm::make_second_range(misses)) {
    if (llvm::any_of(miss.ops,
                     [&](Operation *op) { return explained.contains(op); }))
      continue;
    explained.insert_range(miss.ops);
    emitRemark(miss.root->getLoc())
        << miss.pattern->describe() << " missed: " << miss.text;
  }
}

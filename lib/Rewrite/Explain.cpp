#include "Explain.h"
#include "Library.h"
#include "Matcher.h"
#include "Rewriter.h"
#include "paddle-mlir/Dialect/Model.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

/// No miss is near that has more than this, however large its pattern.
constexpr double maxDistance = 2.2;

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

/// A larger pattern may be further off and still be recognizable. An author
/// wants to hear more about their own patterns than about the built-in ones.
static double getReach(const LoadedPattern &pattern) {
  return std::min(maxDistance, pattern.isBuiltin ? (pattern.size - 1) * 0.3
                                                 : (pattern.size + 1) * 0.5);
}

static std::optional<Miss> findNearest(const LoadedPattern &pattern,
                                       Operation *root, ShapeAnalysis &shapes) {
  std::optional<Miss> nearest;
  PassState settled;
  Matcher matcher(pattern, shapes, settled);
  matcher.reach = getReach(pattern);
  matcher.match(root, [&](const Bindings &bindings) {
    SmallVector<Fault> faults = matcher.faults;
    if (faults.empty()) {
      OpBuilder insertion(root);
      GraphBuilder builder(insertion, shapes, root->getLoc());
      buildReplacement(pattern, bindings, root, builder);
      faults.push_back(
          {"the ops match, but " + builder.getError(), NativeCall::close});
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

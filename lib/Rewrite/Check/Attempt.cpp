#include "Attempt.h"
#include "../Matcher.h"
#include "../Placement.h"
#include "../Sample.h"
#include "Generator.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::paddle;

/// Between 0 and 1: how nearly the two lists of a comparison are equal.
static double rateArguments(const NativeCall &call) {
  SmallVector<ArrayAttr> lists;
  for (const Binding &argument : call.arguments)
    if (const auto *attribute = std::get_if<Attribute>(&argument))
      if (auto list = dyn_cast_if_present<ArrayAttr>(*attribute))
        lists.push_back(list);
  if (lists.size() != 2 || lists[0].size() != lists[1].size())
    return 0;
  double equal = 1;
  for (auto [a, b] : llvm::zip_equal(lists[0], lists[1])) {
    std::optional<double> x = getNumber(a), y = getNumber(b);
    if (isSameAttribute(a, b))
      equal += 1;
    else if (x && y && std::isfinite(*x - *y))
      equal += 1 / (2 + std::abs(*x - *y));
  }
  return equal / static_cast<double>(lists[0].size() + 2);
}

Attempter::Attempter(const LoadedPattern &original, TypedGraph &graph,
                     Random &random)
    : pattern(original), graph(graph), hints(original), random(random) {
  // These say when a rewrite pays. It must be right even where it does not.
  for (auto &[call, native] : pattern.natives)
    if (llvm::is_contained(
            {"AfterOthers", "OnlyIfCheaper", "FeedsTranspose",
             "FollowsIntegerProduct"},
            call->getAttrOfType<StringAttr>("name").getValue())) {
      auto constraint = dyn_cast<pdl::ApplyNativeConstraintOp>(call);
      native.call = [holds = !constraint || !constraint.getIsNegated()](
                        NativeCall &) { return holds; };
    }
  for (auto [position, constraint] : llvm::enumerate(pattern.constraints)) {
    Native &native = pattern.natives[constraint];
    native.call = [this, inner = native.call, position = position,
                   op = constraint](NativeCall &call) mutable {
      Fault fault = {};
      call.fault = &fault;
      bool holds = inner(call), passes = holds != op.getIsNegated();
      call.fault = nullptr;
      double score = static_cast<double>(position + 1) +
                     (passes ? 1 : rateArguments(call));
      if (!passes && score >= reached)
        failure = op.getName().split(':').first.str() +
                  (holds ? " holds" : " fails: " + fault.text);
      reached = std::max(reached, score);
      return holds;
    };
  }
}

void Attempter::rewrite(const Bindings &bindings, Operation *root,
                        const Generator &generator, Attempt &result) {
  OpBuilder insertion(root);
  insertion.setInsertionPointAfter(findLastMatched(pattern, bindings, root));
  GraphBuilder b(insertion, graph.getShapes(), root->getLoc());
  Replacement replacement;
  if (pattern.isInPlace) {
    // The edited root is the replacement for a copy of itself. A layer shows
    // what it does only in its call.
    Operation *copy = insertion.clone(*root), *edited = root;
    (void)b.adopt(copy);
    if (isa<dygraph::ConstructorOpInterface>(root)) {
      edited = *root->user_begin();
      IRMapping mapping;
      mapping.map(root->getResults(), copy->getResults());
      copy = insertion.clone(*edited, mapping);
      (void)b.adopt(copy);
    }
    buildValues(pattern, bindings, root, graph, b);
    replacement = {copy->getResults(), edited->getResults()};
  } else {
    replacement = buildReplacement(pattern, bindings, root, graph, b);
  }
  reached =
      std::max(reached, static_cast<double>(pattern.constraints.size() + 2) +
                            (b.hasFailed() ? 0 : 1) -
                            1 / static_cast<double>(b.getCreated().size() + 2));
  failure = b.getError();
  if (!b.hasFailed())
    result.sample =
        cutSample(pattern, bindings, root, replacement, b.getCreated(),
                  graph.getShapes(), generator.staticShapes);
  result.isRefused = b.hasFailed();
  b.rollBack();
}

Attempt Attempter::attempt(const Recipe &recipe, double boldness) {
  std::destroy_at(&graph.getShapes());
  std::construct_at(&graph.getShapes());
  Choices choices(recipe, boldness, random);
  Generator generator(pattern, hints, choices, graph);
  Operation *root = generator.run();
  Attempt result = {std::move(choices.made), 1 - 1 / (generator.progress + 1.0),
                    "no valid graph with its ops was found"};
  if (!root)
    return result;
  result.hasNonFiniteWeights = generator.hasNonFiniteWeights;
  reached = 0;
  failure = "the graphs that were made do not match";
  PassState pass;
  Matcher(pattern, graph, pass).match(root, [&](const Bindings &bindings) {
    rewrite(bindings, root, generator, result);
    return result.sample.has_value();
  });
  result.score = 1 + reached;
  result.obstacle = failure;
  return result;
}

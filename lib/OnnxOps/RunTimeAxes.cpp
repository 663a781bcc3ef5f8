// Axes are attributes in the paddle dialect. A node that takes them at run time
// is built once for each value that they can have, under branches.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

constexpr size_t maxChoices = 64;
constexpr int64_t maxRank = 8;

namespace {
struct Choice {
  /// The number that stands for the axes.
  int64_t key;
  Ints axes;
};
} // namespace

/// Every list of `count` different axes, by rising key. If the order matters,
/// the axes are the key's digits, and otherwise its bits.
static SmallVector<Choice> listChoices(int64_t rank, int64_t count,
                                       bool isOrdered) {
  SmallVector<Choice> choices = {{0, {}}};
  for (int64_t i = 0; i < count; ++i) {
    SmallVector<Choice> longer;
    for (const auto &[key, axes] : choices) {
      for (int64_t axis = isOrdered || i == 0 ? 0 : axes.back() + 1;
           axis < rank; ++axis) {
        if (llvm::is_contained(axes, axis))
          continue;
        longer.push_back(
            {isOrdered ? key * rank + axis : key + (1 << axis), axes});
        longer.back().axes.push_back(axis);
      }
    }
    choices = std::move(longer);
  }
  std::ranges::sort(choices, {}, &Choice::key);
  return choices;
}

/// -1 if an axis is out of range.
static Expr buildKey(const Expr &given, int64_t rank, int64_t count,
                     bool isOrdered) {
  Expr axes = where(given < 0, given + toExpr(rank), given),
       key = axes.at(0, 0);
  for (int64_t i = 1; isOrdered && i < count; ++i)
    key = key * toExpr(rank) + axes.at(0, i);
  if (!isOrdered)
    key = axes.like(1).apply<BitwiseLeftShiftOp>({axes}).sum(0);
  return where(((0 <= axes) & (axes < toExpr(rank))).reduce<AllOp>(0), key, -1);
}

Exprs from_onnx::buildForEachAxes(Node &n,
                                  function_ref<Exprs(Node &)> adapter) {
  StringRef name = onnx::getOpType(n.op);
  unsigned input = n.openAxes.value_or(0);
  auto type = cast<ShapedType>(n.op->getOperand(input).getType());
  if (!type.hasStaticShape() || type.getNumElements() > maxRank)
    return {};
  bool isOrdered = name == "Slice" || name == "Pad";
  int64_t count = type.getNumElements(),
          rank = n[0].rank() + (name == "Unsqueeze" ? count : 0);
  SmallVector<Choice> choices;
  if (rank <= maxRank)
    choices = listChoices(rank, count, isOrdered);
  if (choices.size() > maxChoices)
    return {};
  auto buildFor = [&](const Choice &choice, GraphBuilder &b) {
    Node fixed(n.op, b, n.opset, n.inlineGraph);
    fixed.openAxes = input;
    fixed.assumedAxes = choice.axes;
    return llvm::to_vector_of<Value>(adapter(fixed));
  };
  // Such as a Squeeze of an axis that is too long.
  llvm::erase_if(choices, [&](const Choice &choice) {
    GraphBuilder trial(n.b.getBuilder(), n.b.getShapes(), n.b.getLoc());
    buildFor(choice, trial);
    bool isInvalid = trial.hasFailed();
    trial.rollBack();
    return isInvalid;
  });
  if (choices.empty())
    return {};

  n.b.rollBack();
  n.isExpansion = true;
  Expr key = buildKey(n[input].toI64().flatten(), rank, count, isOrdered),
       keys(n.b, n.b.integers(
                     llvm::map_to_vector(choices, std::mem_fn(&Choice::key))));
  key = key.apply<CheckOp>(
      {equal(keys, key).reduce<AnyOp>(0)},
      {{"message", StringRef("the axes do not fit the input")}});
  auto choose = [&](auto &self, ArrayRef<Choice> among) -> SmallVector<Value> {
    if (among.size() == 1)
      return buildFor(among.front(), n.b);
    size_t half = among.size() / 2;
    return buildIf(
        n.b, key < toExpr(among[half].key),
        [&] { return self(self, among.take_front(half)); },
        [&] { return self(self, among.drop_front(half)); });
  };
  Exprs results = llvm::map_to_vector<4>(
      choose(choose, choices), [&](Value value) { return Expr(n.b, value); });
  // With one choice, nothing else reads the checked key.
  if (choices.size() == 1 && !results.empty())
    results[0] = results[0].apply<CheckOp>(
        {0 <= key}, {{"message", StringRef("an earlier check failed")}});
  return results;
}

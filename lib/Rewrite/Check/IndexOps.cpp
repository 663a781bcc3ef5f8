// Operands and attributes for the ops that take indices. One function serves an
// op of the paddle dialect and its ONNX twin.

#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;

static Wish wishIndices(Draft &d, Sizes shape) {
  return {std::move(shape), IntegerType::get(d.wish.type.getContext(), 64)};
}

static void draftGather(Draft &d) {
  d.takes(2, 2);
  Sizes to = fitRank(d, d.wish.shape, 1), from = to, index = to;
  int64_t axis = d.offer("axis", pickAxis(d, to.size()), 0);
  if (d.type == "gather" || d.type == "Gather") {
    size_t at = resolve(axis, to.size()),
           rank = std::min<size_t>(d.g.oneOf("index rank", {1, 2, 0}),
                                   to.size() - at);
    index = Sizes(ArrayRef(to).slice(at, rank));
    from.erase(from.begin() + at, from.begin() + at + rank);
    from.insert(from.begin() + at, 1 + d.g.pickSize("rows"));
  }
  d.operand(0, d.wish.as(from));
  d.operand(1, wishIndices(d, index));
}

static void draftScatter(Draft &d) {
  d.takes(3, 3);
  Wish x = d.operand(0, d.wish.as(fitRank(d, d.wish.shape, 1)));
  if (x.shape.empty())
    return;
  Sizes part = x.shape;
  part[resolve(d.offer("axis", pickAxis(d, part.size()), 0), part.size())] =
      d.g.pickSize("updates");
  d.operand(2, x.exactly(d.operand(1, wishIndices(d, part)).shape));
}

/// The last axis of the index lists a position on the leading axes.
static void draftByPositions(Draft &d) {
  bool scatters = d.type.starts_with_insensitive("scatter");
  d.takes(2 + scatters, 2 + scatters);
  Wish x = d.operand(0, d.wish.as(fitRank(d, d.wish.shape, 1)));
  auto rank = static_cast<int64_t>(x.shape.size());
  int64_t batch = std::clamp<int64_t>(
      d.offer("batch_dims", rank > 1 && d.g.pick("batch", 3) == 2, 0), 0, rank);
  int64_t depth = std::min<int64_t>(1 + d.g.pick("depth", 2), rank - batch);
  Sizes index(ArrayRef(x.shape).take_front(batch));
  index.append({d.g.pickSize("positions"), depth});
  d.operand(1, wishIndices(d, index));
  index.pop_back();
  index.append(x.shape.begin() + batch + depth, x.shape.end());
  d.operand(2, x.exactly(index));
}

static void draftOneHot(Draft &d) {
  d.takes(3, 3);
  Sizes shape = fitRank(d, d.wish.shape, 1);
  Wish depth = wishIndices(d, {});
  depth.elements = Sizes{shape.pop_back_val()};
  size_t rank = d.operand(0, wishIndices(d, shape)).shape.size();
  d.operand(1, depth);
  d.operand(2, d.wish.exactly({2}));
  d.offer("axis", pickAxis(d, rank + 1), -1);
}

static void draftSetValue(Draft &d) {
  d.takes(4, 4);
  Wish x = d.operand(0, d.wish.as(fitRank(d, d.wish.shape, 1)));
  Sizes axes = d.set("axes", Sizes{pickAxis(d, x.shape.size())}),
        part = x.shape, starts, ends;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    if (part.empty())
      return;
    int64_t &size = part[resolve(axis, part.size())];
    starts.push_back(d.g.pick("start", size, i));
    size = 1 + d.g.pick("count", size - starts.back(), i);
    ends.push_back(starts.back() + size);
  }
  d.operand(1, x.as(d.g.pickBroadcast(part, 1)));
  d.list(2, starts);
  d.list(3, ends);
}

bool paddle::draftIndexOp(Draft &draft) {
  using Recipe = void (*)(Draft &);
  Recipe recipe =
      llvm::StringSwitch<Recipe>(draft.type)
          .Cases({"gather", "Gather", "take_along_axis", "GatherElements"},
                 draftGather)
          .Cases({"put_along_axis", "ScatterElements"}, draftScatter)
          .Cases({"gather_nd", "GatherND", "scatter_nd", "ScatterND"},
                 draftByPositions)
          .Case("OneHot", draftOneHot)
          .Case("set_value", draftSetValue)
          .Default(nullptr);
  if (recipe)
    recipe(draft);
  return recipe != nullptr;
}

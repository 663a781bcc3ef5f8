// Operands and attributes for the ops that move elements. One function serves
// an op of the paddle dialect and its ONNX twin.

#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;

/// Another shape of as many elements.
static Sizes regroup(Draft &d, const Sizes &shape, StringRef about,
                     bool prefersSplit = false) {
  enum Kind : uint8_t { Merge, Seen, Split, AddOne, Swap, Count };
  Sizes other = shape;
  size_t rank = shape.size();
  unsigned kind = (d.g.pick(about, Count) + (prefersSplit ? Split : 0)) % Count,
           at = (d.g.pick(about, rank + 1, 1) + 1) % (rank + 1);
  if (kind == Seen) {
    auto fitting = llvm::filter_to_vector(d.g.seen, [&](const Sizes &one) {
      return one != shape && llvm::product_of(one) == llvm::product_of(shape);
    });
    return fitting.empty() ? shape
                           : fitting[d.g.pick(about, fitting.size(), 2)];
  }
  if (kind == AddOne)
    other.insert(other.begin() + at, 1);
  if (kind == Swap && at + 1 < rank)
    std::swap(other[at], other[at + 1]);
  if (kind == Split && at < rank) {
    int64_t factor = shape[at] % 2 == 0 ? 2 : shape[at] % 3 == 0 ? 3 : 1;
    other[at] /= factor;
    other.insert(other.begin() + at + 1 - d.g.pick(about, 2, 3), factor);
  }
  // The channels are most often split or merged, so that is the plain choice.
  for (size_t axis = rank; kind == Merge && axis-- > 1;)
    if ((d.g.pick(about, 2, 4 + axis) == 1) != (axis == 2)) {
      other[axis - 1] *= other[axis];
      other.erase(other.begin() + axis);
    }
  return other;
}

static void draftReshape(Draft &d) {
  d.takes(2, 2);
  // Either the operand follows from the wish, or the result from the operand.
  bool obeys = d.isFree(0) || d.g.pick("follows operand", 2) == 0;
  Sizes from = d.operand(0, obeys ? d.wish.as(regroup(d, d.wish.shape, "source",
                                                      !d.isFree(0)))
                                  : d.wish)
                   .shape;
  Sizes to = obeys && llvm::product_of(from) == llvm::product_of(d.wish.shape)
                 ? d.wish.shape
                 : regroup(d, from, "target");
  unsigned spelling = d.g.pick("sizes", 4);
  for (auto [axis, size] : llvm::enumerate(to))
    if (axis < from.size() && from[axis] == size &&
        (spelling == 2 || (spelling == 1 && axis == 0)))
      size = 0;
  if (!to.empty() && spelling != 0 && d.g.pick("infers", 2) == 1)
    to[d.g.pick("inferred", to.size())] = -1;
  d.list(1, to);
}

static void draftTranspose(Draft &d) {
  d.takes(1, 1);
  auto pickOrder = [&](size_t rank) {
    auto order = llvm::to_vector(llvm::seq(static_cast<int64_t>(rank)));
    // The plain choice swaps the last two axes.
    for (size_t i = rank; i > 1; --i)
      std::swap(
          order[i - 1],
          order[i - 1 - (d.g.pick("perm", i, rank - i) + (i == rank)) % i]);
    return Sizes(order);
  };
  Sizes order = d.getFixed("perm").value_or(pickOrder(d.wish.shape.size())),
        to = fitRank(d, d.wish.shape, order.size(), order.size()), from = to;
  for (auto [axis, size] : llvm::zip_equal(order, to))
    from[resolve(axis, from.size())] = size;
  size_t rank = d.operand(0, d.wish.as(from)).shape.size();
  order = pickOrder(rank);
  if (!d.isNode && d.g.pick("from the end", 4) == 3)
    for (int64_t &axis : order)
      axis -= static_cast<int64_t>(rank);
  if (!d.isNode || d.g.pick("reverses", 4) < 3)
    d.set("perm", order);
}

/// One axis, or now and then two.
static Sizes pickAxes(Draft &d, size_t rank) {
  Sizes axes = {pickAxis(d, rank)};
  if (rank > 1 && d.g.pick("two axes", 3) == 2)
    axes.insert(axes.begin() + d.g.pick("axis order", 2),
                static_cast<int64_t>((resolve(axes[0], rank) + rank - 1 -
                                      d.g.pick("other axis", rank - 1)) %
                                     rank));
  return axes;
}

/// A node has its axes as its second input, or in old opsets as an attribute.
static Sizes setAxes(Draft &d, const Sizes &axes) {
  if (!d.isNode)
    return d.set("axis", axes);
  if (d.size() < 2 || d.getFixed("axes"))
    return d.set("axes", axes);
  d.omit("axes");
  return d.list(1, axes);
}

static void draftSqueeze(Draft &d) {
  d.takes(d.isNode ? 2 : 1, d.isNode ? 2 : 1);
  Sizes from = d.wish.shape, axes = {pickAxis(d, from.size() + 1)};
  axes = d.isFree(0) ? setAxes(d, axes)
                     : d.getFixed(d.isNode ? "axes" : "axis").value_or(axes);
  for (int64_t axis : axes) {
    from = fitRank(d, from, std::clamp<int64_t>(axis, 0, 6));
    from.insert(from.begin() + resolve(axis, from.size() + 1), 1);
  }
  from = d.operand(0, d.wish.as(from)).shape;
  if (auto *one = llvm::find(from, 1); one != from.end() && !axes.empty() &&
                                       from[resolve(axes[0], from.size())] != 1)
    axes = {one - from.begin()};
  setAxes(d, axes);
}

static void draftUnsqueeze(Draft &d) {
  d.takes(d.isNode ? 2 : 1, d.isNode ? 2 : 1);
  Sizes from = fitRank(d, d.wish.shape, 1);
  auto *one = llvm::find(from, 1);
  Sizes axes = pickAxes(d, from.size());
  if (one != from.end() && d.g.pick("elsewhere", 2) == 0)
    axes = {one - from.begin()};
  axes = setAxes(d, axes);
  if (!axes.empty())
    from.erase(from.begin() + resolve(axes[0], from.size()));
  d.operand(0, d.wish.as(from));
}

static void draftReduce(Draft &d) {
  d.takes(d.isNode ? 2 : 1, d.isNode ? 2 : 1);
  size_t rank =
      d.operand(0, d.wish.as(fitRank(d, d.wish.shape, 1))).shape.size();
  Sizes axes = d.g.pick("all axes", 6) == 5 ? Sizes() : pickAxes(d, rank);
  if (!d.isNode)
    d.offer("axis", axes, {});
  else if (d.size() > 1)
    setAxes(d, axes);
  else
    d.offer("axes", axes, {});
}

static void draftExpand(Draft &d) {
  d.takes(2, 2);
  Sizes to = fitRank(d, d.wish.shape, 1), from = to;
  if (unsigned axis = d.g.pick("repeated", to.size() + 1); axis < to.size())
    from[(to.size() * 2 - 3 + axis + to.size()) % to.size()] = 1;
  if (d.g.pick("adds an axis", 4) == 3)
    from.erase(from.begin());
  from = d.operand(0, d.wish.as(from)).shape;
  to = fitRank(d, to, from.size());
  for (auto [size, own] : llvm::zip(llvm::reverse(to), llvm::reverse(from)))
    size = own == 1 ? size : d.g.pick("keeps with 1", 2) == 1 ? 1 : own;
  d.list(1, to);
}

static void draftSlice(Draft &d) {
  d.takes(3, d.isNode ? 5 : 3);
  Sizes from = fitRank(d, d.wish.shape, 1),
        axes = d.getFixed("axes").value_or(pickAxes(d, from.size()));
  if (d.isNode)
    axes = d.has(3) ? d.list(3, axes) : Sizes{0};
  for (int64_t axis : axes) {
    from = fitRank(d, from, std::clamp<int64_t>(axis + 1, 0, 6));
    from[resolve(axis, from.size())] *= 2;
  }
  from = d.operand(0, d.wish.as(from)).shape;
  Sizes starts, ends, steps;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t size = from.empty() ? 1 : from[resolve(axis, from.size())],
            half = size / 2;
    using Range = std::array<int64_t, 3>;
    Range range = d.g.oneOf<Range>("range",
                                   {{0, half, 1},
                                    {half, size, 1},
                                    {0, size, 2},
                                    {1, size, 2},
                                    {0, size, 1},
                                    {1, size, 1},
                                    {0, size - 1, 1},
                                    {0, 1, 1},
                                    {1, half + 1, 1},
                                    {half - 1, size - 1, 1},
                                    {size - 2, size - 1, 1},
                                    {0, size, 3},
                                    {size - 1, -size - 1, -1}},
                                   i);
    if (unsigned spelling = d.g.pick("bounds", 3, i); spelling == 1)
      range[1] = range[1] == size ? INT64_MAX : range[1];
    else if (spelling == 2)
      for (int64_t &bound : MutableArrayRef(range).take_front(2))
        bound -= bound > 0 && bound < size ? size : 0;
    starts.push_back(range[0]);
    ends.push_back(range[1]);
    steps.push_back(range[2]);
  }
  d.list(1, starts);
  d.list(2, ends);
  if (d.isNode) {
    d.list(4, steps);
    return;
  }
  d.set("axes", axes);
  d.offer("steps", steps, Sizes(steps.size(), 1));
}

static void draftConcat(Draft &d) {
  d.takes(d.g.pick("alone", 6) == 5 ? 1 : 2, 4);
  int64_t axis = d.offer("axis", pickAxis(d, d.wish.shape.size()), 0);
  if (d.isNode)
    d.attributes.set(
        "axis",
        IntegerAttr::get(IntegerType::get(d.wish.type.getContext(), 64), axis));
  Sizes part = fitRank(d, d.wish.shape,
                       std::clamp<int64_t>(axis < 0 ? -axis : axis + 1, 1, 6));
  if (int64_t &size = part[resolve(axis, part.size())]; size % 2 == 0)
    size /= 2;
  unsigned lead = 0;
  for (unsigned i = 1; i < d.size(); ++i)
    lead = d.leads(i, lead) ? i : lead;
  Wish got = d.operand(lead, d.wish.as(part));
  for (unsigned i = 0; i < d.size() && !got.shape.empty(); ++i) {
    part = got.shape;
    part[resolve(axis, part.size())] += d.g.pick("longer", 3, i);
    d.operand(i, got.exactly(part));
  }
}

static void draftSplit(Draft &d) {
  d.takes(2, 2);
  if (d.results == 1)
    d.results = 2 + d.g.pick("parts", 2);
  Sizes from = fitRank(d, d.wish.shape, 1);
  int64_t axis = d.offer("axis", pickAxis(d, from.size()), 0);
  from[resolve(axis, from.size())] *= d.results;
  from = d.operand(0, d.wish.as(from)).shape;
  int64_t size = from.empty() ? 1 : from[resolve(axis, from.size())];
  Sizes parts(d.results, d.g.pick("uneven", 2) ? 1 : size / d.results);
  parts.back() += size - llvm::sum_of(parts);
  d.omit("split");
  if (d.has(1))
    d.list(1, parts);
  else
    d.set("num_outputs", d.results);
}

static void draftPad(Draft &d) {
  d.takes(d.isNode ? 2 : 1, d.isNode ? 3 : 1);
  Sizes from = d.wish.shape;
  if (std::optional<Sizes> fixed = d.getFixed("paddings"))
    from = fitRank(d, from, fixed->size() / 2, fixed->size() / 2);
  Wish x = d.operand(0, d.wish.as(from));
  size_t rank = x.shape.size();
  Sizes amounts(2 * rank);
  bool padsAll = d.g.pick("pads any axis", 4) == 3;
  unsigned usual = d.g.oneOf("amount", {1, 0, 2});
  for (size_t i = 0; i < amounts.size(); ++i)
    if (size_t axis = d.isNode ? i % rank : i / 2; padsAll || axis + 2 >= rank)
      amounts[i] = (usual + d.g.pick("amounts", 3, i)) % 3;
  if (!d.isNode) {
    d.set("paddings", amounts);
    return;
  }
  // A negative amount crops.
  if (rank > 0 && d.g.pick("crops", 4) == 3)
    amounts[rank - 1] = -1;
  d.omit("value");
  d.list(1, amounts);
  d.operand(2, x.exactly({}));
}

/// Ops that trade channels for pixels, or mix them.
static void draftShuffle(Draft &d) {
  d.takes(1, 1);
  StringRef key = d.isNode               ? "blocksize"
                  : d.declares("groups") ? "groups"
                                         : "factor";
  int64_t factor =
      std::clamp<int64_t>(d.set(key, d.g.oneOf(key, {2, 3, 1})), 1, 8);
  Sizes from = fitRank(d, d.wish.shape, 4, 4);
  if (d.type == "SpaceToDepth" || d.type == "pixel_unshuffle") {
    from[2] *= factor;
    from[3] *= factor;
  } else {
    from[1] *= key == "groups" ? factor : factor * factor;
  }
  d.operand(0, d.wish.as(from));
}

static void draftFlatten(Draft &d) {
  d.takes(1, 1);
  size_t rank =
      d.operand(0, d.wish.as(fitRank(d, d.wish.shape, d.wish.shape.size() + 1)))
          .shape.size();
  d.offer("axis", pickAxis(d, rank), 1);
  d.offer("start_axis", d.g.pick("start", rank), 0);
  d.offer("stop_axis", pickAxis(d, rank, "stop"), -1);
}

static void draftTile(Draft &d) {
  d.takes(2, 2);
  Sizes repeats = d.operand(0, d.wish).shape;
  for (auto [axis, count] : llvm::enumerate(repeats))
    count = d.g.oneOf("repeats", {2, 1, 3}, axis);
  d.list(1, repeats);
}

bool paddle::draftShapeOp(Draft &draft) {
  using Recipe = void (*)(Draft &);
  Recipe recipe = llvm::StringSwitch<Recipe>(draft.type)
                      .CaseLower("reshape", draftReshape)
                      .CaseLower("transpose", draftTranspose)
                      .CaseLower("squeeze", draftSqueeze)
                      .CaseLower("unsqueeze", draftUnsqueeze)
                      .CaseLower("flatten", draftFlatten)
                      .CaseLower("expand", draftExpand)
                      .CaseLower("slice", draftSlice)
                      .CaseLower("concat", draftConcat)
                      .CaseLower("pad", draftPad)
                      .Case("Split", draftSplit)
                      .Case("Tile", draftTile)
                      .Cases({"DepthToSpace", "SpaceToDepth", "pixel_shuffle",
                              "pixel_unshuffle", "channel_shuffle"},
                             draftShuffle)
                      .Cases({"sum", "mean", "prod", "max", "min", "any", "all",
                              "logsumexp"},
                             draftReduce)
                      .StartsWith("Reduce", draftReduce)
                      .Default(nullptr);
  if (recipe)
    recipe(draft);
  return recipe != nullptr;
}

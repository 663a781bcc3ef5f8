// Operands and attributes for products, windows, norms and all other ops. One
// function serves an op of the paddle dialect and its ONNX twins.

#include "Generator.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

static Type getInteger(Draft &d, unsigned width) {
  return IntegerType::get(d.wish.type.getContext(), width);
}

static Sizes swapLast(Sizes shape, bool swaps) {
  if (swaps && shape.size() > 1)
    std::swap(shape.back(), shape.end()[-2]);
  return shape;
}

static bool offerFlag(Draft &d, StringRef key) {
  return d.offer(key, d.g.pick(key, 3) == 2, 0) != 0;
}

static void draftProduct(Draft &d) {
  bool isGemm = d.type.ends_with("Gemm"),
       hasBias = d.type == "linear" || isGemm;
  d.takes(d.type == "linear" ? 3 : 2, hasBias ? 3 : 2);
  d.omit("transBatchA");
  d.omit("transBatchB");
  bool left = offerFlag(d, d.isNode ? "transA" : "transpose_x"),
       right = offerFlag(d, d.isNode ? "transB" : "transpose_y");
  Sizes to = fitRank(d, d.wish.shape, isGemm ? 2 : 1, isGemm ? 2 : 8), x = to;
  x.back() = d.g.pickSize("depth");
  Wish a = d.wish.as(swapLast(x, left));
  auto fitRight = [&] {
    Sizes rows = swapLast(a.shape, left),
          y = {rows.empty() ? 1 : rows.back(), d.g.pick("other width", 3) == 2
                                                   ? d.g.pickSize("width")
                                                   : to.back()};
    // A computed operand is more likely to have the batch than a weight is.
    unsigned form = hasBias ? 0 : d.g.pick("batch", 6);
    if (!hasBias && (form == 3 || (form < 3 && !d.isFree(1))) &&
        rows.size() > 2)
      y.insert(y.begin(), rows.begin(), rows.end() - 2);
    else if (form == 4)
      y.insert(y.begin(), rows.size() > 2 ? 1 : 2);
    else if (form == 5)
      y.pop_back();
    return a.exactly(swapLast(y, right));
  };
  if (d.leads(1, 0)) {
    Wish y = d.operand(1, fitRight());
    y.shape = swapLast(y.shape, right);
    if (!y.shape.empty())
      x.back() = y.shape.end()[y.shape.size() > 1 ? -2 : -1];
    if (y.shape.size() > 2)
      x = llvm::to_vector(llvm::concat<const int64_t>(
          ArrayRef(y.shape).drop_back(2), ArrayRef(x).take_back(2)));
    a = y.as(swapLast(x, left));
  }
  a = d.operand(0, a);
  Sizes y = swapLast(d.operand(1, fitRight()).shape, right);
  if (!y.empty())
    d.operand(2, a.exactly(isGemm && d.g.pick("bias", 2) == 1
                               ? d.g.pickBroadcast({to.front(), y.back()}, 2)
                               : Sizes{y.back()}));
}

/// Each letter of the equation gets a size, and "..." one axis.
static void draftEinsum(Draft &d) {
  if (!d.attributes.get("equation"))
    d.attributes.set("equation",
                     StringAttr::get(d.wish.type.getContext(),
                                     d.g.oneOf<StringRef>(
                                         "equation", {"ij,jk->ik", "ij,kj->ik",
                                                      "bij,bjk->bik"})));
  d.omit("equation");
  auto equation = dyn_cast<StringAttr>(d.attributes.get("equation"));
  SmallVector<StringRef> terms;
  (equation ? equation.getValue() : "").split("->").first.split(terms, ',');
  d.takes(terms.size(), terms.size());
  for (auto [i, term] : llvm::enumerate(terms)) {
    Sizes shape;
    for (auto [position, letter] : llvm::enumerate(term))
      if (llvm::isAlpha(letter) || term.substr(position).starts_with("..."))
        shape.push_back(d.g.pickSize("letter", letter));
    d.operand(i, d.wish.exactly(shape));
  }
}

static void draftAddmm(Draft &d) {
  d.takes(3, 3);
  Sizes to = fitRank(d, d.wish.shape, 2, 2);
  int64_t depth = d.g.pickSize("depth");
  d.operand(1, d.wish.exactly({to[0], depth}));
  d.operand(2, d.wish.exactly({depth, to[1]}));
  d.operand(0, d.wish.as(d.g.pickBroadcast(to, 0)));
}

constexpr int64_t longStride = 9;

namespace {
struct Sliding {
  Sizes kernel, strides, dilations;
  /// The padding of each axis, before and after together.
  Sizes padding;
};
} // namespace

static Sliding draftWindow(Draft &d, size_t axes) {
  auto pickEach = [&](StringRef about, std::initializer_list<int64_t> values,
                      size_t count) {
    Sizes list(count, d.g.oneOf(about, values));
    for (auto [i, item] : llvm::enumerate(list))
      if (d.g.pick(about, 4, 1 + i) == 3)
        item = d.g.oneOf(about, values, 10 + i);
    return list;
  };
  auto fit = [&](Sizes list, size_t count) {
    list.resize(count, 1);
    return list;
  };
  Sliding window;
  window.kernel = pickEach("kernel", {3, 1, 2, 5}, axes);
  // With a long stride the result's size says little of the window, so the
  // engine's type check cannot save a pattern that gets the window wrong.
  window.strides =
      fit(d.offer("strides", pickEach("strides", {1, longStride, 2}, axes),
                  Sizes(axes, 1)),
          axes);
  window.dilations =
      fit(d.offer("dilations", pickEach("dilations", {1, 1, 2}, axes),
                  Sizes(axes, 1)),
          axes);
  // The plain padding keeps the size.
  Sizes pads = pickEach("pads", {-1, 0, 1}, 2 * axes);
  for (auto [i, amount] : llvm::enumerate(pads))
    if (amount < 0)
      amount = window.kernel[d.isNode ? i % axes : i / 2] / 2;
  pads = fit(d.offer(d.isNode ? "pads" : "paddings", pads, Sizes(2 * axes, 0)),
             2 * axes);
  for (size_t i = 0; i < axes; ++i)
    window.padding.push_back(d.isNode ? pads[i] + pads[axes + i]
                                      : pads[2 * i] + pads[2 * i + 1]);
  return window;
}

static size_t countSpatialAxes(Draft &d) {
  if (!d.isNode)
    return d.type.contains("3d") ? 3 : 2;
  for (StringRef key : {"kernel_shape", "strides", "dilations"})
    if (std::optional<Sizes> fixed = d.getFixed(key))
      return fixed->size();
  std::optional<Sizes> pads = d.getFixed("pads");
  return pads ? pads->size() / 2 : d.g.oneOf("spatial axes", {2, 2, 1});
}

/// An input from which the window gives `to`.
static Sizes enlarge(Draft &d, Sizes to, const Sliding &window) {
  // What is left over after the last window. In the middle of a long stride, a
  // smaller and a larger window both give the same size.
  int64_t rest = d.g.oneOf<int64_t>("rest", {longStride / 2, 0, 1});
  for (size_t i = 0; i < window.kernel.size(); ++i) {
    int64_t stride = window.strides[i],
            steps = stride < longStride ? to[2 + i] - 1 : 0;
    to[2 + i] = std::max<int64_t>(
        1, steps * stride + std::min(rest, stride - 1) + 1 - window.padding[i] +
               (window.kernel[i] - 1) * window.dilations[i]);
  }
  return to;
}

static void draftConv(Draft &d) {
  d.takes(2, 3);
  size_t axes = countSpatialAxes(d);
  bool isTransposed = d.type.contains_insensitive("transpose");
  Sliding window = draftWindow(d, axes);
  window.kernel = d.getFixed("kernel_shape").value_or(window.kernel);
  Sizes to = fitRank(d, d.wish.shape, axes + 2, axes + 2),
        from = isTransposed ? to : enlarge(d, to, window);
  if (d.g.pick("other channels", 2) == 1)
    from[1] = d.g.pickSize("channels");
  Wish x = d.operand(0, d.wish.as(from));
  int64_t channels = x.shape.size() > 1 ? x.shape[1] : 1,
          groups = std::max<int64_t>(
              1, d.offer(d.isNode ? "group" : "groups",
                         d.g.oneOf<int64_t>("groups", {1, 1, channels, 2}), 1)),
          outputs = llvm::divideCeilSigned(to[1], groups);
  Sizes filter = {isTransposed ? channels : outputs * groups,
                  isTransposed ? outputs : channels / groups};
  filter.append(window.kernel);
  filter = d.operand(1, x.exactly(filter)).shape;
  if (filter.size() != axes + 2)
    return;
  d.operand(2, x.exactly({isTransposed ? filter[1] * groups : filter[0]}));
  d.offer("kernel_shape", Sizes(ArrayRef(filter).drop_front(2)),
          Sizes(ArrayRef(filter).drop_front(2)));
  Sizes extra = window.strides;
  for (int64_t &amount : extra)
    amount = d.g.pick("output padding", std::clamp<int64_t>(amount, 1, 4));
  d.offer("output_padding", extra, Sizes(axes, 0));
}

static void draftPool(Draft &d) {
  d.takes(1, 1);
  size_t axes = countSpatialAxes(d);
  Sliding window = draftWindow(d, axes);
  window.kernel =
      d.set(d.isNode ? "kernel_shape" : "kernel_size", window.kernel);
  window.kernel.resize(axes, 1);
  Sizes from = enlarge(d, fitRank(d, d.wish.shape, axes + 2, axes + 2), window);
  d.operand(0, d.wish.as(from));
}

/// The constructor of a pooling layer, whose sizes are a number or a list.
static void draftPoolLayer(Draft &d) {
  for (StringRef key : {"kernel_size", "output_size", "stride", "padding"}) {
    int64_t size = key == "padding" ? d.g.pick(key, 2) : 2 + d.g.pick(key, 2);
    if (unsigned form = d.g.pick(key, 3, 1); form == 2)
      d.set(key, size);
    else
      d.set(key, Sizes{size, size - form});
  }
}

/// Norms with weights for each channel.
static void draftChannelNorm(Draft &d) {
  bool isBatch = d.type.starts_with_insensitive("batch");
  d.takes(isBatch ? 5 : 3, isBatch ? 5 : 3);
  Wish x = d.operand(0, d.wish.as(fitRank(d, d.wish.shape, isBatch ? 2 : 3)));
  int64_t channels = x.shape.size() > 1 ? x.shape[1] : 1;
  for (unsigned i = 1; i < d.size(); ++i)
    d.operand(i, isBatch && i == (d.isNode ? 4 : 2)
                     ? x.exactly({channels}).positive()
                     : x.exactly({channels}));
  d.set(d.isNode ? "num_groups" : "groups",
        d.g.oneOf<int64_t>("groups", {channels % 2 ? 1 : 2, 1, channels}));
}

/// Norms over the last axes, perhaps of a sum.
static void draftTrailingNorm(Draft &d) {
  bool isSkip = d.type.starts_with_insensitive("skip");
  unsigned weights =
      d.type.contains_insensitive("rms") || d.type.contains("Simplified") ? 1
                                                                          : 2;
  unsigned count = 1 + isSkip + weights;
  d.takes(d.isNode ? 2 + isSkip : count, count + (d.isNode ? isSkip : !isSkip));
  Wish x =
      d.operand(0, d.wish.as(isSkip && d.isNode ? fitRank(d, d.wish.shape, 3, 3)
                                                : fitRank(d, d.wish.shape, 1)));
  int64_t axis = d.offer(d.isNode ? "axis" : "begin_norm_axis",
                         pickAxis(d, x.shape.size()), -1);
  Sizes tail(ArrayRef(x.shape).drop_front(resolve(axis, x.shape.size())));
  if (d.g.pick("vectors", 2) == 1)
    tail = Sizes(ArrayRef(tail).take_back());
  for (unsigned i = 1; i < d.size(); ++i) {
    if (isSkip ? i == 1 : i == count)
      d.operand(i, x.exactly(x.shape));
    else
      d.operand(i, x.exactly(d.g.pick("broadcasts", 4, i) == 3
                                 ? d.g.pickBroadcast(tail, i)
                                 : tail));
  }
}

static void draftAttention(Draft &d) {
  d.takes(3, d.isNode ? 4 : 5);
  int64_t group = std::clamp<int64_t>(
      d.offer("group_size", d.g.oneOf("group", {1, 1, 2}), 1), 1, 8);
  Wish key = d.operand(
      1, d.wish.as(fitRank(d, d.wish.shape,
                           d.isNode || group > 1 || !d.isFree(1) ? 4 : 2,
                           d.isNode ? 4 : 8)));
  if (key.shape.size() < 2)
    return;
  Sizes query = key.shape, value = key.shape;
  query.end()[-2] = d.g.pickSize("queries");
  if (query.size() > 2)
    query.end()[-3] *= group;
  if (d.g.pick("other width", 3) == 2)
    value.back() = d.g.pickSize("width");
  Sizes scores = d.operand(0, key.as(query)).shape;
  d.operand(2, key.as(value));
  if (!scores.empty())
    scores.back() = key.shape.end()[-2];
  for (unsigned i = 3; i < d.size(); ++i)
    d.operand(i, {d.g.pickBroadcast(scores, i),
                  d.g.pick("bool mask", 2, i) ? getInteger(d, 1) : key.type});
}

static void draftCast(Draft &d) {
  d.takes(1, 1);
  Type to = d.g.pick("other type", 3) == 2 ? d.g.pickType("to", d.wish.type)
                                           : d.wish.type;
  // A cast that changes nothing shows little.
  Type from = d.g.pickType("from", d.g.elementType);
  if (from == to && d.isFree(0) && d.g.pick("widens", 3) < 2)
    from = isa<FloatType>(to) ? Float16Type::get(to.getContext())
                              : getInteger(d, 32);
  d.operand(0, d.wish.as(from));
  if (d.isNode)
    d.set("to", onnx::getDataType(to));
  else if (!d.attributes.get("dtype"))
    d.attributes.set("dtype", TypeAttr::get(to));
  d.omit("dtype");
}

static void draftWhere(Draft &d) {
  d.takes(3, 3);
  d.broadcast(d.wish, 1);
  Sizes shape = d.operand(d.leads(2, 1) && !d.isFree(2) ? 2 : 1, d.wish).shape,
        other = d.operand(2, d.wish).shape;
  d.operand(0,
            {d.g.pickBroadcast(other.size() > shape.size() ? other : shape, 0),
             getInteger(d, 1)});
}

/// The operands after the first are single numbers.
static void draftWithScalars(Draft &d) {
  bool isClip = d.type == "Clip", isTop = d.type.equals_insensitive("topk");
  d.takes(isClip || d.type == "Dropout" || d.type == "Trilu" ? 1 : 2,
          isClip ? 3 : 2);
  Wish x = d.operand(0, d.wish);
  if (isClip || d.type == "Dropout") {
    for (unsigned i = 1; i < std::min<size_t>(d.size(), 3); ++i)
      d.operand(i, x.exactly({}));
    return;
  }
  int64_t axis = pickAxis(d, x.shape.size());
  d.offer("axis", axis, isTop ? -1 : 0);
  d.operand(1,
            {isTop ? Sizes{1} : Sizes(), getInteger(d, 64), false,
             Sizes{d.type == "CumSum" ? axis : d.g.oneOf("count", {1, 2, 0})}});
}

static void draftResize(Draft &d) {
  d.takes(d.isNode ? 4 : 2, d.isNode ? 4 : 2);
  Wish x = d.operand(0, d.wish.as(fitRank(d, d.wish.shape, 4, 4)));
  Sizes to = x.shape;
  for (auto [axis, size] : llvm::enumerate(to))
    size = axis < 2 ? size : size * 2 - d.g.pick("less", 2, axis);
  if (d.isNode) {
    d.leaveOut(1);
    d.leaveOut(d.has(3) && d.g.pick("by sizes", 2) == 1 ? 2 : 3);
  }
  if (d.isNode && d.has(2))
    d.operand(2, {{4},
                  Float32Type::get(x.type.getContext()),
                  false,
                  Sizes{1, 1, 2, d.g.oneOf("factor", {2, 3, 1})}});
  if (d.isNode)
    d.list(3, to);
  else if (d.has(1))
    d.list(1, Sizes(ArrayRef(to).take_back(2)));
  else if (!d.attributes.get("scale"))
    d.attributes.set(
        "scale",
        Builder(x.type.getContext())
            .getF32ArrayAttr({2, d.g.oneOf<float>("factor", {2, 1.5})}));
  d.omit("scale");
}

bool paddle::draftLayer(Draft &draft) {
  using Recipe = void (*)(Draft &);
  Recipe recipe =
      llvm::StringSwitch<Recipe>(draft.type)
          .Cases({"matmul", "linear", "MatMul", "Gemm", "FusedMatMul",
                  "TransposeMatMul", "FusedGemm"},
                 draftProduct)
          .Cases({"conv2d", "conv3d", "conv2d_transpose", "conv3d_transpose",
                  "Conv", "ConvTranspose", "FusedConv"},
                 draftConv)
          .Cases({"pool2d", "pool3d", "MaxPool", "AveragePool", "LpPool"},
                 draftPool)
          .Cases({"batch_norm", "instance_norm", "group_norm",
                  "BatchNormalization", "InstanceNormalization",
                  "GroupNormalization"},
                 draftChannelNorm)
          .Cases({"layer_norm", "rms_norm", "skip_layer_norm", "skip_rms_norm",
                  "RMSNormalization"},
                 draftTrailingNorm)
          .EndsWith("LayerNormalization", draftTrailingNorm)
          .Cases({"max_pool2d", "avg_pool2d", "adaptive_avg_pool2d"},
                 draftPoolLayer)
          .CaseLower("attention", draftAttention)
          .Case("Einsum", draftEinsum)
          .Case("addmm", draftAddmm)
          .CaseLower("cast", draftCast)
          .CaseLower("where", draftWhere)
          .Cases({"Clip", "Dropout", "CumSum", "Trilu", "TopK", "topk", "roll"},
                 draftWithScalars)
          .Cases({"Resize", "nearest_interp", "bilinear_interp"}, draftResize)
          .Default(nullptr);
  if (recipe)
    recipe(draft);
  return recipe != nullptr;
}

/// How many operands an op has, as far as its definition tells.
static std::pair<unsigned, unsigned> countOperands(Draft &d) {
  OperationName name(d.name, d.wish.type.getContext());
  if (const onnx::Schema *schema =
          onnx::findSchema(d.type, onnx::getNewestOpset());
      schema && name.isRegistered())
    return {schema->required,
            schema->isVariadic
                ? 3
                : std::max<unsigned>(schema->required,
                                     onnx::getOperandCount(name))};
  if (name.hasTrait<OpTrait::OneOperand>())
    return {1, 1};
  if (name.hasTrait<OpTrait::NOperands<2>::Impl>())
    return {2, 2};
  return {name.hasTrait<OpTrait::NOperands<3>::Impl>() ? 3 : 1, 3};
}

void paddle::draftAnyOp(Draft &d) {
  auto [least, most] = countOperands(d);
  d.takes(least, most);
  Wish wish = d.wish;
  // A comparison's operands are not of the type of its result.
  if (d.type.starts_with("logical_") ||
      llvm::is_contained({"And", "Or", "Xor", "Not"}, d.type))
    wish.type = getInteger(d, 1);
  else if (wish.type.isInteger(1) || d.type.starts_with_insensitive("arg") ||
           d.type.equals_insensitive("shape"))
    wish.type = d.g.elementType;
  bool hasAxis = d.declares("axis");
  if (hasAxis || d.type.starts_with("Global") ||
      d.type.equals_insensitive("lrn"))
    wish.shape = fitRank(d, wish.shape, hasAxis ? 1 : 4);
  d.broadcast(wish);
  if (hasAxis && d.g.pick("has axis", 4) > 0)
    d.offer("axis", pickAxis(d, d.operand(0, wish).shape.size()), INT64_MIN);
  if (d.type == "LRN")
    d.set("size", d.g.oneOf("size", {3, 1, 2}));
}

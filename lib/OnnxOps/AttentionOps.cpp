// Adapters for ONNX's attention ops and what goes with them.

#include "Definitions.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

Expr from_onnx::splitHeads(Node &n, const Expr &x, int64_t heads) {
  if (heads < 1)
    return n.fail("an input of rank 3 needs a positive number of heads");
  return x.unflatten(2, {toExpr(heads), floorDivide(x.size(2), toExpr(heads))});
}

/// Repeats each entry of `axis` until there are `count`.
static Expr repeatHeads(const Expr &x, int64_t axis, const Expr &count) {
  if (count.getLiteral() && count.getLiteral() == x.size(axis).getLiteral())
    return x;
  return x.unsqueeze({axis + 1})
      .expand(join({x.sizes(0, axis + 1),
                    {floorDivide(count, x.size(axis))},
                    x.sizes(axis + 1)}))
      .reshape(join({x.sizes(0, axis), {count}, x.sizes(axis + 1)}));
}

/// Which keys each query may see by position alone, or null for all.
static Expr getVisible(Node &n, const Expr &queries, const Expr &keys) {
  Expr key = n.iota(keys), visible;
  auto require = [&](const Expr &condition) {
    visible = visible ? visible & condition : condition;
  };
  Expr offset = n.has(4) ? n[4].size(2) : Expr(0);
  if (n.has(6)) {
    offset = n[6].alignAt(0, 4) - queries;
    require(key < n[6].alignAt(0, 4));
  }
  Expr age = n.iota(queries).unsqueeze({1}) + offset - key;
  if (n.getInt("is_causal"))
    require(0 <= age);
  if (int64_t left = n.getInt("left_window_size"); left >= 0)
    require(age <= toExpr(left));
  if (int64_t right = n.getInt("right_window_size"); right >= 0)
    require(toExpr(-right) <= age);
  return visible;
}

/// What is added to the scores, or null.
static Expr getBias(Node &n, const Expr &query, const Expr &key) {
  Expr bias, hidden = n.full(-HUGE_VAL, query.type()),
             zero = n.full(0, query.type());
  if (n.has(3)) {
    bias =
        n[3].type().isInteger(1) ? where(n[3], zero, hidden) : query.like(n[3]);
    // A short mask hides the keys past its end.
    ShapeAnalysis &shapes = n.b.getShapes();
    if (bias.rank() > 0 && n.opset >= 24 &&
        shapes.getShape(bias).back() != shapes.getShape(key)[2]) {
      n.isExpansion = true;
      Exprs amounts(2 * bias.rank(), 0);
      amounts.back() = key.size(2) - bias.size(-1);
      bias =
          buildPad(bias, Expr::list(n.b, amounts), PadMode::Constant, hidden);
    }
  }
  if (Expr visible = getVisible(n, query.size(2), key.size(2))) {
    n.isExpansion = true;
    bias = where(visible, bias ? bias : zero, hidden);
  }
  return bias;
}

static Exprs convertAttention(Node &n) {
  bool isPacked = n[0].rank() == 3;
  if (!n.requireRank(0, {3, 4}) || !n.requireRank(1, {n[0].rank()}) ||
      !n.requireRank(2, {n[0].rank()}) || n.has(4) != n.has(5) ||
      (n.has(4) && n.has(6)))
    return {
        n.fail("it takes both past inputs or neither, and then no lengths")};
  auto read = [&](unsigned input, StringRef heads) {
    return isPacked ? splitHeads(n, n[input], n.getInt(heads))
                          .transpose({0, 2, 1, 3})
                    : n[input];
  };
  Expr query = read(0, "q_num_heads"), key = read(1, "kv_num_heads"),
       value = read(2, "kv_num_heads");
  if (n.has(4)) {
    key = concat({n[4], key}, 2);
    value = concat({n[5], value}, 2);
  }
  if (n.b.hasFailed())
    return {};
  Exprs results = {query, key, value};
  key = repeatHeads(key, 1, query.size(1));
  value = query.like(repeatHeads(value, 1, query.size(1)));
  double softcap = n.getFloat("softcap");
  n.isExpansion = isPacked || Value(key) != Value(n[1]) || n.wants(1) ||
                  n.wants(2) || n.wants(3) || softcap > 0 ||
                  n.has("softmax_precision");
  Expr bias = getBias(n, query, key), y;
  std::optional<double> width = query.size(3).getLiteral();
  if (softcap <= 0 && !n.wants(3) && !n.has("softmax_precision") &&
      (width || n.has("scale"))) {
    SmallVector<Value> operands = {key, value};
    if (bias)
      operands.push_back(bias);
    y = query.apply<AttentionOp>(
        operands,
        {{"scale", n.getFloat("scale", 1 / std::sqrt(width.value_or(1)))},
         {"nan_to_zero", static_cast<bool>(bias)}});
  } else {
    n.isExpansion = true;
    Type wide = n.wide(0).type();
    Expr scores = query.cast(wide).apply<MatmulOp>({key.cast(wide)},
                                                   {{"transpose_y", true}});
    scores = n.has("scale")
                 ? scores * n.getFloat("scale")
                 : scores / scores.like(query.size(3)).apply<SqrtOp>();
    Exprs stages = {scores};
    if (softcap > 0)
      scores = (scores / softcap).apply<TanhOp>() * softcap;
    stages.append({scores, bias ? scores + bias.cast(wide) : scores});
    Expr weights = stages.back()
                       .cast(n.getType("softmax_precision", wide))
                       .apply<SoftmaxOp>()
                       .cast(wide);
    if (bias)
      weights = where(equal(stages.back().reduce<MaxOp>({3}, true), -HUGE_VAL),
                      0, weights);
    stages.push_back(weights);
    auto stage = static_cast<size_t>(n.getInt("qk_matmul_output_mode"));
    if (stage >= stages.size())
      return {n.fail("its qk_matmul_output_mode must be from 0 to 3")};
    results.push_back(n.narrow(stages[stage]));
    y = n.narrow(matmul(weights, value.cast(wide)));
  }
  results[0] = isPacked ? y.transpose({0, 2, 1, 3}).flatten(2, 3) : y;
  return results;
}

Expr from_onnx::rotateFeatures(const Expr &x, const Expr &width,
                               const Expr &cos, const Expr &sin,
                               bool isInterleaved) {
  Expr half = floorDivide(width, 2), c = cos.unsqueeze({2}),
       s = sin.unsqueeze({2});
  // The axis that tells the two features of a pair apart.
  int64_t axis = isInterleaved ? 4 : 3;
  Expr pairs = x.slice(3, 0, width)
                   .unflatten(3, axis == 4 ? Exprs{half, 2} : Exprs{2, half});
  Expr a = pairs.at(axis, 0), b = pairs.at(axis, 1);
  return concat({stack({c * a - s * b, s * a + c * b}, axis).flatten(3, 4),
                 x.slice(3, width, x.size(3))},
                3);
}

static Expr convertRotaryEmbedding(Node &n) {
  n.requireRank(0, {3, 4});
  bool isPacked = n[0].rank() == 3;
  Expr x = isPacked ? splitHeads(n, n.wide(0), n.getInt("num_heads"))
                    : n.wide(0).transpose({0, 2, 1, 3});
  Expr width = n.getInt("rotary_embedding_dim") != 0
                   ? toExpr(n.getInt("rotary_embedding_dim"))
                   : x.size(3);
  auto read = [&](unsigned cache) {
    return n.has(3) ? n.wide(cache).gather(n[3]) : n.wide(cache);
  };
  Expr cos = read(1), sin = read(2);
  x = rotateFeatures(x, width, cos, sin, n.getInt("interleaved") != 0);
  return n.narrow(isPacked ? x.flatten(2, 3) : x.transpose({0, 2, 1, 3}));
}

static Exprs convertCausalConv(Node &n) {
  if (!n.requireRank(0, {3}) || !n.requireRank(1, {3}))
    return {};
  Expr x = n.wide(0), length = x.size(2),
       dilation = toExpr(n.getInt("dilation")), taps = n[1].size(2),
       history = (taps - 1) * dilation;
  Expr stream =
      concat({n.has(3) ? n.wide(3)
                       : n.full(0, x.type(), {x.size(0), x.size(1), history}),
              x},
             2);
  // Unlike a convolution, this also serves an empty input.
  Expr y = (stream.gather(
                n.iota(length).unsqueeze({1}) + n.iota(taps) * dilation, 2) *
            n.wide(1))
               .sum({3});
  if (n.has(2))
    y = y + n.wide(2).unsqueeze({1});
  if (n.choose("activation", {"none", "silu", "swish"}) != 0)
    y = y.apply<SiluOp>();
  return {n.narrow(y), n.narrow(stream.slice(2, length, length + history))};
}

static Exprs convertLinearAttention(Node &n) {
  size_t rule =
      n.choose("update_rule", {"linear", "gated", "delta", "gated_delta"});
  bool isGated = (rule & 1) != 0, isDelta = (rule & 2) != 0;
  if (isGated != n.has(4) || isDelta != n.has(5) || !n.requireRank(0, {3}))
    return {n.fail("its decay and beta do not fit its update_rule")};
  int64_t queryHeads = n.getInt("q_num_heads"),
          keyHeads = n.getInt("kv_num_heads"),
          heads = n.getInt("v_num_heads") ? n.getInt("v_num_heads") : keyHeads;
  auto read = [&](unsigned input, int64_t count) {
    return splitHeads(n, n[input].cast(n.getF32()), count);
  };
  Expr outputHeads = toExpr(std::max(heads, queryHeads));
  Expr query = repeatHeads(read(0, queryHeads), 2, outputHeads),
       key = repeatHeads(read(1, keyHeads), 2, toExpr(heads)),
       value = read(2, heads);
  Expr scale = n.getFloat("scale") != 0
                   ? Expr(n.getFloat("scale"))
                   : query.like(query.size(3)).apply<RsqrtOp>();
  Expr batch = query.size(0), length = query.size(1);
  Exprs stateSizes = {batch, toExpr(heads), key.size(3), value.size(3)},
        outputSizes = {batch, outputHeads, value.size(3)};
  auto emptyList = [&](ArrayRef<Expr> sizes) {
    return n.full(0, n.getF32(), join({{0}, sizes}));
  };
  Exprs inits = {n.has(3) ? n[3].cast(n.getF32()).reshape(stateSizes)
                          : n.full(0, n.getF32(), stateSizes),
                 emptyList(outputSizes)};
  if (n.wants(2))
    inits.push_back(emptyList(stateSizes));

  Exprs last =
      repeat(n, length, inits, [&](const Expr &iteration, Exprs values) {
        auto now = [&](const Expr &x) { return x.gather(iteration, 1); };
        auto append = [&](Expr &list, const Expr &item) {
          list = {n.b, appendSlice(n.b, list, item)};
        };
        Expr &state = values[0];
        Expr k = now(key).unsqueeze({3}), update = now(value).unsqueeze({2});
        if (isGated)
          state = state * now(read(4, heads)).apply<ExpOp>().unsqueeze({3});
        if (isDelta)
          update = now(n[5].cast(n.getF32())).unsqueeze({2, 3}) *
                   (update - (state * k).sum({2}, /*keepdim=*/true));
        state = state + k * update;
        append(values[1], matmul(now(query).unsqueeze({2}),
                                 repeatHeads(state, 1, outputHeads))
                                  .squeeze({2}) *
                              scale);
        if (n.wants(2))
          append(values[2], state);
        return values;
      });
  auto byBatch = [&](const Expr &list, ArrayRef<Expr> sizes) {
    return list.reshape(join({{length}, sizes})).moveAxis(0, 1);
  };
  Type stateType = n[n.has(3) ? 3 : 0].type();
  Exprs results = {n.narrow(byBatch(last[1], outputSizes).flatten(2, 3)),
                   last[0].cast(stateType)};
  if (n.wants(2))
    results.push_back(byBatch(last[2], stateSizes).cast(stateType));
  return results;
}

void from_onnx::addAttentionAdapters(Adapters &adapters) {
  adapters.add("Attention", convertAttention);

  adapters.addExpansion("CausalConvWithState", convertCausalConv);
  adapters.addExpansion("LinearAttention", convertLinearAttention);
  adapters.addExpansion("RotaryEmbedding", convertRotaryEmbedding);
}

// The attentions and the rotary embedding that onnxruntime's optimizers write.
// Queries, keys and values are [batch, heads, length, width] throughout.

#include "Definitions.h"
#include "Quantized.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static Expr toHeads(Node &n, const Expr &x, int64_t heads) {
  return splitHeads(n, x, heads).transpose({0, 2, 1, 3});
}

static Expr fromHeads(const Expr &x) {
  return x.transpose({0, 2, 1, 3}).flatten(2, 3);
}

/// Fails unless the attribute has the one value that is supported.
static void expect(Node &n, StringRef name, int64_t value) {
  if (n.getInt(name) != value)
    n.fail("its " + name + " must be " + Twine(value));
}

static double getScale(Node &n, const Expr &query) {
  double scale = n.getFloat("scale");
  return scale != 0 ? scale
                    : 1 / std::sqrt(n.getStatic(query.size(3), "head size"));
}

/// Which keys a mask of integers keeps. It gives each sequence's end and then
/// perhaps its start, or else marks the keys.
static Expr getKept(Node &n, const Expr &mask, const Expr &key) {
  if (mask.rank() == 2 || mask.rank() == 3)
    return 0 < mask.unsqueeze(mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  if (mask.rank() != 1)
    return n.fail("its mask must have rank 1, 2 or 3");
  Expr batch = key.size(0), position = n.iota(key.size(2));
  auto read = [&](const Expr &list, const Expr &first) {
    return list.slice(0, first, first + batch).reshape({batch, 1, 1, 1});
  };
  ShapeAnalysis &shapes = n.b.getShapes();
  if (shapes.getShape(mask)[0] == shapes.getShape(key)[0])
    return position < mask.alignAt(0, 4);
  Expr padded = concat({mask, n.full(0, mask.type(), {batch})}, 0);
  return (position < read(mask, 0)) & (read(padded, batch) <= position);
}

/// What Attention and MultiHeadAttention share. The last `past` keys but for
/// the new ones precede the first query.
static Expr attend(Node &n, const Expr &query, const Expr &key,
                   const Expr &value, const Expr &past, const Expr &mask,
                   const Expr &bias) {
  if (n.b.hasFailed())
    return query;
  Expr added = bias, zero = n.full(0, query.type());
  auto add = [&](const Expr &term) { added = added ? added + term : term; };
  // A mask of one column is a placeholder.
  if (mask && (mask.rank() != 2 || mask.size(1).getLiteral() != 1))
    add(where(getKept(n, mask, key), zero,
              zero.like(n.getFloat("mask_filter_value"))));
  if (n.getInt("unidirectional")) {
    Expr place = n.iota(query.size(2)).unsqueeze({1});
    // The last query sees all keys, even if there are more than queries.
    Expr last = where(place + 1 < query.size(2), place + past, key.size(2));
    add(where(n.iota(key.size(2)) <= last, zero, zero.like(-HUGE_VAL)));
  }
  SmallVector<Value> operands = {key, value};
  if (added)
    operands.push_back(added);
  return fromHeads(
      query.apply<AttentionOp>(operands, {{"scale", getScale(n, query)}}));
}

/// Of the product of the input and the weights, and the inputs after those.
static Exprs attendToProduct(Node &n, Expr all, const Expr &mask,
                             const Expr &past, const Expr &bias) {
  expect(n, "do_rotary", 0);
  expect(n, "past_present_share_buffer", 0);
  if (!n.requireRank(0, {3}) || !n.requireRank(1, {2}))
    return {};
  if (n.has(2))
    all = all + n[2];
  Ints widths = n.getInts("qkv_hidden_sizes",
                          Ints(3, n.getStatic(n[1].size(1), "weights") / 3));
  if (widths.size() != 3)
    return {n.fail("its qkv_hidden_sizes must be three numbers")};
  Exprs parts;
  for (int64_t start = 0; int64_t width : widths) {
    parts.push_back(toHeads(n,
                            all.slice(2, toExpr(start), toExpr(start + width)),
                            n.getInt("num_heads")));
    start += width;
  }
  for (int64_t i = 0; past && i < 2; ++i)
    parts[1 + i] = concat({past.at(0, i), parts[1 + i]}, 2);
  Exprs results = {attend(n, parts[0], parts[1], parts[2],
                          past ? past.size(3) : Expr(0), mask, bias)};
  if (n.op->getNumResults() > 1 && widths[1] == widths[2])
    results.push_back(stack({parts[1], parts[2]}, 0));
  return results;
}

static Exprs attention(Node &n) {
  return attendToProduct(n, matmul(n[0], n[1]), n[3], n[4], n[5]);
}

static Exprs quantizedAttention(Node &n) {
  return attendToProduct(n,
                         rescale(multiplyIntegers(n, n[0], n[1], n[6], n[7]),
                                 asScalar(n[3]) * asScalar(n[4])),
                         n[5], n[8], {});
}

static Exprs multiHeadAttention(Node &n) {
  int64_t heads = n.getInt("num_heads");
  if (!n.requireRank(0, {3}) || !n.requireRank(1, {3, 4}) ||
      !n.requireRank(2, {n[1].rank()}) || n.has(6) != n.has(7))
    return {n.fail("it takes both past inputs or neither")};
  Exprs parts;
  Expr start = 0;
  for (const Expr &x : {n[0], n[1], n[2]}) {
    // A key and value that come in heads have had their bias.
    if (x.rank() == 4) {
      parts.push_back(x);
      continue;
    }
    Expr end = start + x.size(2);
    parts.push_back(
        toHeads(n, n.has(3) ? x + n[3].slice(0, start, end) : x, heads));
    start = end;
  }
  for (unsigned i = 0; n.has(6) && i < 2; ++i)
    parts[1 + i] = concat({n[6 + i], parts[1 + i]}, 2);
  parts[0] = attend(n, parts[0], parts[1], parts[2],
                    n.has(6) ? n[6].size(2) : Expr(0), n[4], n[5]);
  return parts;
}

/// Rotates `x`, [batch, length, heads, width], by rows of the caches at
/// `first`.
static Expr rotate(Node &n, const Expr &x, const Expr &positions,
                   unsigned first, const Expr &width, StringRef interleaved) {
  auto read = [&](unsigned cache) {
    return n.wide(cache).gather(positions).slice(2, 0, floorDivide(width, 2));
  };
  Expr cos = read(first), sin = read(first + 1);
  return x.like(
      rotateFeatures(cos.like(x), width, cos, sin, n.getInt(interleaved) != 0));
}

static Exprs rotaryEmbedding(Node &n) {
  expect(n, "is_packed_batching", 0);
  if (!n.requireRank(0, {3, 4}) || !n.requireRank(2, {2}))
    return {};
  int64_t heads = n.getInt("num_heads"),
          rotated = n.getInt("rotary_embedding_dim");
  bool isPacked = n[0].rank() == 3;
  if (isPacked && rotated == 0)
    heads = n.getStatic(floorDivide(n[0].size(2), n[2].size(1) * 2), "heads");
  Expr x = isPacked ? splitHeads(n, n[0], heads) : n[0].transpose({0, 2, 1, 3});
  // One position is that of the first token.
  Expr positions = n[1].rank() == 2
                       ? n[1]
                       : (n.scalar(1) + n.iota(x.size(1))).unsqueeze({0});
  x = rotate(n, x, positions, 2, rotated != 0 ? toExpr(rotated) : x.size(3),
             "interleaved");
  return {isPacked ? x.flatten(2, 3) : x.transpose({0, 2, 1, 3})};
}

/// A cache of `capacity` rows: for each sequence its first `kept` rows of
/// `past`, which may be null, then those of `fresh`, and then zeros.
static Expr appendToCache(Node &n, const Expr &past, const Expr &fresh,
                          const Expr &kept, const Expr &capacity) {
  Exprs rows = {fresh,
                n.full(0, fresh.type(),
                       {fresh.size(0), fresh.size(1), 1, fresh.size(3)})};
  if (past)
    rows.insert(rows.begin(), past);
  Expr row = n.iota(capacity).unsqueeze({1}), before = kept.alignAt(0, 4);
  Expr source =
      where(row < before, row,
            min(row - before, fresh.size(2)) + (past ? past.size(2) : Expr(0)));
  return concat(rows, 2).takeAlong(
      source.expand({fresh.size(0), fresh.size(1), capacity, fresh.size(3)}),
      2);
}

/// For the forms that `paddle.attention` cannot say. A sink is a further score,
/// whose weight goes nowhere.
static Expr attendWithCapOrSink(Node &n, const Expr &query, const Expr &key,
                                const Expr &value, const Expr &added,
                                const Expr &group) {
  auto multiply = [&](const Expr &x, const Expr &shared) {
    return matmul(x.unflatten(1, {shared.size(1), group}),
                  x.like(shared).unsqueeze({2}))
        .flatten(1, 2);
  };
  Expr scores = multiply(query.cast(n.wide(0).type()), key.moveAxis(3, 2)) *
                getScale(n, query);
  if (double cap = n.getFloat("softcap"); cap > 0)
    scores = (scores / cap).apply<TanhOp>() * cap;
  scores = scores + scores.like(added);
  if (n.has(11) || n.getInt("smooth_softmax") == 1) {
    Expr sink = n.has(11) ? n.wide(11).alignAt(1, 4) : n.full(0, scores.type());
    scores = concat({scores, sink.expand(join({scores.sizes(0, 3), {1}}))}, 3);
  }
  return n.narrow(
      multiply(scores.apply<SoftmaxOp>().slice(3, 0, key.size(2)), value));
}

static Exprs groupQueryAttention(Node &n) {
  expect(n, "qk_output", 0);
  expect(n, "sliding_window_cache", 0);
  n.choose("k_quant_type", {"NONE"});
  n.choose("v_quant_type", {"NONE"});
  int64_t heads = n.getInt("num_heads"), shared = n.getInt("kv_num_heads");
  if (!n.requireRank(0, {3}) || shared < 1 || heads % shared != 0 ||
      n.has(1) != n.has(2) || n.has(3) != n.has(4))
    return {n.fail("its kv_num_heads must divide its num_heads, and its keys "
                   "and values come in pairs")};
  Exprs parts;
  for (int64_t start = 0; int64_t count : {heads, shared, shared}) {
    parts.push_back(n.has(1)
                        ? splitHeads(n, n[parts.size()], count)
                        : splitHeads(n, n[0], heads + 2 * shared)
                              .slice(2, toExpr(start), toExpr(start + count)));
    start += count;
  }

  // Input 5 has each sequence's last position, and input 6 the longest length.
  // If that is the query's, this is a prompt: it has no past, and may be
  // padded.
  Expr length = n[0].size(1), longest = n.scalar(6).toI64(),
       totals = n[5].flatten().toI64() + 1, isPrompt = equal(longest, length);
  Expr kept = where(isPrompt, 0, totals - length),
       positions = kept.unsqueeze({1}) + n.iota(length);
  if (n.getInt("do_rotary")) {
    if (!n.has(7) || !n.has(8))
      return {n.fail("do_rotary needs the caches of cosines and sines")};
    // A prompt counts on from the first position that it is given.
    Expr given =
        n.has(9) ? where(isPrompt, n[9].flatten().at(0, 0) + positions, n[9])
                 : positions;
    for (Expr &x : MutableArrayRef(parts).take_front(2))
      x = rotate(n, x, given, 7, n[7].size(1) * 2, "rotary_interleaved");
  }
  for (Expr &x : parts)
    x = x.transpose({0, 2, 1, 3});
  Expr capacity = n.has(3) ? max(longest, n[3].size(2)) : longest;
  for (unsigned i = 0; i < 2; ++i)
    parts[1 + i] = appendToCache(n, n[3 + i], parts[1 + i], kept, capacity);

  bool isPlain = n.getFloat("softcap") <= 0 && !n.has(11) &&
                 n.getInt("smooth_softmax") != 1;
  // onnxruntime's two kernels differ in the rows that pad a prompt. The one for
  // sinks gives them the window of the last real row.
  if (n.has(11) || n.getInt("smooth_softmax") == 1)
    positions = min(positions, totals.unsqueeze({1}) - 1);
  Expr row = n.iota(parts[1].size(2)), end = totals.alignAt(0, 4),
       age = positions.unsqueeze({1, 3}) - row, isVisible = row < end,
       zero = n.full(0, parts[0].type()), bias = zero;
  if (n.getInt("causal"))
    isVisible = isVisible & (0 <= age);
  int64_t window = n.getInt("local_window_size");
  if (window >= 0)
    isVisible = isVisible & (age < toExpr(window));
  if (n.has(10))
    bias = n[10].gather(min(row, n[10].size(3) - 1), 3);
  Expr added = where(isVisible, bias, zero.like(-HUGE_VAL));
  if (n.b.hasFailed())
    return {};
  parts[0] = fromHeads(
      isPlain ? parts[0].apply<AttentionOp>({parts[1], parts[2], added},
                                            {{"scale", getScale(n, parts[0])},
                                             {"group_size", heads / shared},
                                             {"nan_to_zero", window >= 0}})
              : attendWithCapOrSink(n, parts[0], parts[1], parts[2], added,
                                    toExpr(heads / shared)));
  return parts;
}

std::vector<Definition> from_onnx::defineFusedAttentions() {
  Attribute none;
  return {
      {"com.microsoft.Attention",
       {0, 1},
       6,
       {{"do_rotary", 0},
        {"mask_filter_value", -10000.0},
        {"num_heads", none},
        {"past_present_share_buffer", 0},
        {"qkv_hidden_sizes", none},
        {"rotary_embedding_dim", 0},
        {"scale", 0.0},
        {"unidirectional", 0}},
       attention},
      {"com.microsoft.QAttention",
       {0, 1, 2, 3, 4},
       9,
       {{"do_rotary", 0},
        {"mask_filter_value", -10000.0},
        {"num_heads", none},
        {"past_present_share_buffer", 0},
        {"scale", 0.0},
        {"unidirectional", 0}},
       quantizedAttention},
      {"com.microsoft.MultiHeadAttention",
       {0, 1, 2},
       8,
       {{"mask_filter_value", -10000.0},
        {"num_heads", none},
        {"scale", 0.0},
        {"unidirectional", 0}},
       multiHeadAttention},
      {"com.microsoft.GroupQueryAttention",
       {0, 5, 6},
       12,
       {{"causal", 1},
        {"do_rotary", 0},
        {"k_quant_type", StringRef("NONE")},
        {"kv_num_heads", none},
        {"local_window_size", -1},
        {"num_heads", none},
        {"qk_norm_epsilon", 1e-6},
        {"qk_output", 0},
        {"rotary_interleaved", 0},
        {"scale", 0.0},
        {"sliding_window_cache", 0},
        {"smooth_softmax", -1},
        {"softcap", 0.0},
        {"v_quant_type", StringRef("NONE")}},
       groupQueryAttention},
      // The CPU kernel reads `scale`, but does not use it.
      {"com.microsoft.RotaryEmbedding",
       {0, 1, 2, 3},
       4,
       {{"interleaved", 0},
        {"is_packed_batching", 0},
        {"num_heads", 0},
        {"rotary_embedding_dim", 0},
        {"scale", 1.0}},
       rotaryEmbedding},
  };
}

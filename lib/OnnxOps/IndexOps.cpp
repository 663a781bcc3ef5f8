// Adapters for the ONNX ops that pick, place, sort and accumulate by position.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// `place(x, updates, reduce)` is the scatter op.
static Expr
scatter(Node &n,
        function_ref<Expr(const Expr &, const Expr &, StringRef)> place) {
  constexpr std::array<StringRef, 5> reductions = {"assign", "add", "mul",
                                                   "max", "min"};
  size_t choice =
      n.choose("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (choice < reductions.size())
    return place(n[0], n[2], reductions[choice]);
  n.isExpansion = true;
  // A narrow type would overflow before the division.
  Builder &builder = n.b.getBuilder();
  bool isReal = isa<FloatType>(n[0].type());
  Type type = isReal ? Type(builder.getF64Type()) : builder.getI64Type();
  if (n[0].type().isUnsignedInteger(64))
    type = n[0].type();
  Expr sum = place(n[0].cast(type), n[2].cast(type), "add"),
       count = place(n.full(1, type, n[0].sizes()),
                     n.full(1, type, n[2].sizes()), "add");
  return n.narrow(isReal ? sum / count : floorDivide(sum, count));
}

static Expr convertScatterElements(Node &n) {
  return scatter(n, [&](const Expr &x, const Expr &updates, StringRef reduce) {
    return x.apply<PutAlongAxisOp>(
        {n[1], updates}, {{"axis", n.getInt("axis")}, {"reduce", reduce}});
  });
}

static Expr convertScatterNd(Node &n) {
  return scatter(n, [&](const Expr &x, const Expr &updates, StringRef reduce) {
    return x.apply<ScatterNdOp>({n[1], updates}, {{"reduce", reduce}});
  });
}

static Expr convertTensorScatter(Node &n) {
  Expr cache = n[0], update = n[1];
  int64_t axis = cache.axis(n.getInt("axis"));
  Expr index = n.iota(update.size(axis)).alignAt(axis, cache.rank());
  if (n.has(2))
    index = index + n[2].alignAt(0, cache.rank());
  if (n.choose("mode", {"linear", "circular"}) == 1)
    index = remainder(index, cache.size(axis));
  return cache.apply<PutAlongAxisOp>({index.expand(update.sizes()), update},
                                     {{"axis", axis}});
}

static Expr convertCumSum(Node &n) {
  return n[0].apply<CumSumOp>({}, {{"axis", n.getNumber(1, "axis", 0)},
                                   {"exclusive", n.getInt("exclusive") != 0},
                                   {"reverse", n.getInt("reverse") != 0}});
}

/// The element `distance` before each along `axis`, or else `outside`.
static Expr lookBack(Node &n, const Expr &x, int64_t axis, const Expr &distance,
                     double outside) {
  Expr index = n.iota(x.size(axis)) - distance;
  return where((index < 0).alignAt(axis, x.rank()), x.like(outside),
               x.gather(max(index, 0), axis));
}

/// Combines each prefix by recursive doubling, in log2(size) iterations.
static Expr
scanPrefixes(Node &n, const Expr &x, int64_t axis, double identity,
             function_ref<Expr(const Expr &, const Expr &)> combine) {
  Expr one = n.full(1, n.b.getBuilder().getI64Type()), size = x.size(axis);
  SmallVector<Value> results =
      buildWhile(n.b, one < size, {one, x}, [&](ValueRange values) {
        Expr distance(n.b, values[0]), sums(n.b, values[1]),
            next = distance * 2;
        return SmallVector<Value>{
            next < size, next,
            combine(lookBack(n, sums, axis, distance, identity), sums)};
      });
  return {n.b, results.back()};
}

static Expr convertCumProd(Node &n) {
  Expr x = n.wide(0);
  int64_t axis = x.axis(n.getNumber(1, "axis", 0));
  auto orient = [&](const Expr &y) {
    return n.getInt("reverse") ? buildFlip(y, {axis}) : y;
  };
  x = orient(x);
  if (n.getInt("exclusive"))
    x = lookBack(n, x, axis, 1, 1);
  return n.narrow(orient(scanPrefixes(
      n, x, axis, 1, [](const Expr &a, const Expr &b) { return a * b; })));
}

static Expr convertLogCumSumExp(Node &n) {
  return n.narrow(scanPrefixes(
      n, n[0].cast(n.b.getBuilder().getF64Type()), n[0].axis(n.getInt("axis")),
      -HUGE_VAL, [](const Expr &a, const Expr &b) {
        Expr top = max(a, b);
        return where(top.apply<IsInfOp>(), top,
                     top + (min(a, b) - top).apply<ExpOp>().apply<Log1pOp>());
      }));
}

static Exprs convertTopK(Node &n) {
  Exprs k = n.has(1) ? n.getSizes(1) : Exprs{toExpr(n.getInt("k"))};
  if (k.size() != 1)
    return {n.fail("its k must be one number")};
  auto [values, indices] =
      buildTopK(n[0], k.front(), n.getInt("axis"), n.getInt("largest") != 0);
  return {values, indices};
}

static Expr findTrue(const Expr &mask) {
  return buildNonZero(mask).squeeze({1});
}

static Expr convertNonZero(Node &n) {
  // onnxruntime takes a scalar for a vector.
  return buildNonZero(n[0].rank() == 0 ? n[0].flatten() : n[0])
      .transpose({1, 0});
}

static Expr convertCompress(Node &n) {
  return (n.has("axis") ? n[0] : n[0].flatten())
      .gather(findTrue(n[1]), n.getInt("axis"));
}

static Expr convertOneHot(Node &n) {
  Expr depth = n.scalar(1).toI64(), index = n[0].toI64();
  if (n.opset >= 11)
    index = where(index < 0, index + depth, index);
  return where(buildOneHot(index, depth, n.getInt("axis")), n[2].at(0, 1),
               n[2].at(0, 0));
}

static Expr convertReverseSequence(Node &n) {
  Expr x = n[0];
  int64_t time = x.axis(n.getInt("time_axis"));
  Expr step = n.iota(x.size(time)).alignAt(time, x.rank()),
       length = n[1].alignAt(x.axis(n.getInt("batch_axis")), x.rank());
  return x.takeAlong(
      where(step < length, length - 1 - step, step).expand(x.sizes()), time);
}

static Exprs convertUnique(Node &n) {
  Expr x = n.has("axis") ? n[0] : n[0].flatten();
  int64_t axis = x.axis(n.getInt("axis"));
  Expr count = x.size(axis),
       rows = x.moveAxis(axis, 0).unsqueeze({1}).flatten(1);
  if (rows.type().isInteger(1))
    rows = rows.toI64();
  // Stable sorts by each column, from the last, order the rows.
  Expr width = rows.size(1);
  Expr order =
      repeat(n, width, {n.iota(count)},
             [&](const Expr &iteration, const Exprs &last) {
               Expr keys =
                   rows.gather(width - 1 - iteration, 1).gather(last[0]);
               return Exprs{last[0].gather(keys.argsort(0))};
             })[0]
          .reshape({count});
  Expr sorted = rows.gather(order), position = n.iota(count);
  Expr isFirst =
      equal(position, 0) |
      (~equal(sorted, sorted.gather(max(position - 1, 0)))).reduce<AnyOp>({1});
  Expr starts = findTrue(isFirst), firsts = order.gather(starts);
  Expr ends = concat({starts, Expr::list(n.b, {count})}, 0)
                  .gather(n.iota(starts.size(0)) + 1);
  Expr counts = ends - starts,
       inverse =
           (isFirst.toI64().apply<CumSumOp>() - 1).gather(order.argsort(0));
  if (!n.getInt("sorted")) {
    Expr appearance = firsts.argsort(0);
    firsts = firsts.gather(appearance);
    counts = counts.gather(appearance);
    inverse = appearance.argsort(0).gather(inverse);
  }
  return {x.gather(firsts, axis), firsts, inverse, counts};
}

void from_onnx::addIndexAdapters(Adapters &adapters) {
  adapters.add("CumSum", convertCumSum);
  adapters.add("Scatter", convertScatterElements);
  adapters.add("ScatterElements", convertScatterElements);
  adapters.add("ScatterND", convertScatterNd);

  adapters.addExpansion("Compress", convertCompress);
  adapters.addExpansion("CumProd", convertCumProd);
  adapters.addExpansion("GatherND", [](Node &n) {
    return buildGatherNd(n[0], n[1], n.getInt("batch_dims"));
  });
  adapters.addExpansion("LogCumSumExp", convertLogCumSumExp);
  adapters.addExpansion("NonZero", convertNonZero);
  adapters.addExpansion("OneHot", convertOneHot);
  adapters.addExpansion("ReverseSequence", convertReverseSequence);
  adapters.addExpansion("TensorScatter", convertTensorScatter);
  adapters.addExpansion("TopK", convertTopK);
  adapters.addExpansion("Unique", convertUnique);
}

// Medians, unique elements, and running products and extremes.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

static Expr findNans(const Expr &x) { return ~equal(x, x); }

/// The median of the last axis, and where its one or two middle elements lie.
/// NaN sorts last, so to skip it is to shorten the row.
static std::pair<Expr, Expr> buildMedian(const Expr &x, bool averages,
                                         bool skipsNan) {
  Expr isNan = findNans(x), nans = isNan.toI64().sum(-1, /*keepdim=*/true);
  Expr count = x.size(-1) - nans, order = x.argsort(-1);
  Expr places =
      max(averages ? concat({count - 1, count}, -1) : count - 1, Expr(0));
  places = order.takeAlong(floorDivide(places, 2), -1);
  if (!skipsNan)
    places =
        where(0 < nans, isNan.toI64().apply<ArgMaxOp>({}, {{"keepdim", true}}),
              places);
  Expr values = x.takeAlong(places, -1), median = values.at(-1, 0);
  if (averages)
    median = where(equal(remainder(count, 2), 1).squeeze(-1), median,
                   (median + values.at(-1, 1)).apply<DivideOp>({x.like(2)}));
  return {median, skipsNan ? where(0 < count, places, -1) : places};
}

static auto median(StringRef input, StringRef output, StringRef indices,
                   bool skipsNan) {
  return [=](OpReader &op) {
    Expr x = op.input(input);
    Ints axes = op.fixedInts({"AxisTensor", "AxisTensorList"}, "axis"), order;
    bool keeps = op.getBool("keepdim", true),
         averages = op.getString("mode", "avg") == "avg";
    if (axes.empty() || x.rank() == 0)
      axes = llvm::to_vector(llvm::seq(x.rank()));
    for (int64_t &axis : axes)
      axis = x.axis(axis);
    Exprs sizes;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      bool stays = !llvm::is_contained(axes, axis);
      if (stays)
        order.push_back(axis);
      if (stays || keeps)
        sizes.push_back(stays ? x.size(axis) : 1);
    }
    int64_t kept = std::ssize(order);
    llvm::append_range(order, axes);
    Expr rows = x.rank() == 0 ? x.flatten() : x.transpose(order).flatten(kept);
    auto [values, places] = buildMedian(rows, averages, skipsNan);
    op.output(output, values.reshape(sizes));
    if (averages)
      sizes.push_back(2);
    op.sideOutput(indices, [&] { return places.reshape(sizes); });
  };
}

/// The order of a matrix's rows, as in a dictionary: a stable sort by each
/// column in turn, from the last to the first.
static Expr sortRows(OpReader &op, const Expr &rows) {
  if (rows.size(1).getLiteral() == 1)
    return rows.squeeze(1).argsort(0);
  Expr width = rows.size(1).toI64();
  SmallVector<Value> results =
      buildWhile(op, 0 < width, {width - 1, op.iota(rows.size(0))},
                 [&](ValueRange values) {
                   Expr column = op.wrap(values[0]), order = op.wrap(values[1]);
                   Expr keys = rows.gather(column, 1).gather(order);
                   return SmallVector<Value>{0 < column, column - 1,
                                             order.gather(keys.argsort(0))};
                 });
  return op.wrap(op.hasFailed() ? Value() : results[1]);
}

static void importUnique(OpReader &op) {
  op.ignore({"return_index", "return_inverse", "return_counts"});
  Expr x = op.input("X");
  Ints axes = op.getInts("axis");
  if (!op.getBool("is_sorted", false))
    op.refuse("is_sorted = false");
  Type type = op.getDtype("dtype", op.getI64());
  if (axes.empty() || x.rank() == 0) {
    x = x.flatten();
    axes = {0};
  }
  Expr rows = x.moveAxis(axes.front(), 0);
  rows = rows.reshape({rows.size(0), rows.count(1)});
  Expr order = sortRows(op, rows), sorted = rows.gather(order),
       place = op.iota(rows.size(0));
  Expr differs = ~equal(sorted, sorted.gather(max(place - 1, Expr(0))));
  Expr isFirst = equal(place, 0) |
                 (rows.size(1).getLiteral() == 1 ? differs.squeeze(1)
                                                 : differs.reduce<AnyOp>(1));
  Expr firsts = buildNonZero(isFirst).squeeze(1), picked = order.gather(firsts);
  op.sideOutput("Out", [&] { return x.gather(picked, axes.front()); });
  op.sideOutput("Indices", [&] { return picked.cast(type); });
  op.sideOutput("Index", [&] {
    return (isFirst.toI64().apply<CumSumOp>() - 1)
        .gather(order.argsort(0))
        .cast(type);
  });
  op.sideOutput("Counts", [&] {
    Expr ends = concat({firsts, Expr::list(op, rows.size(0))}, 0);
    return (ends.slice(0, 1, INT32_MAX) - firsts).cast(type);
  });
}

/// A scan of the last axis by doubling. After the step with distance d, each
/// element has been combined with the 2d - 1 before it.
static Expr
buildScan(OpReader &op, const Expr &x,
          function_ref<Expr(const Expr &earlier, const Expr &later)> combine) {
  Expr length = x.size(-1).toI64(), place = op.iota(x.size(-1));
  SmallVector<Value> results = buildWhile(
      op, 1 < length, {op.literal(1).toI64(), x}, [&](ValueRange values) {
        Expr distance = op.wrap(values[0]), now = op.wrap(values[1]);
        Expr earlier = now.gather(max(place - distance, Expr(0)), -1);
        return SmallVector<Value>{
            distance * 2 < length, distance * 2,
            where(distance <= place, combine(earlier, now), now)};
      });
  return op.wrap(op.hasFailed() ? Value() : results[1]);
}

static void importCumProd(OpReader &op) {
  Expr x = op.input("X");
  int64_t axis = op.getInt("dim", 0);
  bool reverses = op.getBool("reverse", false);
  Expr rows = x.rank() == 0 ? x.flatten() : x.moveAxis(axis, -1);
  if (reverses)
    rows = buildFlip(rows, -1);
  if (op.getBool("exclusive", false))
    rows =
        concat({x.like(1).expand(join({rows.sizes(0, rows.rank() - 1), {1}})),
                rows},
               -1)
            .slice(-1, 0, rows.size(-1));
  rows = buildScan(op, rows, [](auto &a, auto &b) { return a * b; });
  if (reverses)
    rows = buildFlip(rows, -1);
  op.output("Out", x.rank() == 0 ? rows.reshape({}) : rows.moveAxis(-1, axis));
}

/// Scans the positions. Of equal elements the last wins, and so does a NaN.
template <bool isMax>
static void importRunningExtreme(OpReader &op) {
  Expr x = op.input("x");
  int64_t axis = op.getInt("axis", -1);
  Expr rows = x.rank() == 0 ? x.flatten() : x.moveAxis(axis, -1);
  Expr places = buildScan(
      op, op.iota(rows.size(-1)).expand(rows.sizes()),
      [&](const Expr &earlier, const Expr &later) {
        Expr a = rows.takeAlong(earlier, -1), b = rows.takeAlong(later, -1);
        return where(findNans(b) | (isMax ? a <= b : b <= a), later, earlier);
      });
  auto restore = [&](const Expr &result) {
    return x.rank() == 0 ? result.reshape({}) : result.moveAxis(-1, axis);
  };
  Type type = op.getDtype("dtype", op.getI64());
  op.sideOutput("out", [&] { return restore(rows.takeAlong(places, -1)); });
  op.sideOutput("indices", [&] { return restore(places).cast(type); });
}

void paddle::addOrderImporters(OpImporters &importers) {
  importers["cummax"] = importRunningExtreme<true>;
  importers["cummin"] = importRunningExtreme<false>;
  importers["cumprod"] = importCumProd;
  importers["median"] = median("x", "out", "medians", /*skipsNan=*/false);
  importers["nanmedian"] = median("X", "Out", "MedianIndex", /*skipsNan=*/true);
  importers["unique"] = importUnique;
}

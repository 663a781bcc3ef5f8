// Builders that make, pick and rearrange elements.

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

/// The elements of a vector of static length, as literals where they are known.
static Exprs unpack(const Expr &vector, StringRef what) {
  GraphBuilder &b = vector.getBuilder();
  Expr flat = vector.toI64().flatten();
  if (!flat || !ShapeAnalysis::hasElements(flat)) {
    b.fail("the " + what + " need a short static length");
    return {};
  }
  Exprs elements;
  for (auto [i, dim] : llvm::enumerate(b.getShapes().getElements(flat)))
    elements.push_back(
        dim.isConstant() ? Expr::number(b, static_cast<double>(dim.getOffset()))
                         : flat.at(0, static_cast<int64_t>(i)));
  return elements;
}

Expr paddle::buildLogSoftmax(const Expr &x, int64_t axis) {
  // Paddle's CPU kernel raises whatever lies more than 64 below the maximum.
  Expr shifted = max(x - x.reduce<MaxOp>(axis, /*keepdim=*/true), -64);
  return shifted -
         shifted.apply<ExpOp>().sum(axis, /*keepdim=*/true).apply<LogOp>();
}

std::pair<Expr, Expr> paddle::buildTopK(const Expr &x, const Expr &k,
                                        int64_t axis, bool largest) {
  // The reshape checks that the axis has k elements to give.
  Expr count = k.getLiteral() ? k : k.reshape({});
  Expr order = x.argsort(axis, largest)
                   .slice(axis, 0, count)
                   .unflatten(axis, max(count, Expr(0)));
  return {x.takeAlong(order, axis), order};
}

Expr paddle::buildNonZero(const Expr &x) {
  Expr mask = x.cast(x.getBuilder().getBuilder().getI1Type());
  return mask.apply<NonZeroOp>({mask.toI64().apply<SumOp>()});
}

Expr paddle::buildGatherNd(const Expr &x, const Expr &index,
                           int64_t batchDims) {
  GraphBuilder &b = x.getBuilder();
  if (batchDims < 0 || batchDims >= index.rank())
    return x.wrap(b.fail("gather_nd cannot have " + Twine(batchDims) +
                         " batch axes with an index of rank " +
                         Twine(index.rank())));
  Exprs columns;
  for (int64_t axis = 0; axis < batchDims; ++axis)
    columns.push_back(
        index.like(Expr::iota(b, index.size(axis)))
            .alignAt(axis, index.rank())
            .expand(join({index.sizes(0, index.rank() - 1), {1}})));
  columns.push_back(index);
  return x.apply<GatherNdOp>({concat(columns, -1)});
}

Expr paddle::buildTile(const Expr &x, const Expr &repeats) {
  Exprs counts = unpack(repeats, "repeats");
  auto length = static_cast<int64_t>(counts.size());
  Expr result = x.unsqueeze(
      llvm::to_vector(llvm::seq(std::max<int64_t>(length - x.rank(), 0))));
  for (int64_t i = 0; i < length && result; ++i) {
    if (counts[i].getLiteral() == 1)
      continue;
    int64_t axis = result.rank() - length + i;
    Exprs target(result.rank() + 1, 1);
    target[axis] = counts[i];
    result = result.unsqueeze(axis).expand(target).flatten(axis, axis + 1);
  }
  return result;
}

Expr paddle::buildFlip(const Expr &x, ArrayRef<int64_t> axes) {
  Expr result = x;
  for (int64_t axis : axes)
    result = result.slice(axis, -1, -INT32_MAX, -1);
  return result;
}

/// A constant tensor of one element, as a literal.
static Expr toLiteral(const Expr &x) {
  if (!x || x.getLiteral())
    return x;
  std::optional<HostTensor> known =
      evaluateChain(x, x.getBuilder().getShapes());
  return known && known->size() == 1
             ? Expr::number(x.getBuilder(), known->getReal(0))
             : x;
}

Expr paddle::buildSteps(const Expr &start, const Expr &step,
                        const Expr &count) {
  return start.reshape({}) + Expr::iota(start.getBuilder(), toLiteral(count)) *
                                 start.like(step).reshape({});
}

Expr paddle::buildArange(const Expr &start, const Expr &end, const Expr &step) {
  if (!isa<FloatType>(start.type()))
    return start.like(start.toI64().apply<ArangeOp>(
        {start.like(end).toI64(), start.like(step).toI64()}));
  Expr distance = start.like(end).reshape({}) - start.reshape({});
  return buildSteps(start, step,
                    (distance / start.like(step).reshape({})).apply<CeilOp>());
}

Expr paddle::buildOneHot(const Expr &index, const Expr &depth, int64_t axis) {
  Expr column = index.toI64().unsqueeze(axis);
  return equal(column, Expr::iota(index.getBuilder(), depth)
                           .alignAt(column.axis(axis), column.rank()));
}

Expr paddle::buildTriangle(const Expr &x, const Expr &diagonal, bool upper) {
  GraphBuilder &b = x.getBuilder();
  Expr distance =
      Expr::iota(b, x.size(-1)) - Expr::iota(b, x.size(-2)).unsqueeze(1);
  return where(upper ? diagonal <= distance : distance <= diagonal, x,
               x.like(0));
}

static Expr padAxis(const Expr &x, int64_t axis, const Expr &before,
                    const Expr &after, PadMode mode, const Expr &value) {
  GraphBuilder &b = x.getBuilder();
  Expr size = x.size(axis);
  auto cut = [&](const Expr &y) {
    return y.slice(axis, max(0 - before, Expr(0)),
                   max(y.size(axis) + min(after, Expr(0)), Expr(0)));
  };
  if (mode == PadMode::Constant) {
    auto border = [&](const Expr &amount) {
      Exprs sizes = x.sizes();
      sizes[axis] = max(amount, Expr(0));
      return x.like(value).reshape({}).expand(sizes);
    };
    // A cut may reach into the other side's border.
    return cut(concat({border(before), x, border(after)}, axis));
  }
  Expr kept = cut(x);
  Expr index = Expr::iota(b, size + before + after) - max(before, Expr(0));
  size = kept.size(axis);
  if (mode == PadMode::Replicate)
    return kept.gather(clamp(index, 0, size - 1), axis);
  Expr period = max(mode == PadMode::Reflect ? size * 2 - 2 : size, Expr(1));
  index = remainder(index, period);
  return kept.gather(
      mode == PadMode::Reflect ? min(index, period - index) : index, axis);
}

Expr paddle::buildPad(const Expr &x, const Expr &amounts, PadMode mode,
                      const Expr &value) {
  Exprs sides = unpack(amounts, "paddings");
  if (static_cast<int64_t>(sides.size()) != 2 * x.rank())
    return x.wrap(x.getBuilder().fail("pad needs two amounts for each of its " +
                                      Twine(x.rank()) + " axes"));
  // `paddle.pad` holds a double, which cannot be every 64-bit integer.
  std::optional<double> fill = toLiteral(value).getLiteral();
  bool isPlain = mode == PadMode::Constant && fill &&
                 (isa<FloatType>(x.type()) || std::abs(*fill) < 0x1p53);
  SmallVector<int64_t> plain(sides.size());
  Expr result = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    double before = sides[2 * axis].getLiteral().value_or(-1),
           after = sides[2 * axis + 1].getLiteral().value_or(-1);
    if (isPlain && before >= 0 && after >= 0 && before + after < 0x1p62) {
      plain[2 * axis] = static_cast<int64_t>(before);
      plain[2 * axis + 1] = static_cast<int64_t>(after);
    } else if ((before != 0 || after != 0) && result) {
      result = padAxis(result, axis, sides[2 * axis], sides[2 * axis + 1], mode,
                       value);
    }
  }
  if (llvm::all_of(plain, [](int64_t amount) { return amount == 0; }))
    return result;
  return result.apply<PadOp>(
      {}, {{"paddings", plain}, {"value", fill.value_or(0)}});
}

Expr paddle::buildPadThenCut(const Expr &x, const Expr &amounts, PadMode mode,
                             const Expr &value) {
  if (mode == PadMode::Constant)
    return buildPad(x, amounts, mode, value);
  Exprs borders, cuts;
  for (const Expr &amount : unpack(amounts, "paddings")) {
    borders.push_back(max(amount, Expr(0)));
    cuts.push_back(min(amount, Expr(0)));
  }
  GraphBuilder &b = x.getBuilder();
  return buildPad(buildPad(x, Expr::list(b, borders), mode),
                  Expr::list(b, cuts), PadMode::Replicate);
}

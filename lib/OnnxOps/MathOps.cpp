// Adapters for ONNX's elementwise ops, reductions and matrix products.

#include "Definitions.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

template <typename To>
static Expr convertVariadic(Node &n) {
  Expr result = n[0];
  for (unsigned i = 1; i < n.op->getNumOperands(); ++i)
    result = result.apply<To>({n[i]});
  n.isExpansion |= n.op->getNumOperands() > 2;
  return result;
}

/// The exponent has another type than the base here.
static Expr convertPow(Node &n) {
  Type common = n[0].type();
  // The base's type may round the exponent, and an odd one would turn even.
  std::optional<HostTensor> exponent = HostTensor::get(Value(n[1]));
  if (!isa<FloatType>(common) || !exponent || !exponent->isSplat() ||
      Number::get(exponent->getReal(0), common).real != exponent->getReal(0))
    common = n.b.getBuilder().getF64Type();
  n.isExpansion = common != n[0].type();
  return n.narrow(n[0].cast(common).apply<PowOp>({n[1].cast(common)}));
}

/// A bound that is left out is the last finite number, and clips an infinity.
static Expr getClipBound(Node &n, StringRef name, unsigned input) {
  auto type = dyn_cast<FloatType>(n[0].type());
  if (n.has(name))
    return n.getFloat(name);
  if (n.has(input)) {
    std::optional<HostTensor> constant = HostTensor::get(Value(n[input]));
    return type && constant && constant->size() == 1 ? constant->getReal(0)
                                                     : n.scalar(input);
  }
  if (!type)
    return {};
  return APFloat::getLargest(type.getFloatSemantics(), name == "min")
      .convertToDouble();
}

static Expr convertClip(Node &n) {
  Expr x = n[0], low = getClipBound(n, "min", 1),
       high = getClipBound(n, "max", 2);
  std::optional<double> from = low.getLiteral(), to = high.getLiteral();
  if (from && to)
    return x.apply<ClipOp>({}, {{"min", *from}, {"max", *to}});
  if (!low && !high)
    return x.apply<ClipOp>();
  n.isExpansion = low && high;
  if (low)
    x = x.apply<MaximumOp>({x.like(low)});
  return high ? x.apply<MinimumOp>({x.like(high)}) : x;
}

static Expr convertBitCast(Node &n) {
  Type to = n.getType("to", {});
  // A bool is stored as a byte.
  if (n[0].type().isInteger(1) ? to.isInteger(8) || to.isInteger(1)
                               : n[0].type().isInteger(8) && to.isInteger(1))
    return n[0].cast(to);
  if (n[0].type().isInteger() &&
      to.isInteger(n[0].type().getIntOrFloatBitWidth()))
    return n[0].cast(to);
  return n[0].apply<BitcastOp>({}, {{"dtype", to}});
}

static Expr convertIsInf(Node &n) {
  Expr x = n[0], result = x.apply<IsInfOp>();
  if (!n.getInt("detect_negative"))
    result = result & (0 < x);
  return n.getInt("detect_positive") ? result : result & (x < 0);
}

static Expr convertShrink(Node &n) {
  Expr x = isa<FloatType>(n[0].type()) ? n.wide(0) : n[0].cast(n.getF32());
  double limit = n.getFloat("lambd"), bias = n.getFloat("bias");
  return n.narrow(where(x < -limit, x + bias, where(limit < x, x - bias, 0)));
}

static Expr swish(Node &n, const Expr &x) {
  double alpha = n.getFloat("alpha");
  return alpha == 1 ? x.apply<SiluOp>()
                    : x.apply<QuickGeluOp>({}, {{"alpha", alpha}});
}

static Expr convertGeGlu(Node &n) {
  bool isTanh = n.choose("approximate", {"none", "tanh"}) == 1;
  return n.narrow(n.wide(0).apply<GeluOp>({}, {{"approximate", isTanh}}) *
                  n.wide(1));
}

/// With `noop_with_empty_axes`, there may be none.
static Ints getReducedAxes(Node &n) {
  Ints axes = n.getList(1, "axes");
  return axes.empty() && !n.getInt("noop_with_empty_axes")
             ? range(0, n[0].rank())
             : axes;
}

template <typename To>
static Expr reduce(Node &n, const Expr &x) {
  return x.reduce<To>(getReducedAxes(n), n.getInt("keepdims") != 0);
}

template <typename OfNumbers, typename OfBools = OfNumbers>
static Expr convertReduce(Node &n) {
  return n[0].type().isInteger(1) ? reduce<OfBools>(n, n[0])
                                  : reduce<OfNumbers>(n, n[0]);
}

/// Integers go through f64 for their roots and logarithms.
static Expr asReal(Node &n) {
  return isa<FloatType>(n[0].type()) ? n.wide(0)
                                     : n[0].cast(n.b.getBuilder().getF64Type());
}

static Expr convertLogSumExp(Node &n) {
  Expr x = asReal(n);
  Ints axes = getReducedAxes(n);
  if (axes.empty())
    return n[0];
  return n.narrow(
      x.expandOp("paddle.logsumexp", {},
                 {{"axis", axes}, {"keepdim", n.getInt("keepdims") != 0}}));
}

Expr from_onnx::buildGemm(Node &n) {
  if (n.opset < 29 && !(n.requireRank(0, {2}) && n.requireRank(1, {2})))
    return n[0];
  double alpha = n.getFloat("alpha"), beta = n.getFloat("beta");
  bool isScaled = alpha != 1 || (beta != 1 && beta != 0 && n.has(2));
  // Integers are scaled as reals, and 16-bit floats are rounded once.
  bool widens = isScaled || n[0].type().getIntOrFloatBitWidth() == 16;
  Type type = widens ? asReal(n).type() : n[0].type();
  n.isExpansion = type != n[0].type();
  auto scale = [&](const Expr &x, double factor) {
    return factor == 1 ? x : x.apply<ScaleOp>({}, {{"scale", factor}});
  };
  Expr y =
      scale(n[0].cast(type).apply<MatmulOp>(
                {n[1].cast(type)}, {{"transpose_x", n.getInt("transA") != 0},
                                    {"transpose_y", n.getInt("transB") != 0}}),
            alpha);
  if (n.has(2) && beta != 0)
    y = y.apply<AddOp>({scale(n[2].cast(type), beta)});
  return n.narrow(y);
}

static Expr convertGroupedMatMul(Node &n) {
  if (!n.requireRank(0, {2}) || !n.requireRank(1, {3}) ||
      !n.requireRank(2, {2}))
    return n[0];
  Expr y = n.wide(0)
               .unsqueeze({1, 2})
               .apply<MatmulOp>({n.wide(1).gather(n[2])},
                                {{"transpose_y", n.getInt("transB") != 0}})
               .squeeze({2});
  return n.narrow(n.has(3) ? y + n.wide(3).gather(n[2]) : y);
}

/// Gaussian elimination. Each iteration takes as its pivot the largest entry of
/// a column, among the rows that have not held a pivot.
static Expr convertDet(Node &n) {
  if (n[0].rank() < 2)
    return n.fail("it needs matrices");
  Expr x = n[0].cast(n.b.getBuilder().getF64Type()), order = x.size(-1),
       rows = n.iota(order).unsqueeze({1});
  int64_t last = x.rank() - 1;
  Exprs results = repeat(
      n, order, {x, n.full(1, x.type(), join({x.sizes(0, last - 1), {1, 1}}))},
      [&](const Expr &k, const Exprs &values) -> Exprs {
        auto column = [&](const Expr &m) {
          return m.gather(k.unsqueeze({0}), last);
        };
        Expr m = values[0];
        Expr best = where(rows < k, -1, column(m).apply<AbsOp>())
                        .apply<ArgMaxOp>({}, {{"axis", -2}, {"keepdim", true}});
        Expr swapped =
            where(equal(rows, k), best, where(equal(rows, best), k, rows));
        m = m.takeAlong(swapped.expand(x.sizes()), last - 1);
        Expr top = m.gather(k.unsqueeze({0}), last - 1), pivot = column(top);
        Expr factors =
            where((k < rows) & ~equal(pivot, 0), column(m) / pivot, 0);
        return {m - factors * top,
                values[1] * where(equal(best, k), pivot, pivot * -1)};
      });
  return n.narrow(results[1].squeeze({-2, -1}));
}

void from_onnx::addMathAdapters(Adapters &adapters) {
  adapters.add("CastLike", [](Node &n) { return n[0].cast(n[1].type()); });
  adapters.add("Clip", convertClip);
  adapters.add("Gemm", buildGemm);
  adapters.add("Max", convertVariadic<MaximumOp>);
  adapters.add("Min", convertVariadic<MinimumOp>);
  // What reaches an adapter is a tensor or left out, and never an optional.
  adapters.add("OptionalGetElement", [](Node &n) { return n[0]; });
  adapters.add("OptionalHasElement", [](Node &n) {
    return n.full(n.has(0), n.b.getBuilder().getI1Type());
  });
  adapters.add("Pow", convertPow);
  adapters.add("ReduceMax", convertReduce<MaxOp, AnyOp>);
  adapters.add("ReduceMean", convertReduce<MeanOp>);
  adapters.add("ReduceMin", convertReduce<MinOp, AllOp>);
  adapters.add("ReduceProd", convertReduce<ProdOp>);
  adapters.add("ReduceSum", convertReduce<SumOp>);
  adapters.add("Sum", convertVariadic<AddOp>);
  adapters.add("Swish", [](Node &n) { return swish(n, n[0]); });

  adapters.addExpansion("BitCast", convertBitCast);
  adapters.addExpansion("Det", convertDet);
  adapters.addExpansion("Einsum", [](Node &n) {
    return buildEinsum(n.getString("equation"), n.getInputs());
  });
  adapters.addExpansion("GeGLU", convertGeGlu);
  adapters.addExpansion("GroupedMatMul", convertGroupedMatMul);
  adapters.addExpansion("IsInf", convertIsInf);
  adapters.addExpansion("Mean", [](Node &n) {
    return convertVariadic<AddOp>(n) / n.op->getNumOperands();
  });
  adapters.addExpansion("ReduceL1", [](Node &n) {
    return reduce<SumOp>(n, n[0].apply<AbsOp>());
  });
  adapters.addExpansion("ReduceL2", [](Node &n) {
    return n.narrow(
        reduce<SumOp>(n, asReal(n).apply<SquareOp>()).apply<SqrtOp>());
  });
  adapters.addExpansion("ReduceLogSum", [](Node &n) {
    return n.narrow(reduce<SumOp>(n, asReal(n)).apply<LogOp>());
  });
  adapters.addExpansion("ReduceLogSumExp", convertLogSumExp);
  adapters.addExpansion("ReduceSumSquare", [](Node &n) {
    return n.narrow(reduce<SumOp>(n, n.wide(0).apply<SquareOp>()));
  });
  adapters.addExpansion("Shrink", convertShrink);
  adapters.addExpansion("SwiGLU", [](Node &n) {
    return n.narrow(swish(n, n.wide(0)) * n.wide(1));
  });
}

// Adapters for ONNX's softmaxes, norms and losses.

#include "Node.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// Before opset 13, one call spans all axes from `axis` on.
static Expr alongAxis(Node &n, function_ref<Expr(const Expr &, int64_t)> call) {
  Expr x = n[0];
  bool flattens = n.opset < 13;
  int64_t axis = n.getInt("axis", flattens ? 1 : -1);
  if (!flattens || x.axis(axis) == x.rank() - 1)
    return call(x, axis);
  n.isExpansion = true;
  return call(x.flatten(axis), -1).reshape(x.sizes());
}

static Expr convertSoftmax(Node &n) {
  return alongAxis(n, [](const Expr &x, int64_t axis) {
    return x.apply<SoftmaxOp>({}, {{"axis", axis}});
  });
}

/// log(sum(exp(shifted))), where the largest of `shifted` is 0. Its term of 1
/// stays out of the sum, which it would swallow when one class is near certain.
static Expr logOfSum(const Expr &shifted, ArrayRef<int64_t> axes) {
  Expr isTop = equal(shifted, 0);
  return (where(isTop, 0, shifted.apply<ExpOp>()).sum(axes, /*keepdim=*/true) +
          (shifted.like(isTop).sum(axes, /*keepdim=*/true) - 1))
      .apply<Log1pOp>();
}

static Expr logSoftmax(const Expr &x, int64_t axis) {
  Expr shifted = x - x.reduce<MaxOp>({axis}, /*keepdim=*/true);
  return shifted - logOfSum(shifted, {axis});
}

/// A decomposed LogSoftmax gets the same care.
static Expr convertLog(Node &n) {
  auto sum = n.op->getOperand(0).getDefiningOp<SumOp>();
  auto exp = sum ? sum.getX().getDefiningOp<ExpOp>() : nullptr;
  auto shift = exp ? exp.getX().getDefiningOp<SubtractOp>() : nullptr;
  auto top = shift ? shift.getY().getDefiningOp<MaxOp>() : nullptr;
  if (!top || top.getX() != shift.getX() || !top.getKeepdim() ||
      !sum.getKeepdim() || sum.getAxis().empty() ||
      sum.getReducedAxes() != top.getReducedAxes())
    return n[0].apply<LogOp>();
  n.isExpansion = true;
  return n.narrow(logOfSum(n.wide(0).like({n.b, shift}), sum.getAxis()));
}

static Expr convertHardmax(Node &n) {
  return alongAxis(n, [](const Expr &x, int64_t axis) {
    return x.like(buildOneHot(x.apply<ArgMaxOp>({}, {{"axis", axis}}),
                              x.size(axis), x.axis(axis)));
  });
}

static Expr mean(const Expr &x, ArrayRef<int64_t> axes) {
  return x.reduce<MeanOp>(axes, /*keepdim=*/true);
}

static Exprs convertBatchNorm(Node &n) {
  Expr x = n[0];
  Setting epsilon = {"epsilon", n.getFloat("epsilon")};
  if (!n.getInt("spatial"))
    return {n.fail("statistics for each element are not supported")};
  if (!n.getInt("training_mode")) {
    if (n.op->getNumResults() > 1)
      return {n.fail("training before opset 14 is not supported")};
    // Statistics may be wider than the input, whose type would not hold them.
    for (const Expr &weight : {n[1], n[3]})
      if (weight.type().getIntOrFloatBitWidth() >
          x.type().getIntOrFloatBitWidth())
        x = weight.like(x);
    n.isExpansion = x.type() != n[0].type();
    return {n.narrow(x.apply<BatchNormOp>(
        {x.like(n[3]), x.like(n[4]), x.like(n[1]), x.like(n[2])}, {epsilon}))};
  }
  n.isExpansion = true;
  x = n.wide(0);
  Ints axes = range(1, x.rank());
  if (axes.empty())
    return {n.fail("it needs an input of rank 2 or more")};
  axes.front() = 0;
  Expr centre = mean(x, axes),
       variance = mean((x - centre).apply<SquareOp>(), axes).flatten();
  centre = centre.flatten();
  double momentum = n.getFloat("momentum");
  auto update = [&](unsigned input, const Expr &current) {
    return n[input].like(n.wide(input) * momentum + current * (1 - momentum));
  };
  // Runtimes fold the mean into the bias, which cancels if the variance is 0.
  Expr centred = x - centre.alignAt(1, x.rank());
  return {n.narrow(centred.apply<BatchNormOp>(
              {centre * 0, variance, x.like(n[1]), x.like(n[2])}, {epsilon})),
          update(3, centre), update(4, variance)};
}

/// A trailing norm's weights may also vary along the leading axes, which those
/// of the paddle ops may not.
static bool fitsNorm(Node &n, int64_t axis) {
  return std::max(n[1].rank(), n[2].rank()) <= n[0].rank() - axis;
}

static Exprs convertLayerNorm(Node &n) {
  int64_t axis = n[0].axis(n.getInt("axis"));
  Expr bias = n.has(2) ? n[2] : n.full(0, n[0].type());
  if (!n.wants(1) && !n.wants(2) && fitsNorm(n, axis))
    return {n[0].apply<LayerNormOp>({n[1], bias},
                                    {{"epsilon", n.getFloat("epsilon")},
                                     {"begin_norm_axis", n.getInt("axis")}})};
  n.isExpansion = true;
  Ints axes = range(axis, n[0].rank());
  Expr x = n.wide(0), centre = mean(x, axes);
  Expr factor =
      (mean((x - centre).apply<SquareOp>(), axes) + n.getFloat("epsilon"))
          .apply<RsqrtOp>();
  Type stash = n.getType("stash_type", n.getF32());
  return {n.narrow((x - centre) * factor * n.wide(1) + x.like(bias)),
          centre.cast(stash), factor.cast(stash)};
}

static Expr convertRmsNorm(Node &n) {
  Expr x = n[0];
  n.isExpansion =
      x.type() != n[1].type() || !fitsNorm(n, x.axis(n.getInt("axis")));
  Expr y = x.apply<RmsNormOp>({n.isExpansion ? n.full(1, x.type()) : n[1]},
                              {{"epsilon", n.getFloat("epsilon")},
                               {"begin_norm_axis", n.getInt("axis")}});
  return n.isExpansion ? n[1].like(y) * n[1] : y;
}

static Expr convertGroupNorm(Node &n) {
  int64_t groups = n.getInt("num_groups");
  // Before opset 21, the weights are those of whole groups.
  auto perChannel = [&](const Expr &weight) {
    return n.opset >= 21
               ? weight
               : weight.unsqueeze({1})
                     .expand(
                         {1, floorDivide(n[0].size(1),
                                         toExpr(std::max<int64_t>(groups, 1)))})
                     .flatten();
  };
  n.isExpansion = n.opset < 21;
  return n[0].apply<GroupNormOp>(
      {perChannel(n[1]), perChannel(n[2])},
      {{"groups", groups}, {"epsilon", n.getFloat("epsilon")}});
}

static Expr convertLpNorm(Node &n) {
  int64_t p = n.getInt("p"), axis = n.getInt("axis");
  if (p != 1 && p != 2)
    return n.fail("its p must be 1 or 2");
  // Scaling by the largest element keeps the squares in range.
  Expr x = n.wide(0), top = x.apply<AbsOp>().reduce<MaxOp>({axis}, true);
  x = x / where(equal(top, 0) | top.apply<IsInfOp>(), 1, top);
  Expr norm = p == 1 ? x.apply<AbsOp>().sum({axis}, true)
                     : (x * x).sum({axis}, true).apply<SqrtOp>();
  return n.narrow(x / where(equal(norm, 0), 1, norm));
}

static Expr convertMeanVarianceNorm(Node &n) {
  Ints axes = n.getInts("axes");
  if (axes.empty())
    axes = range(0, n[0].rank());
  Expr x = n.wide(0);
  x = x - mean(x, axes);
  return n.narrow(x /
                  (mean(x * x, axes).apply<SqrtOp>() + n.getFloat("epsilon")));
}

static Expr convertLrn(Node &n) {
  int64_t size = n.getInt("size");
  if (size < 1 || n[0].rank() < 3)
    return n.fail("it needs a positive size and an input of rank 3 or more");
  return n.narrow(n.wide(0).expandOp("paddle.lrn", {},
                                     {{"before", (size - 1) / 2},
                                      {"after", size / 2},
                                      {"alpha", n.getFloat("alpha")},
                                      {"beta", n.getFloat("beta")},
                                      {"k", n.getFloat("bias")}}));
}

/// `logs` is [batch, classes, ...], and the node's other inputs are the targets
/// and the weights of the classes.
static Expr buildLoss(Node &n, const Expr &logs) {
  Expr target = n[1].toI64(), weight = n.full(1, logs.type(), target.sizes()),
       isIgnored;
  if (n.has("ignore_index")) {
    isIgnored = equal(target, toExpr(n.getInt("ignore_index")));
    target = where(isIgnored, 0, target);
  }
  if (n.has(2))
    weight = n.wide(2).gather(target);
  Expr loss =
      logs.takeAlong(target.unsqueeze({1}), 1).squeeze({1}) * -1 * weight;
  if (isIgnored) {
    loss = where(isIgnored, 0, loss);
    weight = where(isIgnored, 0, weight);
  }
  Ints all = range(0, loss.rank());
  size_t reduction = n.choose("reduction", {"none", "sum", "mean"});
  if (reduction > 0)
    loss = loss.sum(all);
  return n.narrow(reduction == 2 ? loss / weight.sum(all) : loss);
}

void from_onnx::addNormAdapters(Adapters &adapters) {
  adapters.add("BatchNormalization", convertBatchNorm);
  adapters.add("GroupNormalization", convertGroupNorm);
  adapters.add("LayerNormalization", convertLayerNorm);
  adapters.add("Log", convertLog);
  adapters.add("RMSNormalization", convertRmsNorm);
  adapters.add("Softmax", convertSoftmax);

  adapters.addExpansion("Hardmax", convertHardmax);
  adapters.addExpansion("LogSoftmax", [](Node &n) {
    return alongAxis(n, [&](const Expr &x, int64_t axis) {
      return n.narrow(logSoftmax(x.cast(n.wide(0).type()), axis));
    });
  });
  adapters.addExpansion("LpNormalization", convertLpNorm);
  adapters.addExpansion("LRN", convertLrn);
  adapters.addExpansion("MeanVarianceNormalization", convertMeanVarianceNorm);
  adapters.addExpansion("NegativeLogLikelihoodLoss",
                        [](Node &n) { return buildLoss(n, n.wide(0)); });
  adapters.addExpansion("SoftmaxCrossEntropyLoss", [](Node &n) {
    Expr logs = logSoftmax(n.wide(0), 1);
    return Exprs{buildLoss(n, logs), n.narrow(logs)};
  });
}

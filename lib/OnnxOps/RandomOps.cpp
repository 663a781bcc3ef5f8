// Adapters for the ONNX ops that draw random numbers.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static Sampler getSampler(Node &n) {
  if (!n.has("seed"))
    return {};
  // Dropout's is an integer, and the others' a float.
  return {n.getInt(
      "seed",
      Number::get(n.getFloat("seed"), n.b.getBuilder().getI64Type()).integer)};
}

static Expr getShape(Node &n) {
  return n.has(0) ? n[0].apply<ShapeOp>()
                  : Expr(n.b, n.b.integers(n.getInts("shape")));
}

static Type getDtype(Node &n) {
  return n.getType("dtype", n.has(0) ? n[0].type() : n.getF32());
}

static Expr convertNormal(Node &n) {
  return getSampler(n).gaussian(getShape(n), getDtype(n)) *
             n.getFloat("scale") +
         n.getFloat("mean");
}

static Expr convertUniform(Node &n) {
  double low = n.getFloat("low");
  return getSampler(n).uniform(getShape(n), getDtype(n)) *
             (n.getFloat("high") - low) +
         low;
}

static Expr convertMultinomial(Node &n) {
  n.requireRank(0, {2});
  return getSampler(n)
      .choose(n.wide(0).apply<SoftmaxOp>(), toExpr(n.getInt("sample_size")),
              /*replaces=*/true)
      .cast(getDtype(n));
}

/// Whether a flag or a ratio is known to be 0.
static bool isZero(Node &n, unsigned input) {
  std::optional<HostTensor> constant = evaluateChain(n[input], n.b.getShapes());
  if (!constant)
    wantConstant(n[input]);
  return constant && constant->size() == 1 && constant->getReal(0) == 0;
}

static Exprs convertDropout(Node &n) {
  if (!n.has(2) || isZero(n, 2) || (n.has(1) && isZero(n, 1))) {
    Exprs results = {n[0].apply<DropoutOp>()};
    if (n.wants(1))
      results.push_back(n.full(
          1, n.opset < 10 ? n[0].type() : getBoolType(n[0]), n[0].sizes()));
    return results;
  }
  n.isExpansion = true;
  Expr x = n.wide(0),
       kept = where(n.scalar(2), 1 - x.like(n.has(1) ? n.scalar(1) : 0.5), 1);
  Expr mask = getSampler(n).bernoulli(kept.expand(x.sizes()));
  return {n.narrow(where(mask, x / kept, 0)), mask};
}

void from_onnx::addRandomAdapters(Adapters &adapters) {
  adapters.add("Dropout", convertDropout);

  // The op's function body, which onnxruntime runs, gives 1 where the draw is
  // above the input. That is the opposite of what its description says.
  adapters.add("Bernoulli", [](Node &n) {
    return (~getSampler(n).bernoulli(n[0])).cast(getDtype(n));
  });
  adapters.addExpansion("Multinomial", convertMultinomial);
  adapters.addExpansion("RandomNormal", convertNormal);
  adapters.addExpansion("RandomNormalLike", convertNormal);
  adapters.addExpansion("RandomUniform", convertUniform);
  adapters.addExpansion("RandomUniformLike", convertUniform);
}

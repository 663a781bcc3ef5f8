// Ops that draw random numbers.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// Takes the sizes of the result and its element type.
using Distribution = Expr (*)(OpReader &, const Expr &, Type);
} // namespace

/// An op with a seed other than 0 starts a generator anew on every call.
static Sampler readSeed(OpReader &op) {
  int64_t seed = op.getInt("seed", 0);
  return seed == 0 ? Sampler{} : Sampler{seed, /*repeats=*/true};
}

static Expr stretch(const Expr &x, const Expr &scale, const Expr &offset) {
  Expr scaled = scale.getLiteral() == 1.0 ? x : x * x.like(scale);
  return offset.getLiteral() == 0.0 ? scaled : scaled + x.like(offset);
}

static Expr drawGaussian(OpReader &op, const Expr &shape, Type type) {
  return stretch(readSeed(op).gaussian(shape, type), op.getReal("std", 1),
                 op.getReal("mean", 0));
}

static Expr drawUniform(OpReader &op, const Expr &shape, Type type) {
  op.expect("diag_num", 0);
  op.ignore({"diag_step", "diag_val"});
  Expr low = op.number({}, "min", -1), high = op.number({}, "max", 1);
  return stretch(readSeed(op).uniform(shape, type), high - low, low);
}

static Expr drawIntegers(OpReader &op, const Expr &shape, Type type) {
  Expr low = op.number({}, "low", 0), high = op.number({}, "high", 0);
  Expr real = readSeed(op).uniform(shape, op.getBuilder().getF64Type());
  return ((real * real.like(high - low)).toI64() + low).cast(type);
}

static auto inGivenShape(Distribution draw, bool givesIntegers = false) {
  return [=](OpReader &op) {
    op.output(
        "Out",
        draw(op, op.sizes({"ShapeTensor", "ShapeTensorList"}, "shape"),
             op.getDtype("dtype", givesIntegers ? op.getI64() : op.getF32())));
  };
}

static auto inBatchShape(Distribution draw) {
  return [=](OpReader &op) {
    op.output("Out",
              draw(op, readBatchShape(op), op.getDtype("dtype", op.getF32())));
  };
}

static auto inShapeOf(StringRef input, StringRef output, Distribution draw) {
  return [=](OpReader &op) {
    Expr x = op.input(input);
    op.output(output, draw(op, x.apply<ShapeOp>(), x.type()));
  };
}

void paddle::addRandomImporters(OpImporters &importers) {
  importers["gaussian_random"] = inGivenShape(drawGaussian);
  importers["gaussian_random_batch_size_like"] = inBatchShape(drawGaussian);
  importers["gaussian_inplace"] = inShapeOf("x", "out", drawGaussian);
  importers["uniform_random"] = inGivenShape(drawUniform);
  importers["uniform_random_batch_size_like"] = inBatchShape(drawUniform);
  importers["uniform_random_inplace"] = inShapeOf("X", "Out", drawUniform);
  importers["randint"] = inGivenShape(drawIntegers, /*givesIntegers=*/true);
  importers["bernoulli"] = [](OpReader &op) {
    Expr x = op.input("X");
    op.output("Out", Sampler().bernoulli(x).cast(x.type()));
  };
  importers["multinomial"] = [](OpReader &op) {
    op.output("Out",
              Sampler().choose(op.input("X"), op.number({}, "num_samples", 1),
                               op.getBool("replacement", false)));
  };
  importers["randperm"] = [](OpReader &op) {
    op.output("Out", readSeed(op)
                         .uniform(op.wrap(op.integers({op.getInt("n", 0)})),
                                  op.getBuilder().getF64Type())
                         .argsort(0)
                         .cast(op.getDtype("dtype", op.getI64())));
  };
}

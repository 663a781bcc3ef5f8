// Adapters for ONNX's quantized ops.

#include "Quantized.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static bool isSingle(const Expr &parameter) {
  return parameter.rank() <= 1 && parameter.count().getLiteral() == 1.0;
}

Expr from_onnx::asScalar(const Expr &parameter) {
  return parameter.rank() == 1 && isSingle(parameter) ? parameter.reshape({})
                                                      : parameter;
}

Expr from_onnx::getZero(Node &n, unsigned input, Type type) {
  return n.has(input) ? asScalar(n[input]) : n.full(0, type);
}

Expr from_onnx::quantize(const Expr &x, const Expr &scale, const Expr &zero) {
  return x.apply<QuantizeOp>({x.like(scale), zero});
}

Expr from_onnx::rescale(const Expr &sums, const Expr &factor) {
  return factor.like(sums) * factor;
}

/// Whether both sizes are static, and differ.
static bool differ(const Expr &a, const Expr &b) {
  return a.getLiteral() && b.getLiteral() && a.getLiteral() != b.getLiteral();
}

static std::string describe(const Expr &size) {
  return std::to_string(std::llround(size.getLiteral().value_or(-1)));
}

static void checkParameter(Node &n, const Expr &parameter, StringRef name,
                           const Expr &x) {
  if (isSingle(parameter))
    return;
  int64_t axis = x.axis(n.getInt("axis")), block = n.getInt("block_size");
  if (block < 0)
    n.fail("its block_size is " + Twine(block));
  if (parameter.rank() != (block == 0 ? 1 : x.rank()))
    n.fail("its " + name + " has rank " + Twine(parameter.rank()) +
           ", but with a block_size of " + Twine(block) + " needs rank " +
           Twine(block == 0 ? 1 : x.rank()));
  for (int64_t i = 0; i < parameter.rank() && !n.b.hasFailed(); ++i) {
    Expr wanted =
        block == 0  ? x.size(axis)
        : i == axis ? floorDivide(x.size(i) + toExpr(block - 1), toExpr(block))
                    : x.size(i);
    if (differ(parameter.size(i), wanted))
      n.fail("its " + name + " has " + describe(parameter.size(i)) +
             " values along axis " + Twine(block == 0 ? axis : i) +
             ", where its input" +
             (block == 0 ? " needs " : " and block_size need ") +
             describe(wanted));
  }
}

/// Calls `build` with `x`, a scale and a zero point that broadcast. Where the
/// blocks divide their axis, they are an axis of their own meanwhile.
static Expr withParameters(
    Node &n, Expr x, Expr scale, Expr zero,
    function_ref<Expr(const Expr &, const Expr &, const Expr &)> build) {
  checkParameter(n, scale, "scale", x);
  checkParameter(n, zero, "zero point", x);
  if (n.b.hasFailed())
    return x;
  if (isSingle(scale) && isSingle(zero))
    return build(x, asScalar(scale), asScalar(zero));
  if (isSingle(zero))
    zero = zero.expand(scale.sizes());
  if (isSingle(scale))
    scale = scale.expand(zero.sizes());
  int64_t axis = x.axis(n.getInt("axis")), block = n.getInt("block_size");
  Exprs sizes = x.sizes();
  std::optional<double> length = sizes[axis].getLiteral();
  bool divides = block > 0 && length && std::llround(*length) % block == 0;
  for (Expr *parameter : {&scale, &zero}) {
    if (block == 0)
      *parameter = parameter->alignAt(0, x.rank()).moveAxis(0, axis);
    else if (divides)
      *parameter = parameter->unsqueeze({axis + 1});
    else
      *parameter = parameter->gather(
          floorDivide(n.iota(sizes[axis]), toExpr(block)), axis);
  }
  if (!divides)
    return build(x, scale, zero);
  x = x.unflatten(axis, {*length / static_cast<double>(block), toExpr(block)});
  return build(x, scale, zero).reshape(sizes);
}

Expr from_onnx::convertQuantize(Node &n) {
  Type precision = n.getType(
      "precision", isa<FloatType>(n[1].type()) ? n[1].type() : n.getF32());
  Type type = n.getType("output_dtype",
                        n.has(2) ? n[2].type()
                                 : n.b.getBuilder().getIntegerType(8, false));
  if (!isa<IntegerType>(type))
    return n.fail("it must give integers");
  return withParameters(
      n, n[0].cast(precision), n[1].cast(precision),
      n.has(2) ? n[2].cast(type) : n.full(0, type),
      [&](const Expr &x, const Expr &scale, const Expr &zero) {
        // A quotient of 16-bit floats is rounded to their precision first.
        return precision.isF32()
                   ? quantize(x, scale, zero)
                   : quantize((x / scale).cast(n.getF32()), 1, zero);
      });
}

Expr from_onnx::convertDequantize(Node &n) {
  Expr numbers = n.unpacked(0),
       zeros = n.has(2) ? n.unpacked(2) : n.full(0, numbers.type());
  if (zeros.type() != numbers.type())
    return n.fail("its zero point is not of the type of its input");
  return withParameters(n, numbers, n[1].cast(n.getF32()), zeros,
                        [](const Expr &x, const Expr &scale, const Expr &zero) {
                          return x.apply<DequantizeOp>({scale, zero});
                        })
      .cast(n.getType("output_dtype", n[1].type()));
}

static Exprs quantizeDynamically(const Expr &x) {
  GraphBuilder &b = x.getBuilder();
  StringRef name = DynamicQuantizeOp::getOperationName();
  // Only an op of one result folds.
  bool isConstant = !b.hasFailed() && HostTensor::get(Value(x));
  return llvm::map_to_vector<4>(
      isConstant ? b.expand(name, {x}, {}, 3)
                 : b.createAll({name, b.getContext()}, {x}, {}, 3),
      [&](Value value) { return x.wrap(value); });
}

/// A vector for the rows of a matrix, as a column.
static Expr byRow(const Expr &parameter) {
  return parameter.rank() == 1 && !isSingle(parameter)
             ? parameter.unsqueeze({1})
             : asScalar(parameter);
}

Expr from_onnx::multiplyIntegers(Node &n, const Expr &x, const Expr &y,
                                 const Expr &xZero, const Expr &yZero) {
  return x.apply<MatmulIntegerOp>(
      {y, xZero ? byRow(xZero) : n.full(0, x.type()),
       yZero ? asScalar(yZero) : n.full(0, y.type())});
}

Expr from_onnx::multiplyDynamically(Node &n, const Expr &x, const Expr &weights,
                                    const Expr &scale, const Expr &zero) {
  Exprs quantized = quantizeDynamically(x);
  return rescale(multiplyIntegers(n, quantized[0], weights, quantized[2], zero),
                 quantized[1] * asScalar(scale));
}

static Expr convertQLinearMatMul(Node &n) {
  auto real = [&](unsigned input) { return n[input].cast(n.getF32()); };
  return quantize(rescale(multiplyIntegers(n, n[0], n[3], n[2], n[5]),
                          byRow(real(1)) * asScalar(real(4)) / byRow(real(6))),
                  1, byRow(n[7]));
}

/// The arguments are the positions of inputs.
static Expr convolveIntegers(Node &n, const Expr &x, unsigned xZero,
                             unsigned filter, unsigned filterZero) {
  Expr zero = getZero(n, filterZero, n[filter].type());
  return buildIntegerConv(x, n[filter], getZero(n, xZero, x.type()),
                          zero.rank() == 0 ? zero
                                           : zero.alignAt(0, n[filter].rank()),
                          getConvSettings(n, n[filter]));
}

Expr from_onnx::buildQLinearConv(Node &n, const Expr &x) {
  if (!isSingle(n[1]) || !isSingle(n[6]) || !isSingle(n[7]))
    return n.fail(
        "its input and its output take one scale and zero point each");
  if (!isSingle(n[4]) &&
      (n[4].rank() != 1 || differ(n[4].size(0), n[3].size(0))))
    return n.fail("its weights need one scale, or one for each output channel");
  Expr sums = convolveIntegers(n, x, 2, 3, 5);
  if (n.has(8))
    sums = sums + n[8].alignAt(1, sums.rank());
  return quantize(rescale(sums, (n[1] * n[4] / n[6]).alignAt(1, sums.rank())),
                  1, asScalar(n[7]));
}

void from_onnx::addQuantizeAdapters(Adapters &adapters) {
  adapters.addExpansion("ConvInteger", [](Node &n) {
    return convolveIntegers(n, n[0], 2, 1, 3);
  });
  adapters.addExpansion("DequantizeLinear", convertDequantize);
  adapters.addExpansion("DynamicQuantizeLinear",
                        [](Node &n) { return quantizeDynamically(n[0]); });
  adapters.addExpansion("MatMulInteger", [](Node &n) {
    return multiplyIntegers(n, n[0], n[1], n[2], n[3]);
  });
  adapters.addExpansion("QLinearConv",
                        [](Node &n) { return buildQLinearConv(n, n[0]); });
  adapters.addExpansion("QLinearMatMul", convertQLinearMatMul);
  adapters.addExpansion("QuantizeLinear", convertQuantize);
}

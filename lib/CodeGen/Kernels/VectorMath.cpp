// Formulas on vectors, with approximations in place of libm's scalar functions.

#include "Vectors.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;

/// The highest power comes first.
Value VectorKernel::polynomial(Value x, ArrayRef<double> coefficients) {
  Value result = splat(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    result = fma(result, x, splat(coefficient));
  return result;
}

/// exp(x) = 2^(n - 1) * 2 exp(r), with n = round(x / ln 2) and r = x - n ln 2.
/// Results below 2^-125 become 0, and large ones overflow to infinity.
Value VectorKernel::exp(Value x) {
  x = apply(clamp(input(0), -87.3, 89), x);
  // Adding 1.5 * 2^23 leaves an integer in the low bits: here n - 1, biased.
  constexpr double shifter = 0x1.8p23 + 126;
  Value shifted = fma(x, splat(M_LOG2E), splat(shifter));
  Value n = apply(input(0) - shifter, shifted);
  Value r =
      fma(n, splat(2.1219444005469057e-4), fma(n, splat(-0.693359375), x));
  Value twice = polynomial(r, {2.750262912e-3, 1.673789534e-2, 8.333907550e-2,
                               3.333303640e-1, 9.999997714e-1, 2, 2});
  VectorType bits = type.clone(b.getI32Type());
  Value exponent = arith::ShLIOp::create(
      b, arith::BitcastOp::create(b, bits, shifted),
      arith::ConstantOp::create(b, DenseElementsAttr::get(bits, 23)));
  return arith::MulFOp::create(b, twice,
                               arith::BitcastOp::create(b, type, exponent));
}

/// t / (t + k) with the sign of x, where t + 1 = (1 + |x| P(|x|))^16. Unlike a
/// ratio of polynomials, it also has the distance from 1 right, which is all
/// that is left of a GELU's tail. From `limit` on it is exactly 1.
Value VectorKernel::sigmoidal(Value x, double limit, double k,
                              ArrayRef<double> coefficients) {
  Value size = apply(clamp(abs(input(0)), -HUGE_VAL, limit), x);
  Value t = arith::MulFOp::create(b, size, polynomial(size, coefficients));
  for (int i = 0; i < 4; ++i)
    t = fma(t, t, arith::AddFOp::create(b, t, t));
  Formula ratio = input(1) / (input(1) + k);
  return apply(select(input(0) < 0, ratio * -1, ratio), {x, t});
}

/// Of a positive, normal x = m 2^e, with m between sqrt(1/2) and sqrt(2):
/// e ln 2 + 2 atanh((m - 1) / (m + 1)).
Value VectorKernel::log(Value x) {
  Type i32 = b.getI32Type();
  constexpr double rootOfHalfBits = 0x3f3504f3;
  Value bits = arith::BitcastOp::create(b, type.clone(i32), x);
  Formula given = Formula::input(0, i32), e = (given - rootOfHalfBits) >> 23;
  Value m = arith::BitcastOp::create(b, type, apply(given - (e << 23), bits)),
        s = apply((input(0) - 1) / (input(0) + 1), m);
  Value series = polynomial(arith::MulFOp::create(b, s, s),
                            {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2});
  return fma(apply(convert(e, b.getF32Type()), bits), splat(M_LN2),
             arith::MulFOp::create(b, s, series));
}

/// sin(x + phase pi) is sin(r) or its negative, with r = x - (n - phase) pi. Pi
/// comes in parts so short that their products with n are exact.
Value VectorKernel::sine(Value x, double phase) {
  Type i32 = b.getI32Type();
  Value n = apply(convert(roundEven(affine(input(0), M_1_PI, phase)), i32), x),
        turns = apply(
            affine(convert(Formula::input(0, i32), b.getF32Type()), 1, -phase),
            n),
        r = x;
  for (double rest = M_PI; double unit : {0x1p-9, 0x1p-20, 0x1p-31, 0x1p-50}) {
    double part = std::floor(rest / unit) * unit;
    r = apply(input(0) - input(1) * part, {r, turns});
    rest -= part;
  }
  Value series = polynomial(arith::MulFOp::create(b, r, r),
                            {1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880,
                             -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1});
  Formula size = input(0) * input(1);
  return apply(select(equal(Formula::input(2, i32) & 1, 0), size, size * -1),
               {r, series, n});
}

/// Of the size t of x: pi/2 + atan(-1 / t) above tan(3 pi/8), and
/// pi/4 + atan((t - 1) / (t + 1)) above tan(pi/8). So the series is short.
Value VectorKernel::arctangent(Value x) {
  Formula t = abs(input(0)), isLarge = M_SQRT2 + 1 < t,
          isMiddle = M_SQRT2 - 1 < t;
  Value r = apply(select(isLarge, -1, select(isMiddle, t - 1, t)) /
                      select(isLarge, t, select(isMiddle, t + 1, 1)),
                  x);
  Value series = polynomial(arith::MulFOp::create(b, r, r),
                            {1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11, 1.0 / 9,
                             -1.0 / 7, 1.0 / 5, -1.0 / 3, 1});
  Formula small = input(1) * input(2);
  return math::CopySignOp::create(
      b,
      apply(select(isLarge, small + M_PI_2,
                   select(isMiddle, small + M_PI_4, small)),
            {x, r, series}),
      x);
}

Value VectorKernel::approximateIf(Value holds, function_ref<Value()> fast,
                                  function_ref<Value()> exact) {
  return when(
      allLanes(holds), type, [&] { return Values{fast()}; },
      [&] { return Values{exact()}; })[0];
}

/// The error of exp(y log x) grows with its argument, so that must be small.
Value VectorKernel::power(Value x, Value y) {
  Value exponent = arith::MulFOp::create(b, y, log(x));
  Formula base = input(0), isZero = equal(base, 0) & (0 < input(1));
  Formula isPlain = (FLT_MIN < base) & (base < HUGE_VAL) & (abs(input(2)) < 16);
  return approximateIf(
      apply(isPlain | (isZero & (0 < 1 / base)), {x, y, exponent}),
      [&] { return apply(select(isZero, 0, input(2)), {x, y, exp(exponent)}); },
      [&]() -> Value { return math::PowFOp::create(b, x, y); });
}

// The coefficients are minimax fits with a relative error near 6e-8.
Value VectorKernel::approximate(Formula::Kind kind, Value x) {
  constexpr double largestAngle = 12000;
  switch (kind) {
  case Formula::Erf:
    return sigmoidal(x, 4, 1,
                     {2.84868725e-6, -1.57506147e-5, 7.08630032e-5,
                      2.66555784e-4, 1.31994166e-4, 9.29175876e-3,
                      4.22751978e-2, 7.05237016e-2});
  case Formula::Tanh:
    return sigmoidal(
        x, 9.2, 2,
        {3.17055225e-7, 9.94821221e-6, 3.25812929e-4, 7.81238172e-3, 0.125});
  case Formula::Exp:
    return exp(x);
  case Formula::Atan:
    return arctangent(x);
  case Formula::Log:
    return approximateIf(
        apply((FLT_MIN < input(0)) & (input(0) < HUGE_VAL), x),
        [&] { return log(x); },
        [&]() -> Value { return math::LogOp::create(b, x); });
  case Formula::Sin:
  case Formula::Cos:
    return approximateIf(
        apply(abs(input(0)) < largestAngle, x),
        [&] { return sine(x, kind == Formula::Sin ? 0 : 0.5); },
        [&]() -> Value {
          if (kind == Formula::Sin)
            return math::SinOp::create(b, x);
          return math::CosOp::create(b, x);
        });
  default:
    return {};
  }
}

Value VectorKernel::apply(const Formula &formula, ValueRange inputs) {
  auto function = [&](Formula::Kind kind, Value x) {
    return x.getType() == type ? approximate(kind, x) : Value();
  };
  auto raise = [&](Value x, Value y) {
    return x.getType() == type ? power(x, y) : Value();
  };
  // `canVectorize` admits no divisor that may be 0.
  auto ignore = [](Value) {};
  return emitFormula(b, formula, inputs,
                     {.lanes = lanes,
                      .emitFunction = function,
                      .reportFault = ignore,
                      .emitPower = raise});
}

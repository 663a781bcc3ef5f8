#include "paddle-mlir/Conversion/FormulaToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::paddle;

Type paddle::getSignlessType(Type type) {
  return type.isUnsignedInteger() || type.isBF16()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

Type paddle::getPortableType(Type type) {
  return type.isBF16() ? type : getSignlessType(type);
}

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

namespace {
struct Emitter {
  ImplicitLocOpBuilder &b;
  const FormulaOptions &options;

  Type lower(Type element) const {
    Type scalar =
        options.portable ? getPortableType(element) : getSignlessType(element);
    return options.lanes ? VectorType::get(options.lanes, scalar) : scalar;
  }
  Value literal(Number value, Type type);
  Value convert(Value x, Type from, Type to);
  Value convertBF16(Value x, Type from, Type to);
  Value truncatePortably(Value x, Type from, Type to);
  Value divideIntegers(Value x, Value y, Type type);
  Value floorDivide(Value x, Value y, Type type);
  Value shift(Formula::Kind kind, Value x, Value count, Type type);
  Value computeReal(Formula::Kind kind, Value x, Value y);
  Value computeInteger(Formula::Kind kind, Value x, Value y, Type type);
};
} // namespace

Value Emitter::literal(Number value, Type type) {
  TypedAttr scalar;
  if (type.isBF16() && !options.portable)
    scalar = b.getIntegerAttr(
        b.getI16Type(),
        b.getFloatAttr(type, value.real).getValue().bitcastToAPInt());
  else if (isa<FloatType>(type))
    scalar = b.getFloatAttr(type, value.real);
  else
    scalar = b.getIntegerAttr(
        getSignlessType(type),
        APInt(64, value.integer).trunc(type.getIntOrFloatBitWidth()));
  return arith::ConstantOp::create(
      b, options.lanes
             ? DenseElementsAttr::get(cast<ShapedType>(lower(type)), scalar)
             : scalar);
}

/// A bf16 is the upper half of an f32.
Value Emitter::convertBF16(Value x, Type from, Type to) {
  Type f32 = b.getF32Type(), i32 = b.getI32Type(),
       ui16 = b.getIntegerType(16, false);
  auto number = [&](int64_t value) { return literal({.integer = value}, i32); };
  if (from.isBF16()) {
    if (options.portable)
      x = arith::ExtFOp::create(b, lower(f32), x);
    else
      x = arith::BitcastOp::create(
          b, lower(f32),
          arith::ShLIOp::create(b, convert(x, ui16, i32), number(16)));
    return to == f32 ? x : convert(x, f32, to);
  }
  x = from == f32 ? x : convert(x, from, f32);
  if (options.portable)
    return arith::TruncFOp::create(b, lower(to), x);
  Value bits = arith::BitcastOp::create(b, lower(i32), x);
  // Rounds to nearest, and a tie to even.
  Value odd = arith::AndIOp::create(
      b, arith::ShRUIOp::create(b, bits, number(16)), number(1));
  bits = arith::AddIOp::create(b, bits,
                               arith::AddIOp::create(b, odd, number(0x7fff)));
  bits = arith::SelectOp::create(
      b, arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, x, x),
      number(0x7fc00000), bits);
  return convert(arith::ShRUIOp::create(b, bits, number(16)), i32, ui16);
}

/// A float as 64 bits of an integer. Arith has no `freeze`, so a float that is
/// out of range selects the lowest i64 in place of poison.
Value Emitter::truncatePortably(Value x, Type from, Type to) {
  Type i64 = b.getI64Type();
  auto holds = [&](const Formula &condition) {
    return emitFormula(b, condition, x, options);
  };
  Formula real = Formula::input(0, from);
  Value fits = holds(abs(real) < 0x1p63);
  Value whole = arith::FPToSIOp::create(b, lower(i64), x);
  whole = arith::SelectOp::create(b, fits, whole,
                                  literal({.integer = INT64_MIN}, i64));
  if (!to.isUnsignedInteger(64))
    return whole;
  fits = holds((0 < real) & (real < 0x1p64));
  return arith::SelectOp::create(
      b, fits, arith::FPToUIOp::create(b, lower(i64), x), whole);
}

Value Emitter::convert(Value x, Type from, Type to) {
  if (from.isBF16() || to.isBF16())
    return convertBF16(x, from, to);
  Type type = lower(to);
  unsigned fromWidth = from.getIntOrFloatBitWidth(),
           toWidth = to.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) && isa<FloatType>(to))
    return fromWidth < toWidth ? Value(arith::ExtFOp::create(b, type, x))
                               : arith::TruncFOp::create(b, type, x);
  if (isa<FloatType>(to))
    return isUnsigned(from) ? Value(arith::UIToFPOp::create(b, type, x))
                            : arith::SIToFPOp::create(b, type, x);
  if (isa<FloatType>(from) && options.portable)
    return convert(truncatePortably(x, from, to), b.getI64Type(), to);
  if (from.isF32() && options.lanes && toWidth <= 32 &&
      !to.isUnsignedInteger(32)) {
    // Vectors convert to 32 bits, and can round as they do.
    Type i32 = b.getI32Type();
    auto round = x.getDefiningOp<math::RoundEvenOp>();
    Value whole = round ? LLVM::CallIntrinsicOp::create(
                              b, lower(i32), b.getStringAttr("llvm.lrint"),
                              round.getOperand())
                              .getResult(0)
                        : LLVM::FreezeOp::create(
                              b, arith::FPToSIOp::create(b, lower(i32), x));
    return convert(whole, i32, to);
  }
  if (isa<FloatType>(from)) {
    // Out of range, the result is any one number, where LLVM's would be poison.
    Type wide = lower(b.getI64Type());
    Value whole = to.isUnsignedInteger(64)
                      ? Value(arith::FPToUIOp::create(b, wide, x))
                      : arith::FPToSIOp::create(b, wide, x);
    return convert(LLVM::FreezeOp::create(b, whole), b.getI64Type(), to);
  }
  if (fromWidth >= toWidth)
    return fromWidth == toWidth ? x : arith::TruncIOp::create(b, type, x);
  return isUnsigned(from) ? Value(arith::ExtUIOp::create(b, type, x))
                          : arith::ExtSIOp::create(b, type, x);
}

/// The processor traps on a divisor of 0, and on the lowest integer over -1.
Value Emitter::divideIntegers(Value x, Value y, Type type) {
  auto is = [&](int64_t value) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, y,
                                 literal({.integer = value}, type));
  };
  Value one = literal({.integer = 1}, type), isZero = is(0);
  options.reportFault(isZero);
  if (isUnsigned(type))
    return arith::DivUIOp::create(b, x,
                                  arith::SelectOp::create(b, isZero, one, y));
  Value isSpecial = arith::OrIOp::create(b, isZero, is(-1));
  Value quotient = arith::DivSIOp::create(
      b, x, arith::SelectOp::create(b, isSpecial, one, y));
  return arith::SelectOp::create(b, isSpecial, arith::MulIOp::create(b, x, y),
                                 quotient);
}

Value Emitter::floorDivide(Value x, Value y, Type type) {
  Formula a = Formula::input(0, type), divisor = Formula::input(1, type),
          quotient = a / divisor, rest = a - quotient * divisor;
  return emitFormula(b,
                     select((!equal(rest, 0)) & ((rest ^ divisor) < 0),
                            quotient - 1, quotient),
                     {x, y}, options);
}

/// LLVM's shifts give poison for a count that is not below the width.
Value Emitter::shift(Formula::Kind kind, Value x, Value count, Type type) {
  Value most = literal({.integer = type.getIntOrFloatBitWidth() - 1}, type);
  Value bounded = arith::MinUIOp::create(b, count, most);
  if (kind == Formula::ShiftRight && !isUnsigned(type))
    return arith::ShRSIOp::create(b, x, bounded);
  return arith::SelectOp::create(
      b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, count, bounded),
      kind == Formula::ShiftLeft ? Value(arith::ShLIOp::create(b, x, bounded))
                                 : arith::ShRUIOp::create(b, x, bounded),
      literal({}, type));
}

Value Emitter::computeReal(Formula::Kind kind, Value x, Value y) {
  if (Value own =
          options.emitFunction ? options.emitFunction(kind, x) : Value())
    return own;
  switch (kind) {
  case Formula::Add:
    return arith::AddFOp::create(b, x, y);
  case Formula::Subtract:
    return arith::SubFOp::create(b, x, y);
  case Formula::Multiply:
    return arith::MulFOp::create(b, x, y);
  case Formula::Divide:
    return arith::DivFOp::create(b, x, y);
  case Formula::Pow:
    if (Value own = options.emitPower ? options.emitPower(x, y) : Value())
      return own;
    return math::PowFOp::create(b, x, y);
  case Formula::Abs:
    return math::AbsFOp::create(b, x);
  case Formula::Exp:
    return math::ExpOp::create(b, x);
  case Formula::Log:
    return math::LogOp::create(b, x);
  case Formula::Sqrt:
    return math::SqrtOp::create(b, x);
  case Formula::Erf:
    return math::ErfOp::create(b, x);
  case Formula::Tanh:
    return math::TanhOp::create(b, x);
  case Formula::Sin:
    return math::SinOp::create(b, x);
  case Formula::Cos:
    return math::CosOp::create(b, x);
  case Formula::Floor:
    return math::FloorOp::create(b, x);
  case Formula::Fmod:
    return arith::RemFOp::create(b, x, y);
  case Formula::Atan2:
    return math::Atan2Op::create(b, x, y);
  case Formula::RoundEven:
    return math::RoundEvenOp::create(b, x);
  case Formula::Tan:
    return math::TanOp::create(b, x);
  case Formula::Asin:
    return math::AsinOp::create(b, x);
  case Formula::Acos:
    return math::AcosOp::create(b, x);
  case Formula::Atan:
    return math::AtanOp::create(b, x);
  case Formula::Sinh:
    return math::SinhOp::create(b, x);
  case Formula::Cosh:
    return math::CoshOp::create(b, x);
  case Formula::Less:
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x, y);
  case Formula::Equal:
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, x, y);
  default:
    llvm_unreachable("not an operation on floats");
  }
}

Value Emitter::computeInteger(Formula::Kind kind, Value x, Value y, Type type) {
  using arith::CmpIPredicate;
  switch (kind) {
  case Formula::Add:
    return arith::AddIOp::create(b, x, y);
  case Formula::Subtract:
    return arith::SubIOp::create(b, x, y);
  case Formula::Multiply:
    return arith::MulIOp::create(b, x, y);
  case Formula::Divide:
    return divideIntegers(x, y, type);
  case Formula::Abs:
    return isUnsigned(type) ? x : math::AbsIOp::create(b, x);
  case Formula::Less:
    return arith::CmpIOp::create(
        b, isUnsigned(type) ? CmpIPredicate::ult : CmpIPredicate::slt, x, y);
  case Formula::Equal:
    return arith::CmpIOp::create(b, CmpIPredicate::eq, x, y);
  case Formula::And:
    return arith::AndIOp::create(b, x, y);
  case Formula::Or:
    return arith::OrIOp::create(b, x, y);
  case Formula::Xor:
    return arith::XOrIOp::create(b, x, y);
  case Formula::FloorDivide:
    return floorDivide(x, y, type);
  case Formula::ShiftLeft:
  case Formula::ShiftRight:
    return shift(kind, x, y, type);
  default:
    llvm_unreachable("not an operation on integers");
  }
}

Value paddle::emitFormula(ImplicitLocOpBuilder &b, const Formula &formula,
                          ValueRange inputs, const FormulaOptions &options) {
  Emitter emitter{b, options};
  return formula.fold<Value>([&](const Formula::Node &node,
                                 ArrayRef<Value> operands) -> Value {
    if (operands.empty())
      return node.kind == Formula::Input
                 ? inputs[node.value.integer]
                 : emitter.literal(node.value, node.type);
    if (node.kind == Formula::Select)
      return arith::SelectOp::create(b, operands[0], operands[1], operands[2]);
    Type type = node.operands.front()->type;
    if (node.kind == Formula::Convert)
      return emitter.convert(operands[0], type, node.type);
    if (node.kind == Formula::Reinterpret)
      return b.createOrFold<arith::BitcastOp>(emitter.lower(node.type),
                                              operands[0]);
    return isa<FloatType>(type)
               ? emitter.computeReal(node.kind, operands.front(),
                                     operands.back())
               : emitter.computeInteger(node.kind, operands.front(),
                                        operands.back(), type);
  });
}

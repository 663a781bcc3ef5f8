#include "Dot.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::paddle;

/// Whether x86's products of 16-bit and 8-bit integers fill a vector.
static bool multipliesPairs(const Target &target) {
  return target.isX86() &&
         (target.lanes == 4 ||
          target.has(target.lanes == 8 ? "avx2" : "avx512bw"));
}

Dot Dot::forBytes(const Target &target) {
  if (target.has(target.lanes == 16 ? "avx512vnni" : "avxvnni") ||
      target.has("dotprod"))
    return {Bytes};
  return forWords(target);
}

Dot Dot::forWords(const Target &target) {
  return {multipliesPairs(target) ? Pairs : Integers};
}

Type Dot::getLhsType(const Target &target, MLIRContext *context) const {
  Builder builder(context);
  if (kind == Bytes)
    return target.isX86() ? builder.getIntegerType(8, /*isSigned=*/false)
                          : builder.getI8Type();
  if (isInteger())
    return builder.getI16Type();
  return kind == Halves ? Type(builder.getBF16Type()) : builder.getF32Type();
}

/// A vector of the target's width.
static VectorType getVectorType(const Target &target, Type element) {
  return VectorType::get(target.lanes * 32 / element.getIntOrFloatBitWidth(),
                         element);
}

/// Calls an LLVM intrinsic on `sums`, unless that is null, and two vectors of
/// `element`.
static Value call(ImplicitLocOpBuilder &b, const Target &target,
                  const Twine &name, Type result, Value sums, Value lhs,
                  Value rhs, Type element) {
  SmallVector<Value> operands;
  if (sums)
    operands.push_back(sums);
  for (Value operand : {lhs, rhs})
    operands.push_back(b.createOrFold<LLVM::BitcastOp>(
        getVectorType(target, element), operand));
  return LLVM::CallIntrinsicOp::create(b, getVectorType(target, result),
                                       b.getStringAttr("llvm." + name),
                                       operands)
      .getResult(0);
}

Value Dot::emit(ImplicitLocOpBuilder &b, const Target &target, Value lhs,
                Value rhs, Value sums) const {
  std::string width = std::to_string(target.lanes * 32);
  switch (kind) {
  case Floats:
    // Where the target has no fused multiply-add, this is a multiply and an
    // add.
    return vector::FMAOp::create(b, lhs, rhs, sums);
  case Halves:
    return call(b, target,
                target.isX86() ? "x86.avx512bf16.dpbf16ps." + width
                               : "aarch64.neon.bfdot",
                b.getF32Type(), sums, lhs, rhs, b.getBF16Type());
  case Bytes:
    return call(b, target,
                target.isX86() ? "x86.avx512.vpdpbusd." + width
                               : "aarch64.neon.sdot",
                b.getI32Type(), sums, lhs, rhs, b.getI8Type());
  case Pairs:
    return arith::AddIOp::create(
        b, sums,
        call(b, target,
             target.lanes == 16  ? "x86.avx512.pmaddw.d.512"
             : target.lanes == 8 ? "x86.avx2.pmadd.wd"
                                 : "x86.sse2.pmadd.wd",
             b.getI32Type(), {}, lhs, rhs, b.getI16Type()));
  case Integers:
    return arith::AddIOp::create(b, sums, arith::MulIOp::create(b, lhs, rhs));
  }
  llvm_unreachable("unknown kind of dot");
}

bool paddle::canDotSmall(const Target &target, int64_t bits) {
  if (Dot::forBytes(target).kind == Dot::Bytes)
    return bits < 8 || target.isX86();
  return bits < 8 && multipliesPairs(target) && target.has("ssse3");
}

Value paddle::emitSmallDots(ImplicitLocOpBuilder &b, const Target &target,
                            ValueRange small, ValueRange signedBytes,
                            Value sums) {
  Dot dot = Dot::forBytes(target);
  if (dot.kind == Dot::Bytes) {
    for (auto [lhs, rhs] : llvm::zip_equal(small, signedBytes))
      sums = dot.emit(b, target, lhs, rhs, sums);
    return sums;
  }
  // Eight products of 4 bits with a byte cannot overflow 16 bits.
  Value pairs;
  for (auto [lhs, rhs] : llvm::zip_equal(small, signedBytes)) {
    Value next = call(b, target,
                      target.lanes == 16  ? "x86.avx512.pmaddubs.w.512"
                      : target.lanes == 8 ? "x86.avx2.pmadd.ub.sw"
                                          : "x86.ssse3.pmadd.ub.sw.128",
                      b.getI16Type(), {}, lhs, rhs, b.getI8Type());
    pairs = pairs ? arith::AddIOp::create(b, pairs, next) : next;
  }
  Value ones = arith::ConstantOp::create(
      b, DenseElementsAttr::get(getVectorType(target, b.getI16Type()),
                                b.getI16IntegerAttr(1)));
  return dot.emit(b, target, pairs, ones, sums);
}

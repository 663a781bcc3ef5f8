// How a product multiplies. Narrow operands come in groups that fill a lane of
// 32 bits, and one instruction adds the products of a group to that lane's sum.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_DOT_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_DOT_H

#include "paddle-mlir/CodeGen/Target.h"

#include "mlir/IR/Builders.h"

namespace mlir::paddle {

struct Dot {
  enum Kind : uint8_t {
    /// f32, one at a time.
    Floats,
    /// Two of bf16, summed in f32.
    Halves,
    /// Four bytes: VNNI, or NEON's dot product.
    Bytes,
    /// Two of i16. That is exact, where x86's older product of bytes saturates.
    Pairs,
    /// i32, one at a time.
    Integers
  };

  /// The fastest for bytes and constant weights of i8.
  static Dot forBytes(const Target &target);
  /// The fastest for integers of 16 bits.
  static Dot forWords(const Target &target);

  /// How many steps of the depth one instruction takes.
  int64_t getStep() const {
    return kind == Bytes ? 4 : kind == Halves || kind == Pairs ? 2 : 1;
  }
  bool isInteger() const { return kind != Floats && kind != Halves; }
  /// The type in which the left side must be stored.
  Type getLhsType(const Target &target, MLIRContext *context) const;
  /// How many times faster than `Floats` it is.
  double getSpeed() const { return kind == Bytes ? 4 : getStep() > 1 ? 2 : 1; }

  /// `sums` plus the products. The operands are vectors of the target's width.
  Value emit(ImplicitLocOpBuilder &b, const Target &target, Value lhs,
             Value rhs, Value sums) const;

  Kind kind = Floats;
};

/// Whether `emitSmallDots` can take unsigned numbers of this many bits.
bool canDotSmall(const Target &target, int64_t bits);
/// `sums` plus the products of the groups of four bytes in each of `small`,
/// which are unsigned, with those in `signedBytes`. There are at most four.
Value emitSmallDots(ImplicitLocOpBuilder &b, const Target &target,
                    ValueRange small, ValueRange signedBytes, Value sums);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_DOT_H

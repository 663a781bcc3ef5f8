// Spells the ops of the dialect as Paddle's. Each of those is a `paddle.opaque`
// that holds an OpDesc, so a spelling may mix them with simpler dialect ops.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_OPWRITER_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_OPWRITER_H

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Paddle/OpDesc.h"

namespace mlir::paddle {

/// An op of a ProgramDesc in the making.
class NativeOp {
public:
  NativeOp(GraphBuilder &builder, StringRef type);

  NativeOp &input(StringRef slot, ArrayRef<Value> values);
  NativeOp &input(StringRef slot, const Expr &value) {
    return input(slot, ArrayRef<Value>(Value(value)));
  }
  NativeOp &attr(StringRef name, const OpDesc::Attr &value);
  // Most attributes have 32 bits. Larger integers only ever mean "all".
  NativeOp &integer(StringRef name, int64_t value);
  NativeOp &integers(StringRef name, ArrayRef<int64_t> values);
  NativeOp &real(StringRef name, double value) {
    return attr(name, static_cast<float>(value));
  }
  NativeOp &text(StringRef name, StringRef value) {
    return attr(name, value.str());
  }
  NativeOp &dtype(StringRef name, Type type);
  /// The attribute if the vector is constant, and else the input.
  NativeOp &sizes(StringRef slot, StringRef name, const Expr &vector);
  NativeOp &output(StringRef slot, TypeRange types);
  /// Outputs that nothing reads.
  NativeOp &unused(ArrayRef<StringRef> slots, Type element);

  /// Creates the op. Its results are in the order of the calls above.
  Exprs createAll();
  Expr create() { return createAll().front(); }

private:
  GraphBuilder &builder;
  proto::OpDesc desc;
  SmallVector<Value> operands;
  SmallVector<Type> types;
};

class OpWriter : public GraphBuilder {
public:
  OpWriter(const GraphBuilder &builder, Operation *op, bool isPir)
      : GraphBuilder(builder), op(op), isPir(isPir) {}

  Expr wrap(Value value) { return {*this, value}; }
  Expr operand(unsigned position) { return wrap(op->getOperand(position)); }
  RankedTensorType getType() const {
    return llvm::cast<RankedTensorType>(op->getResult(0).getType());
  }
  /// An op whose first output has the type of the one being written.
  NativeOp native(StringRef type, StringRef slot = "Out") {
    return NativeOp(*this, type).output(slot, getType());
  }
  /// The same, of the first operand.
  NativeOp unary(StringRef type) { return native(type).input("X", operand(0)); }
  /// Each expanded to the shape that they broadcast to.
  Exprs broadcast(ValueRange values);

  Operation *const op;
  const bool isPir;
};

/// The elements of a constant vector of integers.
std::optional<SmallVector<int64_t>> getKnownIntegers(const Expr &vector);
/// The value of a constant of one element.
std::optional<double> getKnownNumber(const Expr &x);
/// Whether a 32-bit float attribute holds the number, for tensors of `type`.
bool fitsFloatAttr(double value, Type type);

/// The amounts before and after each axis, if they are static.
std::optional<SmallVector<int64_t>>
getStaticPaddings(ArrayRef<WindowAxis> window);

// What to replace the op with, or null for an op of another family.
Value spellElementwiseOp(OpWriter &w);
Value spellShapeOp(OpWriter &w);
Value spellIndexOp(OpWriter &w);
Value spellNetworkOp(OpWriter &w);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_OPWRITER_H

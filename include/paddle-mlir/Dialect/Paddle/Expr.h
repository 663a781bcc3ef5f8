// Tensor arithmetic that reads like NumPy's and builds paddle ops.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_EXPR_H
#define PADDLE_MLIR_DIALECT_PADDLE_EXPR_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

class Expr;
using Exprs = SmallVector<Expr, 4>;

/// A tensor, or a literal that takes the type of what it is combined with. A
/// static size is a literal, so one piece of code serves static and dynamic
/// shapes. After the builder has failed, every result is null and has rank 0.
class Expr {
public:
  Expr() = default;
  Expr(double literal) : literal(literal) {}
  Expr(GraphBuilder &builder, Value value) : builder(&builder), value(value) {}
  /// A literal that can stand alone, and is then i64 if whole and else f32.
  static Expr number(GraphBuilder &builder, double literal);
  /// Joins numbers and vectors into an i64 vector.
  static Expr list(GraphBuilder &builder, ArrayRef<Expr> parts);
  /// 0, 1, ..., count - 1, as i64.
  static Expr iota(GraphBuilder &builder, const Expr &count);
  /// A constant vector.
  static Expr vector(GraphBuilder &builder, ArrayRef<double> values, Type type);

  operator Value() const;
  explicit operator bool() const { return value || literal; }
  std::optional<double> getLiteral() const { return literal; }
  GraphBuilder &getBuilder() const { return *builder; }
  /// Another value of the same builder.
  Expr wrap(Value other) const { return {*builder, other}; }

  int64_t rank() const;
  /// The element type.
  Type type() const;
  Expr size(int64_t axis) const;
  /// The sizes of the axes in [begin, end).
  Exprs sizes(int64_t begin = 0, int64_t end = INT64_MAX) const;
  /// The product of `sizes(begin, end)`.
  Expr count(int64_t begin = 0, int64_t end = INT64_MAX) const;
  /// An axis counted from the front. Fails if it is out of range.
  int64_t axis(int64_t axis) const;

  /// An op on this tensor and then `others`.
  template <typename OpType>
  Expr apply(ArrayRef<Value> others = {},
             ArrayRef<Setting> settings = {}) const {
    SmallVector<Value> operands = {*this};
    llvm::append_range(operands, others);
    return wrap(builder->create<OpType>(operands, settings));
  }
  /// The same for a composite op, which is decomposed at once.
  Expr expandOp(StringRef name, ArrayRef<Value> others = {},
                ArrayRef<Setting> settings = {}) const {
    SmallVector<Value> operands = {*this};
    llvm::append_range(operands, others);
    return wrap(builder->expand(name, operands, settings).front());
  }
  /// Unlike the op, reduces nothing if `axes` is empty.
  template <typename OpType>
  Expr reduce(ArrayRef<int64_t> axes, bool keepdim = false) const {
    return axes.empty()
               ? *this
               : apply<OpType>({}, {{"axis", SmallVector<int64_t>(axes)},
                                    {"keepdim", keepdim}});
  }
  Expr sum(ArrayRef<int64_t> axes, bool keepdim = false) const;

  Expr cast(Type type) const;
  Expr toI64() const;
  /// `other` in this tensor's element type.
  Expr like(const Expr &other) const;
  /// A size of 0 is 0, and one of -1 is inferred.
  Expr reshape(ArrayRef<Expr> sizes) const;
  Expr expand(ArrayRef<Expr> sizes) const;
  /// Merges the axes from `first` to `last`.
  Expr flatten(int64_t first = 0, int64_t last = -1) const;
  /// Replaces an axis with several.
  Expr unflatten(int64_t axis, ArrayRef<Expr> sizes) const;
  Expr unsqueeze(ArrayRef<int64_t> axes) const;
  Expr squeeze(ArrayRef<int64_t> axes) const;
  Expr transpose(ArrayRef<int64_t> perm) const;
  Expr moveAxis(int64_t from, int64_t to) const;
  /// Adds trailing axes, so as to broadcast from `axis` on within `rank`.
  Expr alignAt(int64_t axis, int64_t rank) const;
  Expr slice(int64_t axis, const Expr &start, const Expr &end,
             int64_t step = 1) const;
  /// One position of an axis, which is dropped.
  Expr at(int64_t axis, int64_t index) const;
  Expr gather(const Expr &index, int64_t axis = 0) const;
  Expr takeAlong(const Expr &index, int64_t axis) const;
  Expr argsort(int64_t axis, bool descending = false) const;

  // Where types differ, integers become floats and narrow types wide ones.
  friend Expr operator+(const Expr &a, const Expr &b);
  friend Expr operator-(const Expr &a, const Expr &b);
  friend Expr operator*(const Expr &a, const Expr &b);
  /// Integers are divided as f32.
  friend Expr operator/(const Expr &a, const Expr &b);
  friend Expr operator<(const Expr &a, const Expr &b);
  friend Expr operator<=(const Expr &a, const Expr &b);
  friend Expr operator&(const Expr &a, const Expr &b);
  friend Expr operator|(const Expr &a, const Expr &b);
  /// Logical negation.
  friend Expr operator~(const Expr &x);
  friend Expr equal(const Expr &a, const Expr &b);
  friend Expr floorDivide(const Expr &a, const Expr &b);
  friend Expr remainder(const Expr &a, const Expr &b);
  friend Expr min(const Expr &a, const Expr &b);
  friend Expr max(const Expr &a, const Expr &b);
  friend Expr clamp(const Expr &x, const Expr &low, const Expr &high) {
    return min(max(x, low), high);
  }
  friend Expr where(const Expr &condition, const Expr &a, const Expr &b);
  friend Expr matmul(const Expr &a, const Expr &b);

private:
  template <typename OpType, typename Fold>
  static Expr combine(Expr a, Expr b, Fold fold);
  static void unify(Expr &a, Expr &b);

  GraphBuilder *builder = nullptr;
  Value value;
  std::optional<double> literal;
};

/// `parts` must not be empty.
Expr concat(ArrayRef<Expr> parts, int64_t axis);
Expr stack(ArrayRef<Expr> parts, int64_t axis);
/// The lists, one after the other.
Exprs join(ArrayRef<ArrayRef<Expr>> lists);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_EXPR_H

// The arithmetic of elementwise ops, as data.

#ifndef PADDLE_MLIR_DIALECT_FORMULA_H
#define PADDLE_MLIR_DIALECT_FORMULA_H

#include "mlir/IR/Types.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <optional>
#include <vector>

namespace mlir::paddle {

/// One element of any type. Floats use `real`; integers and bools use
/// `integer`, extended to 64 bits as their signedness says.
struct Number {
  double real = 0;
  int64_t integer = 0;

  /// `value` in `type`. Integer types truncate and saturate.
  static Number get(double value, Type type);
};

/// An expression over numbered scalar inputs. Ops fuse by passing one's formula
/// as another's operand.
class Formula {
public:
  enum Kind : uint8_t {
    Input,
    Literal,
    Convert,
    Add,
    Subtract,
    Multiply,
    Divide,
    Pow,
    Abs,
    Exp,
    Log,
    Sqrt,
    Erf,
    Tanh,
    Sin,
    Cos,
    Floor,
    Less,
    Equal,
    And,
    Or,
    Select,
    /// Of integers only.
    FloorDivide,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// Of floats only.
    Fmod,
    RoundEven,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    /// The same bits in another type of their width.
    Reinterpret,
  };

  struct Node {
    Kind kind;
    /// Null only for a literal that has not yet met an operand.
    Type type;
    std::vector<Formula> operands;
    /// A literal's value, or an input's position.
    Number value;
  };

  /// A literal that takes the type of whatever it is combined with.
  Formula(double value);
  static Formula input(unsigned position, Type type);
  static Formula literal(Number value, Type type);

  const Node *operator->() const { return node.get(); }
  /// The distinct nodes, each after its operands.
  SmallVector<const Node *> getNodes() const;

  /// Computes a `T` for each node from those of its operands.
  template <typename T, typename Visit>
  T fold(Visit visit) const {
    llvm::SmallDenseMap<const Node *, T, 16> results;
    for (const Node *next : getNodes()) {
      SmallVector<T, 3> operands;
      for (const Formula &operand : next->operands)
        operands.push_back(results.lookup(operand.node.get()));
      results[next] = visit(*next, ArrayRef<T>(operands));
    }
    return results.lookup(node.get());
  }

  friend Formula operator+(const Formula &a, const Formula &b) {
    return make(Add, {a, b});
  }
  friend Formula operator-(const Formula &a, const Formula &b) {
    return make(Subtract, {a, b});
  }
  friend Formula operator*(const Formula &a, const Formula &b) {
    return make(Multiply, {a, b});
  }
  friend Formula operator/(const Formula &a, const Formula &b) {
    return make(Divide, {a, b});
  }
  friend Formula operator<(const Formula &a, const Formula &b) {
    return make(Less, {a, b});
  }
  friend Formula operator&(const Formula &a, const Formula &b) {
    return make(And, {a, b});
  }
  friend Formula operator|(const Formula &a, const Formula &b) {
    return make(Or, {a, b});
  }
  friend Formula operator^(const Formula &a, const Formula &b) {
    return make(Xor, {a, b});
  }
  /// A count outside the type's width shifts every bit out.
  friend Formula operator<<(const Formula &a, const Formula &b) {
    return make(ShiftLeft, {a, b});
  }
  friend Formula operator>>(const Formula &a, const Formula &b) {
    return make(ShiftRight, {a, b});
  }
  friend Formula operator!(const Formula &x) { return make(Equal, {x, 0}); }
  friend Formula equal(const Formula &a, const Formula &b) {
    return make(Equal, {a, b});
  }
  friend Formula isNan(const Formula &x) { return !equal(x, x); }
  friend Formula abs(const Formula &x) { return make(Abs, {x}); }
  friend Formula exp(const Formula &x) { return make(Exp, {x}); }
  friend Formula log(const Formula &x) { return make(Log, {x}); }
  friend Formula sqrt(const Formula &x) { return make(Sqrt, {x}); }
  friend Formula erf(const Formula &x) { return make(Erf, {x}); }
  friend Formula tanh(const Formula &x) { return make(Tanh, {x}); }
  friend Formula sin(const Formula &x) { return make(Sin, {x}); }
  friend Formula cos(const Formula &x) { return make(Cos, {x}); }
  friend Formula floor(const Formula &x) { return make(Floor, {x}); }
  friend Formula roundEven(const Formula &x) { return make(RoundEven, {x}); }
  friend Formula tan(const Formula &x) { return make(Tan, {x}); }
  friend Formula asin(const Formula &x) { return make(Asin, {x}); }
  friend Formula acos(const Formula &x) { return make(Acos, {x}); }
  friend Formula atan(const Formula &x) { return make(Atan, {x}); }
  friend Formula sinh(const Formula &x) { return make(Sinh, {x}); }
  friend Formula cosh(const Formula &x) { return make(Cosh, {x}); }
  friend Formula atan2(const Formula &y, const Formula &x) {
    return make(Atan2, {y, x});
  }
  friend Formula select(const Formula &condition, const Formula &a,
                        const Formula &b) {
    return make(Select, {condition, a, b});
  }
  friend Formula max(const Formula &a, const Formula &b) {
    return select((a < b) | isNan(b), b, a);
  }
  friend Formula min(const Formula &a, const Formula &b) {
    return select((b < a) | isNan(b), b, a);
  }
  friend Formula pow(const Formula &x, const Formula &exponent);
  friend Formula convert(const Formula &x, Type type);
  friend Formula reinterpret(const Formula &x, Type type);
  /// Keeps NaN. An infinite bound costs nothing.
  friend Formula clamp(const Formula &x, double low, double high);
  friend Formula affine(const Formula &x, double scale, double bias);
  friend Formula floorDivide(const Formula &a, const Formula &b);
  /// Has the sign of `a`.
  friend Formula fmod(const Formula &a, const Formula &b);
  /// Has the sign of `b`.
  friend Formula remainder(const Formula &a, const Formula &b);
  friend Formula trunc(const Formula &x);
  friend Formula roundAway(const Formula &x);
  friend Formula sign(const Formula &x);
  friend Formula complement(const Formula &x);
  friend Formula log1p(const Formula &x);
  friend Formula expm1(const Formula &x);
  friend Formula asinh(const Formula &x);

private:
  explicit Formula(Node node) : node(std::make_shared<Node>(std::move(node))) {}
  static Formula make(Kind kind, std::vector<Formula> operands);

  std::shared_ptr<const Node> node;
};

/// The formula of an elementwise op. 16-bit floats are computed in f32 and
/// rounded once.
Formula applyFormula(Operation *op, ArrayRef<Formula> operands);

/// Runs a formula on the host.
class FormulaEvaluator {
public:
  explicit FormulaEvaluator(const Formula &formula);
  /// Nothing where the result is undefined, as for an integer divided by zero.
  std::optional<Number> operator()(ArrayRef<Number> inputs);

private:
  struct Instruction {
    const Formula::Node *node;
    SmallVector<unsigned, 3> operands;
  };
  Formula formula;
  SmallVector<Instruction> program;
  SmallVector<Number> values;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_FORMULA_H

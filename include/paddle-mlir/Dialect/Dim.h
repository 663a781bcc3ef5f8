// Symbolic sizes. One expression serves type inference, proofs that two sizes
// are equal, and the arithmetic that compiled code does at run time.

#ifndef PADDLE_MLIR_DIALECT_DIM_H
#define PADDLE_MLIR_DIALECT_DIM_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace mlir::paddle {

class DimContext;
struct DimAtom;
struct DimPolynomial;

/// An integer polynomial over atoms, in a normal form: expressions that compare
/// equal have the same value for every input.
class Dim {
public:
  struct Term {
    int64_t coefficient;
    SmallVector<const DimAtom *, 2> factors;
  };

  Dim(int64_t value = 0) : offset(value) {}

  bool isConstant() const { return !polynomial; }
  /// The constant term, which is the whole value of a constant.
  int64_t getOffset() const { return offset; }
  ArrayRef<Term> getTerms() const;
  /// The value as a tensor type spells it.
  int64_t getStatic() const;

  bool isNonNegative() const;
  /// Whether the value depends on a tensor's elements, not only on sizes.
  bool readsData() const;
  /// A typical value, for heuristics only.
  double estimate() const;
  /// The value when each unknown has the value that `symbol` gives.
  int64_t evaluate(function_ref<int64_t(const DimAtom &)> symbol) const;
  /// Records that the value is a tensor's size, and so not negative.
  void markAsSize() const;

  bool operator==(const Dim &) const = default;
  std::pair<const void *, int64_t> getKey() const {
    return {polynomial, offset};
  }

  friend Dim operator+(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b) { return a + b * -1; }

  /// Rounds down. A divisor of zero gives zero.
  static Dim floorDiv(Dim a, Dim b);
  static Dim ceilDiv(Dim a, int64_t b) { return floorDiv(a + (b - 1), b); }
  static Dim min(Dim a, Dim b);
  static Dim max(Dim a, Dim b) { return a + b - min(a, b); }
  static Dim ifZero(Dim condition, Dim then, Dim otherwise);
  /// `b` if `a` is 1, else `a`.
  static Dim broadcast(Dim a, Dim b);
  /// `a * factor` in f32, truncated.
  static Dim scale(Dim a, float factor);
  static Dim product(ArrayRef<Dim> factors);

private:
  friend class DimContext;
  DimContext *getContext() const;
  const DimAtom *getAtom() const;

  const DimPolynomial *polynomial = nullptr;
  int64_t offset;
};

using Shape = SmallVector<Dim, 4>;

/// What a polynomial cannot express.
struct DimAtom {
  enum Kind : uint8_t {
    Size,
    Element,
    FloorDiv,
    Min,
    IfZero,
    Broadcast,
    Scale
  };
  Kind kind;
  SmallVector<Dim, 3> operands = {};
  /// Size: axis `index` of `source`. Element: its element at `index`.
  Value source = {};
  int64_t index = 0;
  float factor = 0;

  unsigned id = 0;
  DimContext *context = nullptr;
  bool nonNegative = false;
  bool readsData = false;
  double estimate = 0;
};

struct DimPolynomial {
  SmallVector<Dim::Term, 1> terms;
  mutable std::optional<int64_t> lowerBound;
};

/// Owns and uniques the parts of Dims.
class DimContext {
public:
  /// An unknown that equals no other. An element always reads data.
  Dim createSymbol(DimAtom::Kind kind, Value source, int64_t index,
                   bool readsData = false);
  Dim getAtom(DimAtom atom);
  Dim getPolynomial(SmallVector<Dim::Term> terms, int64_t offset);

private:
  Dim adopt(DimAtom atom);

  std::vector<std::unique_ptr<DimAtom>> atoms;
  std::map<std::vector<int64_t>, Dim> atomsByKey;
  std::map<std::vector<int64_t>, DimPolynomial> polynomials;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_DIM_H

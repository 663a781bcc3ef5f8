// Builds a linalg.generic from a formula for one output element.

#ifndef PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H
#define PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H

#include "paddle-mlir/Conversion/PaddleToLinalg.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// Indices, sizes and loaded elements are all formulas, over the IR values that
/// the generator has handed out. Indices are i64.
class Generator {
public:
  using Indices = std::vector<Formula>;
  using Range = std::pair<Formula, Formula>;

  Generator(Operation *op, const LinalgSite &site) : op(op), site(site) {}

  void generate(function_ref<Formula(const Indices &)> element);
  Formula size(Dim dim);
  Formula load(unsigned input, const Indices &indices);
  /// Folds `step` over all indices in the half-open ranges.
  Formula
  accumulate(ArrayRef<Range> ranges, const Formula &start,
             function_ref<Formula(const Formula &, const Indices &)> step,
             Indices outer = {});
  /// An index counted from the front. One out of range is a fault, and gives 0.
  Formula checkIndex(const Formula &index, Dim size);

  // For ops whose result elements are not independent.
  Formula loadResult(const Indices &indices);
  void store(const Formula &value, const Indices &indices);
  void forEach(ArrayRef<Range> ranges,
               function_ref<void(const Indices &)> body);
  void when(const Formula &condition, function_ref<void()> body);
  /// Applies `step` to `state` for as long as `goesOn` holds for it.
  Indices repeat(const Indices &state,
                 function_ref<Formula(const Indices &)> goesOn,
                 function_ref<Indices(const Indices &)> step);
  /// From 0 up to each size.
  SmallVector<Range> cover(ArrayRef<Dim> sizes);

  void reportFault(const Formula &condition) {
    site.reportFault(emit(condition));
  }

  Type getResultType() const { return getElementTypeOrSelf(op->getResult(0)); }
  /// Floats are summed in f64, so that the reference is the more exact side.
  Type getSumType() const {
    return isa<FloatType>(getResultType()) ? site.builder.getF64Type()
                                           : getResultType();
  }
  Formula toSumType(const Formula &x) const { return convert(x, getSumType()); }
  Formula startAt(double value) const {
    return Formula::literal(Number::get(value, getSumType()), getSumType());
  }

private:
  Formula wrap(Value value, Type type);
  Value emit(const Formula &formula);
  SmallVector<Value> emitPositions(const Indices &indices);

  Operation *op;
  const LinalgSite &site;
  SmallVector<Value> values;
};

/// Lowers `op` if it is of the index family, or set_value.
LogicalResult lowerIndexOp(Operation *op, ShapeAnalysis &shapes, Generator &g);

/// One output element of a convolution, pool or resize.
Formula generateWindowElement(Operation *op, ShapeAnalysis &shapes,
                              Generator &g, const Generator::Indices &at);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H

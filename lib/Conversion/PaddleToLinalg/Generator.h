// Builds a linalg.generic from a formula for one output element.

#ifndef PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H
#define PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H

#include "paddle-mlir/Conversion/PaddleToLinalg.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// Indices, sizes and loaded elements are all formulas, over the IR values that
/// the generator has handed out. Indices are i64.
///
/// The site holds memrefs or tensors. A store into a tensor gives a new tensor,
/// so there each loop and branch also carries the result as it stands.
class Generator {
public:
  using Indices = std::vector<Formula>;
  using Range = std::pair<Formula, Formula>;

  Generator(Operation *op, const LinalgSite &site)
      : op(op), site(site), onTensors(isa<TensorType>(site.output.getType())),
        result(onTensors ? site.output : Value()) {}

  /// The tensor that has been computed, or null on memrefs.
  Value getResult() const { return result; }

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
  /// Visits the first element of each line of the result along `axis`.
  void forEachLine(Shape shape, int64_t axis,
                   function_ref<void(const Indices &)> body);
  /// The axis along which the result is contiguous, if the loops are tuned:
  /// those then keep it innermost, so that LLVM can vectorize them.
  std::optional<int64_t> findVectorAxis() const {
    return site.shareLines && !site.order.empty()
               ? std::optional(site.order.back())
               : std::nullopt;
  }
  /// Makes the result a copy of the first operand, for `update` to change.
  void startFromOperand();
  void update(const Formula &value, const Indices &indices);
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

  const LinalgSite &getSite() const { return site; }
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
  Value read(Value source, const Indices &indices);
  /// `carried`, and then the result if it is carried too.
  SmallVector<Value> withResult(ValueRange carried) const;
  /// Undoes `withResult` on the far side of a region's edge.
  ValueRange takeResult(ValueRange carried);

  Operation *op;
  const LinalgSite &site;
  bool onTensors;
  /// Null on memrefs and inside `generate`, where nothing is stored.
  Value result;
  SmallVector<Value> values;
};

/// Lowers any primitive op that is neither elementwise nor a plain copy.
void generateOp(Operation *op, ShapeAnalysis &shapes, Generator &g);

/// Lowers `op` if it is of the index family, or set_value.
LogicalResult lowerIndexOp(Operation *op, ShapeAnalysis &shapes, Generator &g);

void lowerSort(ArgSortOp op, ShapeAnalysis &shapes, Generator &g);
void lowerSort(NmsOp op, ShapeAnalysis &shapes, Generator &g);

/// `at` with another index on one axis.
inline Generator::Indices with(Generator::Indices at, int64_t axis,
                               const Formula &index) {
  at[axis] = index;
  return at;
}

/// One output element of a convolution, pool or resize.
Formula generateWindowElement(Operation *op, ShapeAnalysis &shapes,
                              Generator &g, const Generator::Indices &at);

/// What the sum of a pool's window is divided by to give its average.
Formula generatePoolCount(Operation *op, ShapeAnalysis &shapes, Generator &g,
                          const Generator::Indices &at);

/// What a max pool gives for a window without a larger element.
double getPoolFloor(Type elementType);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_GENERATOR_H

// Vectors with as many lanes as the target has for f32. A wider vector type
// would be split into scalars where a loop carries it.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_VECTORS_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_VECTORS_H

#include "../Kernel.h"
#include "Kernels.h"

namespace mlir::paddle {

/// One vector's worth of a row. `count` is at most the lanes, and is dynamic or
/// smaller only at the row's end. A dynamic count may be 0 or less.
struct Span {
  Index start, count;
};

/// Cuts a row of `length` into panels of `vectors` vectors. The last panel of a
/// static row has just as many as it needs.
struct Panels {
  Panels(Dim length, int64_t vectors, int64_t lanes);

  Dim length, count;
  int64_t vectors, lastVectors, lanes;

  int64_t getWidth() const { return vectors * lanes; }
};

class VectorKernel : public Kernel {
public:
  VectorKernel(EntryFunction &entry, StringRef kind);

  Value splat(double value);
  Value splat(Index value);
  /// In the row's own type. Lanes past the span hold zero or a copy of another
  /// lane, and a stride of 0 broadcasts.
  Value loadStored(Address row, Span span, Dim stride = 1);
  Value loadAs(Type element, Address row, Span span, Dim stride = 1);
  Value load(Address row, Span span, Dim stride = 1) {
    return loadAs(b.getF32Type(), row, span, stride);
  }
  Value broadcastFrom(Address address) { return load(address, {}, 0); }
  /// The 32 bits at an address of any type, as an i32 in every lane.
  Value broadcastWord(Address address);
  void store(Value vector, Address row, Span span);
  Address allocateVectors(int64_t count, Type element = {}) {
    return allocateOnStack(element ? element : b.getF32Type(), count * lanes);
  }
  /// Reads `span` of each of `count` lines, which begin `step` apart, and
  /// returns a vector for each of its positions, with a lane for each line.
  Values loadTransposed(Address first, Dim step, Index count, Span span,
                        Dim stride = 1);
  Values transpose(Values square);
  /// Lane i of the result combines the lanes of vector i.
  Value reduceEach(Values square, const Formula &combine);
  Value sumEach(Values square) {
    return reduceEach(std::move(square), input(0) + input(1));
  }
  /// Whether a vector of conditions holds throughout.
  Value allLanes(Value conditions);
  /// Sets the lanes past the span to `filler`.
  Value fillPast(Value vector, Span span, double filler);

  Value fma(Value a, Value b, Value c);
  /// Input i of the formula is `inputs[i]`.
  Value apply(const Formula &formula, ValueRange inputs);
  Formula input(unsigned position) {
    return Formula::input(position, b.getF32Type());
  }
  /// Combines all lanes with a formula of two inputs, into every lane.
  Value reduceLanes(Value vector, const Formula &combine);

  Values forEachSpan(Index begin, Index end, const Values &start,
                     function_ref<Values(Span, Values)> body);
  void forEachSpan(Index begin, Index end, function_ref<void(Span)> body);
  /// The spans of one block of a row of `length`. The block is of whole
  /// vectors, so a static row's last span has a static count.
  void forEachSpanOf(Index begin, int64_t block, Index length,
                     function_ref<void(Span)> body);
  /// Folds `step` over `map` of each span of a row, into every lane. With
  /// several `chains`, a step need not wait for the one before.
  Value reduceRow(Index length, double start, const Formula &step,
                  function_ref<Value(Span)> map, int64_t chains = 1);
  /// Generates `body` once for full panels and once for a different last one.
  void inPanel(const Panels &panels, Index panel,
               function_ref<void(ArrayRef<Span>)> body);

  /// Long sums are taken in blocks of this many steps, which keeps their
  /// rounding error small.
  static constexpr int64_t stepsPerBlock = 256;

  const int64_t lanes;
  VectorType type;

private:
  Value getMask(Index count);
  Value polynomial(Value x, ArrayRef<double> coefficients);
  Value approximate(Formula::Kind kind, Value x);
  /// Takes the `fast` way if a condition `holds` in every lane.
  Value approximateIf(Value holds, function_ref<Value()> fast,
                      function_ref<Value()> exact);
  Value exp(Value x);
  Value log(Value x);
  Value arctangent(Value x);
  Value sine(Value x, double phase);
  Value power(Value x, Value y);
  Value sigmoidal(Value x, double limit, double k,
                  ArrayRef<double> coefficients);
};

/// Applies an epilogue along the last axis of its tensors.
class EpilogueWriter {
public:
  EpilogueWriter(VectorKernel &k, const Epilogue &epilogue);

  /// The address of one row in each tensor, by its leading indices.
  Addresses locate(ArrayRef<Index> indices);
  /// Moves those addresses along the last but one axis.
  Addresses moveDown(const Addresses &rows, Index distance);
  void write(const Addresses &rows, Span span, Value value);
  /// Whether the formula is too long to repeat for each row of a tile.
  bool isLong() const { return epilogue.formula.getNodes().size() > 9; }

private:
  VectorKernel &k;
  const Epilogue &epilogue;
  Addresses addresses;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_VECTORS_H

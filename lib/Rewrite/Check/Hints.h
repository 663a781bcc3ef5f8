// What a pattern's constraints and literals say about the graphs that match it.
// Hints only shorten the search: the real constraints decide.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_HINTS_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_HINTS_H

#include "../Pattern.h"

namespace mlir::paddle {

using Sizes = SmallVector<int64_t>;

struct Hint {
  bool isConstant = false, isSplat = false, isGiven = false,
       isQuantizedMatrix = false;
  /// With -1 for any size.
  std::optional<Sizes> shape;
  /// The elements of a constant, or in a `ForEach` those for each operand.
  SmallVector<Attribute> elements;
  /// For an op without a name.
  SmallVector<StringRef> names;
  /// The number of the variable, which is the same in every run.
  uint64_t number = 0;
  /// How many ops lie above it.
  unsigned depth = 0;
};

class Hints {
public:
  explicit Hints(const LoadedPattern &pattern);

  /// For a result, the hint is its op's.
  const Hint &get(Value variable) const;

  /// The literals of the pattern, wherever they stand.
  SmallVector<double> numbers;
  Sizes sizes;
  SmallVector<Sizes> lists;
  SmallVector<StringRef> strings;
  SmallVector<Type> types;

  /// For each op that a literal names, its results on any operands. A rule in
  /// Python may ask which op one of its tensors comes from.
  SmallVector<Value> producers;

private:
  void addProducer(StringRef name, MLIRContext *context);
  void read(pdl::ApplyNativeConstraintOp constraint);

  DenseMap<Value, Hint> hints;
  /// Holds the producers.
  Block scratch;
};

/// The integers of a list, or the one that `attribute` is.
std::optional<Sizes> toIntegers(Attribute attribute);
/// Null unless `variable` is a literal attribute.
Attribute getLiteralAttr(Value variable);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_HINTS_H

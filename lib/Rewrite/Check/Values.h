// Inputs that are aimed at the places where rewrites go wrong.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_VALUES_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_VALUES_H

#include "Program.h"

namespace mlir::paddle {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers
/// with every library.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}
  uint64_t next();
  size_t below(size_t count) { return next() % count; }
  /// Between 0 and 1.
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  /// Bell-shaped, with a deviation of 1.
  double normal() { return 2 * (uniform() + uniform() + uniform()) - 3; }
  template <typename T>
  T oneOf(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

private:
  uint64_t state;
};

/// The kinds of inputs, in the order in which they are tried.
enum class Style : uint8_t {
  Ordinary,
  /// On and beside the landmarks.
  Aimed,
  Positive,
  /// Small whole numbers, which give zeros and ties.
  Whole,
  Wide,
  /// One input is huge or tiny. Were all, no product could be reordered.
  Huge,
  Tiny,
  NonFinite,
  Small,
  /// Far from 0 and close together, which shows cancellation.
  Offset,
  /// One value throughout each input.
  Uniform,
  Negative,
};
inline constexpr unsigned styleCount = 12;

/// Adds the constants, bounds and sizes that occur in `program`.
void collectLandmarks(Program &program, std::vector<double> &landmarks);

Tensors drawInputs(TypeRange types, Style style, ArrayRef<double> landmarks,
                   Random &random);

/// "[[1, 2], [3, 4]]", cut short if it is long.
std::string describeElements(const HostTensor &tensor);
std::string describeElement(const HostTensor &tensor, int64_t index);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_VALUES_H

// The element types that compiled code takes and gives.

#ifndef PADDLE_MLIR_RUNTIME_DTYPE_H
#define PADDLE_MLIR_RUNTIME_DTYPE_H

#include <algorithm>
#include <array>
#include <string_view>

namespace mlir::paddle::runtime {

struct Dtype {
  /// NumPy's name.
  std::string_view name;
  /// The letter in a .npy header. NumPy stores a bfloat16 as raw bytes, 'V'.
  char kind;
  unsigned bytes;
};

inline constexpr auto dtypes = std::to_array<Dtype>({
    {"bool", 'b', 1},
    {"int8", 'i', 1},
    {"int16", 'i', 2},
    {"int32", 'i', 4},
    {"int64", 'i', 8},
    {"uint8", 'u', 1},
    {"uint16", 'u', 2},
    {"uint32", 'u', 4},
    {"uint64", 'u', 8},
    {"bfloat16", 'V', 2},
    {"float16", 'f', 2},
    {"float32", 'f', 4},
    {"float64", 'f', 8},
});

/// Null if no dtype has this name.
inline const Dtype *findDtype(std::string_view name) {
  const auto *found = std::ranges::find(dtypes, name, &Dtype::name);
  return found == dtypes.end() ? nullptr : found;
}

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_RUNTIME_DTYPE_H

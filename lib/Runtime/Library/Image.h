// The description of a model as bytes, which a compiled library holds.

#ifndef PADDLE_MLIR_LIB_RUNTIME_LIBRARY_IMAGE_H
#define PADDLE_MLIR_LIB_RUNTIME_LIBRARY_IMAGE_H

#include "paddle-mlir/Runtime/Executable.h"

#include <cstring>

namespace mlir::paddle::runtime {

struct Image {
  Description description;
  /// The instruction sets that the code may use, by LLVM's names.
  std::vector<std::string> features;
};

/// Walks the parts of `value` in order. `move(data, bytes)` either stores or
/// loads each, so one function defines both directions.
template <typename T, typename Move>
void transfer(T &value, Move &move) {
  auto each = [&](auto &...parts) { (transfer(parts, move), ...); };
  if constexpr (std::is_arithmetic_v<T>) {
    move(&value, sizeof(T));
  } else if constexpr (std::is_same_v<T, Image>) {
    Description &model = value.description;
    each(model.inputs, model.outputs, model.messages, model.steps, model.states,
         value.features);
  } else if constexpr (std::is_same_v<T, Port>) {
    each(value.name, value.dtype, value.shape, value.dimNames,
         value.squeezedAxes);
  } else if constexpr (std::is_same_v<T, State>) {
    each(value.input, value.output, value.axis);
  } else {
    uint64_t size = value.size();
    each(size);
    value.resize(size);
    if constexpr (std::is_same_v<T, std::string>)
      move(value.data(), size);
    else
      for (auto &item : value)
        each(item);
  }
}

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_LIB_RUNTIME_LIBRARY_IMAGE_H

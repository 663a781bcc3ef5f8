// The library's natives, by family.

#ifndef PADDLE_MLIR_LIB_REWRITE_NATIVES_H
#define PADDLE_MLIR_LIB_REWRITE_NATIVES_H

#include "Pattern.h"

namespace mlir::paddle {

/// Makes a Native of a function that builds a value, values or an attribute.
template <auto Build>
bool building(NativeCall &call) {
  for (const Binding &argument : call.arguments)
    if (const auto *value = std::get_if<Value>(&argument);
        value && !isa<RankedTensorType>(value->getType()))
      return false;
  auto result = Build(call, *call.builder);
  call.result = result;
  if constexpr (std::is_same_v<decltype(result), Value>)
    return static_cast<bool>(result);
  return !call.builder->hasFailed();
}

// Constraints, which change nothing and may thus be called anywhere.
Natives listConstraints();
Natives listComputations();
Natives listPartConstraints();
Natives listLayerConstraints();
Natives listQuantizationConstraints();
// Builders.
Natives listBuilders();
Natives listPartBuilders();
Natives listLayerBuilders();
Natives listQuantizationBuilders();

/// Of the library and of plugins, by name.
Natives getConstraints();
Natives getBuilders();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_NATIVES_H

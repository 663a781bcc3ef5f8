// How the natives of dygraph.pdll read the arguments of layers and their calls.

#ifndef PADDLE_MLIR_LIB_REWRITE_LAYERARGUMENTS_H
#define PADDLE_MLIR_LIB_REWRITE_LAYERARGUMENTS_H

#include "Natives.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"

namespace mlir::paddle {

/// A list's items, or else the attribute `count` times.
inline SmallVector<Attribute> spread(Attribute attribute, size_t count) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  return list ? SmallVector<Attribute>(list.getValue())
              : SmallVector<Attribute>(count, attribute);
}

/// The native's argument `i`, or 0 if that is no number.
inline int64_t getInteger(const NativeCall &call, unsigned i) {
  return static_cast<int64_t>(getNumber(call.attribute(i)).value_or(0));
}

/// What a `dygraph.call` passes for the parameter at `position`, whether by
/// position or by keyword. Null if it passes nothing.
inline Value findArgument(Operation *op, int64_t position) {
  std::string error;
  if (!isa<dygraph::CallOp>(op))
    return {};
  auto bound = dygraph::bindArguments(op, error).value_or(SmallVector<Value>());
  return position >= 0 && position < std::ssize(bound) ? bound[position]
                                                       : Value();
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_LAYERARGUMENTS_H

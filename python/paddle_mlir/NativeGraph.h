// The IR as Python reads it and, in a rewrite, adds to it. Python knows a value
// or an op by its address, and a size that is not constant by the bytes of its
// Dim.

#ifndef PADDLE_MLIR_PYTHON_NATIVEGRAPH_H
#define PADDLE_MLIR_PYTHON_NATIVEGRAPH_H

#include "Binding.h"
#include "paddle-mlir/Driver/Inspection.h"
#include "paddle-mlir/Rewrite/Native.h"

namespace mlir::paddle::python {

/// Either owns a copy of a model, or lasts for one call of a user's function.
struct Graph {
  /// Throws once the call is over.
  TypedGraph &getTypes() const;
  /// Throws unless the call is that of a rewrite.
  NativeCall &getRewrite() const;

  std::unique_ptr<Inspection> copy = {};
  NativeCall *call = nullptr;
};

/// None for what is absent, and a list for what is repeated.
nanobind::object toPython(const Binding &binding);

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_PYTHON_NATIVEGRAPH_H

// What the parts of the extension module share.

#ifndef PADDLE_MLIR_PYTHON_BINDING_H
#define PADDLE_MLIR_PYTHON_BINDING_H

#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>

namespace mlir::paddle::python {

/// Becomes paddle_mlir.Error.
struct Refusal {
  std::string message;
};

inline void check(llvm::Error error) {
  if (error)
    throw Refusal{llvm::toString(std::move(error))};
}

template <typename T>
T unwrap(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

void bindRecorder(nanobind::module_ &m);

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_PYTHON_BINDING_H

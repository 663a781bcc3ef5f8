// What the parts of the extension module share.

#ifndef PADDLE_MLIR_PYTHON_BINDING_H
#define PADDLE_MLIR_PYTHON_BINDING_H

#include "mlir/IR/Builders.h"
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

/// Names come from model files, and need not be UTF-8.
inline nanobind::object toText(const std::string &bytes) {
  return nanobind::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes),
                                              "backslashreplace"));
}

/// For a bool, a number or a string, and else null.
Attribute toScalarAttribute(Builder b, nanobind::handle value);

void bindGraph(nanobind::module_ &m);
void bindInterface(nanobind::module_ &m);
void bindPatterns(nanobind::module_ &m);
void bindRecorder(nanobind::module_ &m);

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_PYTHON_BINDING_H

// What a model's file declares beside its ops.

#ifndef PADDLE_MLIR_FORMAT_ONNX_METADATA_H
#define PADDLE_MLIR_FORMAT_ONNX_METADATA_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <string>
#include <vector>

namespace mlir::paddle {

/// All empty for a model that was not read from an ONNX file.
struct OnnxMetadata {
  std::string producer, domain, description, graphName, graphDescription;
  std::optional<int64_t> version;
  std::vector<std::pair<std::string, std::string>> entries;
};
OnnxMetadata getOnnxMetadata(func::FuncOp function);

/// An input or an output, as it was declared.
struct DeclaredPort {
  std::string name;
  /// Null unless it is a tensor of numbers.
  Type element;
  /// With -1 for an open size. Nothing if the rank is open too.
  std::optional<std::vector<int64_t>> sizes;
  /// For each axis, a name or "".
  std::vector<std::string> dimNames;
  /// Whether an input may be left out.
  bool hasDefault;
};
std::vector<DeclaredPort> getDeclaredInputs(func::FuncOp function);
std::vector<DeclaredPort> getDeclaredOutputs(func::FuncOp function);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_ONNX_METADATA_H

// What each opset allows of an op.

#ifndef PADDLE_MLIR_DIALECT_ONNX_SCHEMA_H
#define PADDLE_MLIR_DIALECT_ONNX_SCHEMA_H

#include "mlir/IR/Operation.h"

#include <array>
#include <string>

namespace mlir::onnx {

/// Before this, broadcasting was explicit and many ops meant something else.
inline constexpr int64_t oldestOpset = 7;
int64_t getNewestOpset();

/// One version of an op. A set of types has a bit for each
/// TensorProto.DataType.
struct Schema {
  StringLiteral name;
  int since;
  /// The first version in which the same node means the same, or 0 if this
  /// version withdraws the op.
  int epoch;
  /// The inputs that must be given.
  unsigned required;
  unsigned maxOutputs;
  /// Separated by spaces.
  StringLiteral attributes;
  /// The input whose element type the first output has, or -1.
  int resultLike;
  uint32_t resultTypes;
  bool isVariadic;
  std::array<uint32_t, 9> inputTypes;

  bool hasAttribute(StringRef attribute) const;
  bool takes(unsigned input, Type elementType) const;
  /// Whether a node may not leave this input out by naming it "".
  bool needs(unsigned input) const;
};

/// Null if the opset has no such op.
const Schema *findSchema(StringRef name, int64_t opset);

/// Why a node of the default domain is not valid in `opset`, or "". An
/// attribute at its default need not exist there.
std::string checkNode(Operation *op, int64_t opset);

/// Why a node written for opset `from` cannot stand as it is in `to`, or "".
std::string checkPortable(Operation *op, int64_t from, int64_t to);

/// The IR version that came with an opset.
int64_t getIrVersion(int64_t opset);

} // namespace mlir::onnx

#endif // PADDLE_MLIR_DIALECT_ONNX_SCHEMA_H

// The onnx dialect, the ops that give a graph its structure, and the attributes
// that hold what a file says beside its nodes.

#ifndef PADDLE_MLIR_DIALECT_ONNX_BASE_H
#define PADDLE_MLIR_DIALECT_ONNX_BASE_H

#include "paddle-mlir/Dialect/Interfaces.h"

#include "mlir/IR/Dialect.h"

#include "Dialect/Onnx/Dialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Graph.h.inc"

namespace mlir::onnx {

/// On the module: the version of the default operator set. On an op: another
/// version, for a node that a pattern made and that the module's does not have.
inline constexpr StringLiteral opsetAttrName = "onnx.opset";
/// On an op that has no conversion as it is used: why not.
inline constexpr StringLiteral unconvertedAttrName = "onnx.unconverted";
/// On an op with several results: their names, with "" for an omitted one.
inline constexpr StringLiteral outputsAttrName = "onnx.outputs";
/// On an input that may be left out: the value that it then has.
inline constexpr StringLiteral defaultAttrName = "onnx.default";
/// On an input: some op would convert if this were a constant.
inline constexpr StringLiteral wantedConstantAttrName = "onnx.wanted_constant";

/// The opset that governs `op`. A module that states none has the newest.
int64_t getOpset(Operation *op);
/// The element type for a TensorProto.DataType, or null if we have none.
Type getElementType(MLIRContext *context, int64_t dataType);
/// The reverse, or 0.
int64_t getDataType(Type elementType);

/// "Relu" for a node of the default domain, and "" for any other op.
StringRef getOpType(Operation *op);
/// An attribute of a node, or else its default, or else null.
Attribute getNodeAttr(Operation *op, StringRef name);
/// The default of an attribute that depends on the opset or on the node's
/// inputs, such as the `perm` of a Transpose. Null for any other.
Attribute getDerivedDefault(Operation *op, StringRef name);
/// The attributes that a node stores, but for its subgraphs.
SmallVector<NamedAttribute> getNodeAttrs(Operation *op);
/// How many operands an op's definition has, or 0 if they are variadic.
size_t getOperandCount(OperationName name);

inline bool isGiven(Value input) { return !input.getDefiningOp<NoneOp>(); }

} // namespace mlir::onnx

#endif // PADDLE_MLIR_DIALECT_ONNX_BASE_H

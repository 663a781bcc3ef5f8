// Op interfaces, and the helpers that generated op code calls.

#ifndef PADDLE_MLIR_DIALECT_INTERFACES_H
#define PADDLE_MLIR_DIALECT_INTERFACES_H

#include "paddle-mlir/Dialect/Formula.h"
#include "paddle-mlir/Dialect/Layout.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::paddle {
class GraphBuilder;
} // namespace mlir::paddle

#include "Dialect/Interfaces.h.inc"

namespace mlir::paddle {

/// An op that does no arithmetic on elements, so that it is exact in any type.
template <typename OpType>
class MovesElements : public OpTrait::TraitBase<OpType, MovesElements> {};
/// A composite op that no kernel and no file format takes whole.
template <typename OpType>
class OnlyDecomposed : public OpTrait::TraitBase<OpType, OnlyDecomposed> {};
/// An op that fails at run time on an index that is out of range.
template <typename OpType>
class TakesIndices : public OpTrait::TraitBase<OpType, TakesIndices> {};

/// Whether `op` has a decomposition, with its operands and attributes.
bool isComposite(Operation *op);

SmallVector<int64_t> getInts(ArrayAttr array);
SmallVector<float> getFloats(ArrayAttr array);

/// The default of an op's attribute, or null if it has none.
Attribute getDefaultAttr(OperationName op, StringRef name);
/// The stored attribute, or else its default, or else null.
Attribute getEffectiveAttr(Operation *op, StringRef name);
/// Whether the op's definition lists the attribute.
bool declaresAttr(OperationName op, StringRef name);

ParseResult parseOp(OpAsmParser &parser, OperationState &state);
void printOp(OpAsmPrinter &printer, Operation *op);
/// Reads an op's attributes from bytecode.
LogicalResult readAttributes(DialectBytecodeReader &reader,
                             OperationState &state);
/// Refuses an attribute that the op does not declare, unless it has a dialect
/// prefix: a misspelt name would silently mean the default.
LogicalResult verifyAttributeNames(Operation *op);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_INTERFACES_H

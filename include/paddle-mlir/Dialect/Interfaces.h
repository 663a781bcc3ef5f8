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

#include "Dialect/Interfaces.h.inc"

namespace mlir::paddle {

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

// How a module describes a model: its function, names and source locations.

#ifndef PADDLE_MLIR_DIALECT_MODELFUNCTION_H
#define PADDLE_MLIR_DIALECT_MODELFUNCTION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::paddle {

/// On arguments and results: the tensor's name.
inline constexpr StringLiteral nameAttrName = "paddle.name";
/// On arguments: a name, or "", for each axis. Axes of one name are equal.
inline constexpr StringLiteral dimNamesAttrName = "paddle.dim_names";

/// Ends each message about what would compile if the inputs' shapes were fixed.
inline constexpr StringLiteral needsShapesHint = ": give the input shapes";

/// The function `main`, or else the module's only function.
FailureOr<func::FuncOp> getModelFunction(ModuleOp module);
bool holdsOpsOf(ModuleOp module, StringRef dialect);
std::string getInputName(func::FuncOp function, unsigned position);
std::string getOutputName(func::FuncOp function, unsigned position);
/// The name that makes an axis equal to others, or null.
StringAttr getDimName(BlockArgument argument, unsigned axis);
/// Makes the signature agree with the arguments and the returned values.
void updateSignature(func::FuncOp function);

/// The location of an op of a model file: `"tensor"("op 12"("file"))`.
Location getSourceLoc(MLIRContext *context, StringRef file, const Twine &op,
                      StringRef tensor);
/// The source tensor's name, or "".
StringRef getTensorName(Location loc);
/// "file: op 12 (tensor)" or "file:3:5", as a message begins.
std::string describe(Location loc);
/// "?x3x48x?", "scalar" or "unranked".
std::string describeShape(ShapedType type);
std::string describeShape(ArrayRef<int64_t> shape);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_MODELFUNCTION_H

// Fixes the sizes or the values of a model's inputs.

#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Format/Dtype.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

llvm::Error Model::setDims(ArrayRef<std::string> dims) {
  if (dims.empty())
    return llvm::Error::success();
  return runOnCopy([&](PassManager &pm) {
           pm.addPass(createSetInputShapes({{}, llvm::to_vector(dims)}));
           return success();
         })
      .moveInto(module);
}

/// The value becomes the input's default, and that is then bound.
llvm::Error Model::setConstant(StringRef input, const HostTensor &value) {
  OwningOpRef<ModuleOp> copy = module->clone();
  FailureOr<func::FuncOp> found = getModelFunction(*copy);
  if (failed(found))
    return takeErrors();
  func::FuncOp function = *found;
  auto names = llvm::map_to_vector(
      llvm::seq(function.getNumArguments()),
      [&](unsigned i) { return getInputName(function, i); });
  size_t position = llvm::find(names, input) - names.begin();
  if (position == names.size()) {
    emitError(function.getLoc())
        << "the model has no input '" << input
        << "'; its inputs are: " << llvm::join(names, ", ");
    return takeErrors();
  }
  Type given = value.getType().getElementType();
  if (auto type = dyn_cast<TensorType>(function.getArgumentTypes()[position]);
      type && type.getElementType() != given) {
    emitError(function.getLoc())
        << "input '" << input << "' is " << getDtypeName(given)
        << ", but the model takes " << getDtypeName(type.getElementType());
    return takeErrors();
  }
  function.setArgAttr(position, onnx::defaultAttrName,
                      value.toAttribute(input));
  // Inputs that share a named size with it follow its shape.
  std::string shape =
      (input + "=" +
       (value.getType().getRank() == 0 ? "" : describeShape(value.getType())))
          .str();
  names.erase(names.begin() + position);
  return runOnCopy(
             [&](PassManager &pm) {
               pm.addPass(createSetInputShapes({{shape}, {}}));
               pm.addPass(createBindOnnxDefaults({llvm::to_vector(names)}));
               return success();
             },
             *copy)
      .moveInto(module);
}

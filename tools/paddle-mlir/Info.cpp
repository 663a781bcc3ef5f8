#include "Commands.h"
#include "paddle-mlir/CodeGen/Support.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Format/Npy.h"

using namespace mlir;
using namespace mlir::paddle;

static void printPort(StringRef name, Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  bool isKnown = tensor && tensor.getElementType().isIntOrFloat();
  llvm::outs() << "  " << name << ": "
               << (isKnown ? getDtypeName(tensor.getElementType()) + " " +
                                 describeShape(tensor)
                           : "unknown")
               << "\n";
}

llvm::Error paddle::printInfo(Model &model) {
  std::map<std::string, int64_t> counts = model.countOps();
  if (llvm::Error error = model.runPasses(
          "bind-onnx-defaults,convert-onnx-to-paddle,paddle-fold-constants"))
    return error;
  FailureOr<func::FuncOp> found = getModelFunction(model.getModule());
  func::FuncOp function = found.value_or(nullptr);
  if (!function)
    return refuse("the module is not a model: it needs one function, or one "
                  "called 'main'");

  llvm::outs() << "inputs:\n";
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    printPort(getInputName(function, i), type);
  llvm::outs() << "outputs:\n";
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    printPort(getOutputName(function, i), type);
  llvm::outs() << "ops:\n";
  for (const auto &[name, count] : counts)
    llvm::outs() << llvm::formatv("  {0,6}  {1}\n", count, name);

  std::string report;
  for (const Obstacle &obstacle : findObstacles(function))
    if (obstacle.reason == missingWeightsReason)
      llvm::outs() << "weights: their file is missing\n";
    else
      report += llvm::formatv("\n  {0,6}  {1}; first at {2}", obstacle.count,
                              obstacle.reason, describe(obstacle.loc));
  llvm::outs().flush();
  return report.empty() ? llvm::Error::success()
                        : refuse("the model cannot be compiled:" + report);
}

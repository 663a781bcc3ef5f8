// mlir-opt with our dialects and passes.

#include "EngineFlags.h"
#include "paddle-mlir/Driver/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;
using namespace mlir::paddle;

int main(int argc, char **argv) {
  registerAllPasses();
  registerPassesAndPipelines();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDialects(registry);

  llvm::cl::OptionCategory category("Pattern engine options");
  EngineFlags flags{llvm::cl::cat(category)};
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Rewrites Paddle and ONNX models in MLIR\n", registry);
  static auto settings = std::make_shared<EngineSettings>();
  flags.applyTo(*settings);
  registry.addExtension(+[](MLIRContext *, TermDialect *dialect) {
    dialect->settings = settings;
  });

  if (failed(MlirOptMain(argc, argv, input, output, registry)))
    return 1;
  std::string error = settings->checkDisabledNames();
  if (!error.empty())
    llvm::errs() << "error: " << error << "\n";
  return error.empty() ? 0 : 1;
}

// Turns a model file into MLIR.

#include "paddle-mlir/Driver/Model.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::paddle;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::OptionCategory category("paddle-translate options");
  cl::opt<ModelFormat> format(
      cl::desc("Translation"), cl::Required, cl::cat(category),
      cl::values(
          clEnumValN(ModelFormat::Paddle, "import-paddle",
                     "Read a .pdmodel, or a folder that holds one"),
          clEnumValN(ModelFormat::Onnx, "import-onnx", "Read an .onnx file")));
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("MODEL"),
                             cl::cat(category));
  cl::opt<std::string> output("o", cl::desc("Output file"),
                              cl::value_desc("FILE"), cl::init("-"),
                              cl::cat(category));
  cl::opt<std::string> params("params",
                              cl::desc("A Paddle model's weights file"),
                              cl::value_desc("FILE"), cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Turns a model file into MLIR\n");

  llvm::ExitOnError exitOnError;
  std::unique_ptr<Model> model =
      exitOnError(Model::load(input, {.params = params}, format));
  exitOnError(model->saveText(output));
  return 0;
}

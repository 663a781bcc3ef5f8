// Turns a model file into MLIR, and MLIR into a model file.

#include "paddle-mlir/Driver/Model.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::paddle;
namespace cl = llvm::cl;

namespace {
enum class Translation : uint8_t {
  ImportPaddle,
  ImportOnnx,
  ExportOnnx,
  ExportPython
};
} // namespace

static ModelFormat getSourceFormat(Translation translation) {
  if (translation == Translation::ImportPaddle)
    return ModelFormat::Paddle;
  return translation == Translation::ImportOnnx ? ModelFormat::Onnx
                                                : ModelFormat::ByName;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::OptionCategory category("paddle-translate options");
  cl::opt<Translation> translation(
      cl::desc("Translation"), cl::Required, cl::cat(category),
      cl::values(
          clEnumValN(Translation::ImportPaddle, "import-paddle",
                     "Read a .pdmodel, or a folder that holds one"),
          clEnumValN(Translation::ImportOnnx, "import-onnx",
                     "Read an .onnx file"),
          clEnumValN(Translation::ExportOnnx, "export-onnx",
                     "Write an .onnx file"),
          clEnumValN(Translation::ExportPython, "export-python",
                     "Write a paddle.nn.Layer, with its weights beside it")));
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("MODEL"),
                             cl::cat(category));
  cl::opt<std::string> output("o", cl::desc("Output file"),
                              cl::value_desc("FILE"), cl::init("-"),
                              cl::cat(category));
  cl::opt<std::string> params("params",
                              cl::desc("A Paddle model's weights file"),
                              cl::value_desc("FILE"), cl::cat(category));
  cl::opt<int64_t> opset("opset", cl::desc("The opset for --export-onnx"),
                         cl::value_desc("N"), cl::cat(category));
  cl::opt<bool> externalData(
      "external-data", cl::desc("Write an .onnx file's weights beside it"),
      cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Turns a model file into MLIR, and back\n");

  llvm::ExitOnError exitOnError;
  std::unique_ptr<Model> model = exitOnError(
      Model::load(input, {.params = params}, getSourceFormat(translation)));
  exitOnError(translation == Translation::ExportOnnx
                  ? model->saveOnnx(output, {opset, externalData})
              : translation == Translation::ExportPython
                  ? model->savePython(output)
                  : model->saveText(output));
  return 0;
}

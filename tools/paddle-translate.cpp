// Turns a model file into MLIR, and MLIR into a model file.

#include "Help.h"
#include "OutOfMemory.h"
#include "Progress.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Format/Output.h"

#include "llvm/ADT/StringExtras.h"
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
  ExportPaddle,
  ExportPir,
  ExportPython
};
} // namespace

constexpr StringLiteral help =
    R"(Turns a model file into MLIR, and back, without optimizing it.

usage: paddle-translate TRANSLATION MODEL [-o FILE] [options]

Examples:
  paddle-translate --import-paddle model.pdmodel -o out.mlir
  paddle-translate --export-onnx model.mlir -o out.onnx --opset 17
)";

static ModelFormat getSourceFormat(Translation translation) {
  if (translation == Translation::ImportPaddle)
    return ModelFormat::Paddle;
  return translation == Translation::ImportOnnx ? ModelFormat::Onnx
                                                : ModelFormat::ByName;
}

static void printPaddleOps() {
  for (const auto &[type, pirNames] : listPaddleOps())
    llvm::outs() << type << " " << llvm::join(pirNames, " ") << "\n";
  std::exit(0);
}

static llvm::Error write(const Model &model, Translation translation,
                         StringRef path, const SaveOptions &options) {
  switch (translation) {
  case Translation::ExportOnnx:
    return model.saveOnnx(path, options);
  case Translation::ExportPaddle:
    return model.savePaddle(path, PaddleFormat::ProgramDesc);
  case Translation::ExportPir:
    return model.savePaddle(path, PaddleFormat::Pir);
  case Translation::ExportPython:
    return model.savePython(path);
  default:
    return model.saveText(path);
  }
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  exitWhenOutOfMemory();
  removeTemporariesOnSignal();
  cl::OptionCategory category("Options");
  cl::opt<Translation> translation(
      cl::desc("Translation"), cl::Required, cl::cat(category),
      cl::values(
          clEnumValN(Translation::ImportPaddle, "import-paddle",
                     "Read a Paddle program, given its file, folder or prefix"),
          clEnumValN(Translation::ImportOnnx, "import-onnx",
                     "Read an .onnx file"),
          clEnumValN(Translation::ExportOnnx, "export-onnx",
                     "Write an .onnx file"),
          clEnumValN(Translation::ExportPaddle, "export-paddle",
                     "Write a .pdmodel and its .pdiparams"),
          clEnumValN(Translation::ExportPir, "export-pir",
                     "Write a PIR .json and its .pdiparams"),
          clEnumValN(Translation::ExportPython, "export-python",
                     "Write a paddle.nn.Layer, with its weights beside it")));
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("MODEL"),
                             cl::cat(category));
  cl::opt<std::string> output(
      "o", cl::desc("The file to write; standard output by default"),
      cl::value_desc("FILE"), cl::init("-"), cl::cat(category));
  cl::opt<std::string> params("params",
                              cl::desc("A Paddle model's weights file"),
                              cl::value_desc("FILE"), cl::cat(category));
  cl::opt<int64_t> opset("opset", cl::desc("The opset for --export-onnx"),
                         cl::value_desc("N"), cl::cat(category));
  cl::opt<bool> externalData(
      "external-data", cl::desc("Write an .onnx file's weights beside it"),
      cl::cat(category));
  cl::opt<bool> list(
      "list-paddle-ops",
      cl::desc("List the supported Paddle ops, and their names in PIR"),
      cl::callback([](const bool &) { printPaddleOps(); }), cl::cat(category));
  addVersion();
  if (asksForHelp(argc, argv)) {
    llvm::outs() << help;
    printOptions(category);
    return 0;
  }
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Turns a model file into MLIR, and back\n");

  llvm::ExitOnError exitOnError;
  std::unique_ptr<Model> model =
      exitOnError(withProgress("Reading", nullptr, [&] {
        return Model::load(input, {.params = params},
                           getSourceFormat(translation));
      }));
  auto printWarnings = [&] {
    for (const std::string &warning : model->takeWarnings())
      llvm::errs() << warning << "\n";
  };
  printWarnings();
  auto save = [&] {
    return write(*model, translation, output, {opset, externalData});
  };
  // Standard output may be the same terminal.
  exitOnError(
      output == "-"
          ? save()
          : withProgress("Writing", model->getModule().getContext(), save));
  printWarnings();
  return 0;
}

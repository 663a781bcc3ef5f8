// mlir-opt with our dialects and passes.

#include "EngineFlags.h"
#include "Help.h"
#include "OutOfMemory.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/StoredIr.h"
#include "paddle-mlir/Rewrite/Statistics.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral help = R"(Rewrites Paddle and ONNX models in MLIR.

usage: paddle-opt [FILE] [passes] [options] [-o FILE]
Passes run in the order given. The files are standard input and output by default.

Examples:
  paddle-opt --fuse-gelu model.mlir
  paddle-translate --import-onnx model.onnx | paddle-opt --paddle-optimize -o out.mlir
  paddle-opt --apply-patterns=file=mine.pdll --explain-misses --verify-rewrites model.mlir

Passes:
  --paddle-optimize          - Convert to the paddle dialect, fold constants and fuse
  --paddle-lower-to-llvm     - Lower the paddle dialect to the llvm dialect
  --apply-patterns=file=FILE - Apply the patterns of a .pdll file
  --fuse-NAME, --fuse-all    - Run one fusion, such as --fuse-gelu, or all of them
  --convert-onnx-to-paddle   - Turn onnx ops into paddle ops
  --convert-paddle-to-onnx   - Turn paddle ops into onnx ops
  --dygraph-to-static        - Turn layers and their calls into paddle ops
  --paddle-fold-constants    - Compute the ops that depend on no input
  --remove-default-attrs     - Drop the attributes that equal their defaults
)";

namespace {
struct WriteBytecodePass : PassWrapper<WriteBytecodePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WriteBytecodePass)

  explicit WriteBytecodePass(raw_ostream &stream) : stream(stream) {}
  void runOnOperation() override {
    if (failed(writeStoredIr(getOperation(), stream)))
      signalPassFailure();
  }

  raw_ostream &stream;
};
} // namespace

/// MLIR owns this flag, and has no accessor for it.
static bool asksForStatistics() {
  llvm::cl::Option *flag =
      llvm::cl::getRegisteredOptions().lookup("mlir-pass-statistics");
  return flag && static_cast<llvm::cl::opt<bool> *>(flag)->getValue();
}

static LogicalResult runPasses(std::unique_ptr<llvm::MemoryBuffer> file,
                               raw_ostream &stream, DialectRegistry &registry,
                               const MlirOptMainConfig &config) {
  // MlirOptMain cannot add our checksum, so a last pass writes plain bytecode
  // in its place.
  bool addsChecksum = config.shouldEmitBytecode() &&
                      !config.bytecodeVersionToEmit() &&
                      !config.shouldElideResourceDataFromBytecode();
  MlirOptMainConfig extended = config;
  extended.setPassPipelineSetupFn([&](PassManager &pm) {
    if (asksForStatistics())
      enablePatternStatistics(pm);
    LogicalResult result = config.setupPassPipeline(pm);
    if (addsChecksum)
      pm.addPass(std::make_unique<WriteBytecodePass>(stream));
    return result;
  });
  return MlirOptMain(addsChecksum ? llvm::nulls() : stream, std::move(file),
                     registry, extended);
}

/// As MlirOptMain, which would empty the output file before it read the input.
static LogicalResult rewrite(StringRef input, StringRef output,
                             DialectRegistry &registry,
                             const MlirOptMainConfig &config,
                             const EngineSettings &settings) {
  auto refuse = [](const Twine &message) {
    llvm::errs() << "error: " << message << "\n";
    return failure();
  };
  if (input == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "note: reading standard input; Ctrl-D ends it\n";
  auto file = openStoredIr(input);
  if (!file)
    return refuse(llvm::toString(file.takeError()));
  LogicalResult result = success();
  llvm::Error error =
      writeFile(output, [&](raw_ostream &stream) -> llvm::Error {
        result = runPasses(std::move(*file), stream, registry, config);
        if (std::string unknown = settings.checkDisabledNames();
            succeeded(result) && !unknown.empty())
          result = refuse(unknown);
        return failed(result) ? llvm::createStringError("reported already")
                              : llvm::Error(llvm::Error::success());
      });
  if (error && succeeded(result))
    return refuse("cannot write " + llvm::toString(std::move(error)));
  llvm::consumeError(std::move(error));
  return result;
}

int main(int argc, char **argv) {
  registerAllPasses();
  registerPassesAndPipelines();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDialects(registry);

  llvm::cl::OptionCategory category("Pattern engine options");
  EngineFlags flags{llvm::cl::cat(category)};
  addVersion();
  if (asksForHelp(argc, argv)) {
    llvm::outs() << help;
    printOptions(category);
    llvm::outs() << "\nEvery flag of mlir-opt works too. --list-passes shows "
                    "all passes, and --help-hidden all flags.\n";
    return 0;
  }
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Rewrites Paddle and ONNX models in MLIR\n", registry);
  static auto settings = std::make_shared<EngineSettings>();
  flags.applyTo(*settings);
  if (llvm::cl::Option *plugins =
          llvm::cl::getRegisteredOptions().lookup("load-pass-plugin");
      settings->verify && plugins && plugins->getNumOccurrences() > 0)
    llvm::errs()
        << "warning: --verify-rewrites does not check the DRR and C++ "
           "patterns of a plugin's passes, which run on MLIR's own driver\n";
  registry.addExtension(+[](MLIRContext *, TermDialect *dialect) {
    dialect->settings = settings;
  });

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  exitWhenOutOfMemory();
  removeTemporariesOnSignal();
  if (failed(rewrite(input, output, registry, config, *settings)))
    return EXIT_FAILURE;
  if (settings->verify)
    llvm::errs() << settings->summarizeVerification() << "\n";
  return EXIT_SUCCESS;
}

// Loads the model and hands it to a subcommand.

#include "../Help.h"
#include "../OutOfMemory.h"
#include "../Progress.h"
#include "CommandLine.h"
#include "Commands.h"
#include "paddle-mlir/Driver/Drawing.h"
#include "paddle-mlir/Driver/Library.h"
#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Rewrite/Check.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

#include <chrono>

using namespace mlir;
using namespace mlir::paddle;

static llvm::Error runOrBench(MLIRContext *context,
                              const runtime::Executable &executable,
                              const CommandLine &line) {
  llvm::Expected<Inputs> inputs = Inputs::gather(
      context, executable.getDescription().inputs, line.inputs,
      line.randomInputs || line.bench, 0, executable.getDescription().states);
  if (!inputs)
    return inputs.takeError();
  if (line.seed.getNumOccurrences() > 0)
    executable.setSeed(line.seed);
  return line.run ? runOnce(context, executable, *inputs, line.outputFolder)
                  : bench(executable, *inputs, line.seconds, line.profile,
                          line.threads, line.trace);
}

static llvm::Error runLibrary(const CommandLine &line) {
  if ((!line.run && !line.bench) || !line.shapes.empty() || !line.cpu.empty() ||
      line.plain || line.noWinograd || line.precision != "f32" ||
      !line.patterns.empty() || !line.state.empty() || !line.from.empty() ||
      !line.to.empty() || !line.dims.empty() || !line.constants.empty())
    return refuse(
        "'" + line.model +
        "' is compiled already, so it can only be run or timed as it is");
  auto executable = loadLibrary(line.model, line.threads);
  if (!executable)
    return executable.takeError();
  MLIRContext context;
  return runOrBench(&context, **executable, line);
}

/// Whether a flag asks to see the passes at work, as `--mlir-timing` does.
static bool watchesPasses() {
  return llvm::any_of(cl::getRegisteredOptions(), [](const auto &entry) {
    return entry.second->ArgStr.starts_with("mlir-") &&
           entry.second->getNumOccurrences() > 0;
  });
}

static llvm::Error compileAndRun(Model &model, const CommandLine &line) {
  auto start = std::chrono::steady_clock::now();
  CompileOptions options = {.threads = line.threads,
                            .cpu = line.cpu,
                            .optimize = !line.plain,
                            .winograd = !line.noWinograd,
                            .instrument =
                                [](PassManager &pm) {
                                  applyDefaultTimingPassManagerCLOptions(pm);
                                  return applyPassManagerCLOptions(pm);
                                },
                            .precision = line.precision,
                            .state = {line.state.begin(), line.state.end()}};
  // An instrumented compile passes the cache by. `bench` times a real one.
  if (!line.bench && !watchesPasses())
    options.instrument = nullptr;
  MLIRContext *context = model.getModule().getContext();
  if (line.compile)
    return withProgress("Compiling", context, [&] {
      return model.compileToFile(options, line.outputFile);
    });
  for (StringRef input : line.inputs)
    options.overridden.push_back(input.split('=').first.str());
  auto executable = withProgress("Compiling", context,
                                 [&] { return model.compile(options); });
  if (!executable)
    return executable.takeError();
  std::chrono::duration<double> compileTime =
      std::chrono::steady_clock::now() - start;
  printWarnings(model);
  if (line.bench)
    llvm::outs() << llvm::formatv("compiled in {0:f2} s\n",
                                  compileTime.count());
  return runOrBench(context, **executable, line);
}

static llvm::Error fixInputs(Model &model, const CommandLine &line) {
  if (llvm::Error error = model.setShapes(line.shapes))
    return error;
  if (llvm::Error error = model.setDims(line.dims))
    return error;
  for (StringRef request : line.constants) {
    auto [name, path] = request.split('=');
    if (path.empty())
      return refuse("'" + request + "' is not a constant such as sr=sr.npy");
    llvm::Expected<HostTensor> value =
        readNpy(model.getModule().getContext(), path);
    if (!value)
      return refuse(llvm::toString(value.takeError()));
    if (llvm::Error error = model.setConstant(name, *value))
      return error;
  }
  return llvm::Error::success();
}

static llvm::Expected<std::unique_ptr<Model>> load(StringRef path,
                                                   const CommandLine &line) {
  auto model = withProgress("Reading", nullptr, [&] {
    return Model::load(path, {path == line.model ? line.params.getValue() : "",
                              line.info || line.pattern});
  });
  if (!model)
    return model;
  if (llvm::Error error = fixInputs(**model, line)) {
    printWarnings(**model);
    return error;
  }
  if (line.from.empty() && line.to.empty())
    return model;
  printWarnings(**model);
  return (*model)->cut(line.from, line.to);
}

static llvm::Error compare(Model &model, const CommandLine &line) {
  llvm::Expected<std::unique_ptr<Model>> other = load(line.otherModel, line);
  if (!other)
    return other.takeError();
  printWarnings(model);
  printWarnings(**other);
  return compareModels(model, **other,
                       {.threads = line.threads,
                        .cpu = line.cpu,
                        .optimize = !line.plain,
                        .winograd = !line.noWinograd,
                        .precision = line.precision},
                       line.inputs);
}

static llvm::Error draw(const Model &model, const CommandLine &line) {
  llvm::Expected<func::FuncOp> function = findFunction(model);
  if (!function)
    return function.takeError();
  return withProgress("Drawing", nullptr, [&] {
    return drawGraph(*function, line.graph, line.wholeGraph);
  });
}

static llvm::Error loadPlugins(const CommandLine &line) {
  for (const std::string &path : line.plugins) {
    llvm::Expected<PassPlugin> plugin = PassPlugin::load(path);
    if (!plugin)
      return refuse(llvm::toString(plugin.takeError()));
    plugin->registerPassRegistryCallbacks();
  }
  return llvm::Error::success();
}

static llvm::Error execute(Model &model, const CommandLine &line) {
  if (line.compare)
    return compare(model, line);
  if (line.pattern)
    return printPattern(model, line.python);
  if (llvm::Error error = loadPlugins(line))
    return error;
  line.engine.applyTo(model.getEngineSettings());
  if (line.convert)
    return convert(model,
                   {.path = line.outputFile,
                    .save = {line.opset, line.externalData},
                    .patterns = {line.patterns.begin(), line.patterns.end()},
                    .optimize = !line.plain,
                    .check = line.check,
                    .inputs = {line.inputs.begin(), line.inputs.end()},
                    .threads = line.threads});
  if (llvm::Error error =
          applyPatterns(model, line.patterns,
                        line.plain ? ModelForm::Converted : ModelForm::Fused))
    return error;
  if (!line.info)
    return compileAndRun(model, line);
  if (!line.graph.empty())
    if (llvm::Error error = draw(model, line))
      return error;
  return printInfo(model, line.json);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // So that a message never lands inside a line that is still in the buffer.
  llvm::errs().tie(&llvm::outs());
  exitWhenOutOfMemory();
  removeTemporariesOnSignal();
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  CommandLine line;
  addVersion();
  if (asksForHelp(argc, argv)) {
    line.printHelp(argv[1]);
    return 0;
  }
  cl::HideUnrelatedOptions(
      {&line.category, &line.patternCategory, &line.compilerCategory});
  cl::ParseCommandLineOptions(argc, argv);
  llvm::ExitOnError exitOnError;
  if (line.checkPatterns) {
    exitOnError(loadPlugins(line));
    exitOnError(checkPatterns(
        line.checkedFiles, {.strict = line.checkStrictly, .seed = line.seed}));
    return 0;
  }
  if (line.model.empty())
    exitOnError(refuse(
        "name a command and a model, as in: paddle-mlir info model.onnx"));

  if (isLibrary(line.model)) {
    exitOnError(runLibrary(line));
    return 0;
  }
  std::unique_ptr<Model> model = exitOnError(load(line.model, line));
  llvm::Error error = execute(*model, line);
  printWarnings(*model);
  exitOnError(std::move(error));
  if (const EngineSettings &settings = model->getEngineSettings();
      settings.verify)
    llvm::errs() << settings.summarizeVerification() << "\n";
  if (std::string unknown = model->getEngineSettings().checkDisabledNames();
      !unknown.empty())
    exitOnError(refuse(unknown));
  return 0;
}

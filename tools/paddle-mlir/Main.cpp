// The command line of paddle-mlir.

#include "../EngineFlags.h"
#include "Commands.h"
#include "paddle-mlir/Driver/Library.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

#include <chrono>

using namespace mlir;
using namespace mlir::paddle;
namespace cl = llvm::cl;

namespace {
struct CommandLine {
  cl::OptionCategory category{"paddle-mlir options"};
  cl::cat ours{category};
  cl::SubCommand info{
      "info",
      "Show a model's inputs, outputs and ops, and all that is unsupported"};
  cl::SubCommand convert{"convert", "Optimize a model and write it out"};
  cl::SubCommand run{"run", "Compile a model and run it once"};
  cl::SubCommand bench{"bench", "Compile a model and time it"};
  cl::SubCommand compile{"compile",
                         "Compile a model to a library with a C header"};
  cl::SubCommandGroup allGroup{&info, &convert, &run, &bench, &compile},
      runningGroup{&run, &bench};
  cl::sub all{allGroup}, running{runningGroup};

  cl::opt<std::string> model{cl::Positional, cl::Required, cl::desc("MODEL"),
                             all, ours};
  cl::opt<std::string> params{"params",
                              cl::desc("A Paddle model's weights file"),
                              cl::value_desc("FILE"), all, ours};
  cl::list<std::string> shapes{
      "shape", cl::desc("Fix an input's shape, as x=1x3x640x640"),
      cl::value_desc("NAME=SHAPE"), all, ours};
  cl::opt<int> threads{"threads",
                       cl::desc("Threads to run on"),
                       cl::value_desc("N"),
                       cl::init(1),
                       all,
                       ours};
  cl::opt<std::string> cpu{
      "cpu", cl::desc("The processor to compile for, as x86-64-v3"),
      cl::value_desc("NAME"), all, ours};
  cl::opt<bool> plain{"O0", cl::desc("Fuse nothing, and use plain loops"), all,
                      ours};
  cl::opt<bool> noWinograd{
      "no-winograd",
      cl::desc("Take the direct sum in 3x3 convolutions: slower, more exact"),
      all, ours};
  cl::list<std::string> patterns{
      "patterns", cl::desc("Apply a .pdll file before the built-in fusions"),
      cl::value_desc("FILE"), all, ours};
  EngineFlags engine{all, ours};
  cl::opt<std::string> outputFile{
      "o",
      cl::desc("The file to write, in the format of its extension"),
      cl::value_desc("FILE"),
      cl::Required,
      cl::sub(convert),
      cl::sub(compile),
      ours};
  cl::opt<int64_t> opset{"opset", cl::desc("The opset of an .onnx file"),
                         cl::value_desc("N"), cl::sub(convert), ours};
  cl::opt<bool> externalData{
      "external-data", cl::desc("Write an .onnx file's weights beside it"),
      cl::sub(convert), ours};
  cl::opt<std::string> outputFolder{"o",
                                    cl::desc("Write one .npy per output here"),
                                    cl::value_desc("DIR"), cl::sub(run), ours};
  cl::list<std::string> inputs{"input", cl::desc("Read an input, as x=x.npy"),
                               cl::value_desc("NAME=FILE"), running, ours};
  cl::opt<bool> randomInputs{
      "random-inputs",
      cl::desc("Fill the other inputs with seeded random values"), running,
      ours};
  cl::opt<bool> profile{"profile", cl::desc("Show the time of each kernel"),
                        cl::sub(bench), ours};
  cl::opt<double> seconds{"seconds", cl::desc("How long to measure"),
                          cl::init(2), cl::sub(bench), ours};
};
} // namespace

static llvm::Error runOrBench(MLIRContext *context,
                              const runtime::Executable &executable,
                              const CommandLine &line) {
  llvm::Expected<Inputs> inputs =
      Inputs::gather(context, executable.getDescription().inputs, line.inputs,
                     line.randomInputs || line.bench);
  if (!inputs)
    return inputs.takeError();
  return line.run ? runOnce(context, executable, *inputs, line.outputFolder)
                  : bench(executable, *inputs, line.seconds, line.profile,
                          line.threads);
}

static llvm::Error runLibrary(const CommandLine &line) {
  if ((!line.run && !line.bench) || !line.shapes.empty() || !line.cpu.empty() ||
      line.plain || line.noWinograd || !line.patterns.empty())
    return refuse(
        "'" + line.model +
        "' is compiled already, so it can only be run or timed as it is");
  auto executable = loadLibrary(line.model, line.threads);
  if (!executable)
    return executable.takeError();
  MLIRContext context;
  return runOrBench(&context, **executable, line);
}

static llvm::Error compileAndRun(Model &model, const CommandLine &line) {
  auto start = std::chrono::steady_clock::now();
  CompileOptions options = {.threads = line.threads,
                            .cpu = line.cpu,
                            .optimize = !line.plain,
                            .winograd = !line.noWinograd};
  if (line.compile)
    return model.compileToFile(options, line.outputFile);
  for (StringRef input : line.inputs)
    options.overridden.push_back(input.split('=').first.str());
  auto executable = model.compile(options);
  if (!executable)
    return executable.takeError();
  std::chrono::duration<double> compileTime =
      std::chrono::steady_clock::now() - start;
  if (line.bench)
    llvm::outs() << llvm::formatv("compiled in {0:f2} s\n",
                                  compileTime.count());
  return runOrBench(model.getModule().getContext(), **executable, line);
}

static llvm::Error execute(Model &model, const CommandLine &line) {
  if (llvm::Error error = model.setShapes(line.shapes))
    return error;
  line.engine.applyTo(model.getEngineSettings());
  if (llvm::Error error = line.patterns.empty()
                              ? llvm::Error::success()
                              : model.applyPatterns(line.patterns))
    return error;
  if (line.info)
    return printInfo(model);
  if (!line.convert)
    return compileAndRun(model, line);
  if (llvm::Error error =
          line.plain ? llvm::Error::success() : model.optimize())
    return error;
  return model.save(line.outputFile, {line.opset, line.externalData});
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  CommandLine line;
  cl::HideUnrelatedOptions(line.category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Optimizes and runs Paddle and ONNX models\n");
  llvm::ExitOnError exitOnError;
  if (line.model.empty())
    exitOnError(refuse(
        "name a command and a model, as in: paddle-mlir info model.onnx"));

  if (isLibrary(line.model)) {
    exitOnError(runLibrary(line));
    return 0;
  }
  std::unique_ptr<Model> model = exitOnError(
      Model::load(line.model, {line.params, static_cast<bool>(line.info)}));
  llvm::Error error = execute(*model, line);
  for (const std::string &warning : model->takeWarnings())
    llvm::errs() << warning << "\n";
  exitOnError(std::move(error));
  if (std::string unknown = model->getEngineSettings().checkDisabledNames();
      !unknown.empty())
    exitOnError(refuse(unknown));
  return 0;
}

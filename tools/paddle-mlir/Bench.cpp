// `bench`: times runs, and each kernel.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/Format/Output.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace mlir::paddle;

/// The first run sizes the arena, and the second touches its pages.
constexpr int warmUpRuns = 2;
constexpr size_t minRuns = 5;

/// Operations per second in the best run of a matrix product that stays in the
/// cache, which is as near as any kernel comes to the processor's peak.
static llvm::Expected<double> measurePeak(int threads) {
  std::unique_ptr<Model> model = Model::create();
  ModuleOp module = model->getModule();
  std::string text = llvm::formatv(
      "func.func @main(%x: tensor<{0}x256xf32>) -> tensor<{0}x96xf32> {{"
      "%w = paddle.full dense<0.5> : tensor<256x96xf32>\n"
      "%y = paddle.matmul %x, %w : (tensor<{0}x256xf32>, tensor<256x96xf32>) "
      "-> tensor<{0}x96xf32>\n"
      "return %y : tensor<{0}x96xf32> }",
      192 * threads);
  (void)parseSourceString(text, module.getBody(),
                          ParserConfig(module.getContext()));
  auto executable =
      model->compile({.shapes = {}, .threads = threads, .cpu = ""});
  if (!executable)
    return executable.takeError();
  Inputs inputs = llvm::cantFail(Inputs::gather(
      module.getContext(), (*executable)->getDescription().inputs, {}, true));
  double peak = 0;
  for (int run = 0; run < 200; ++run) {
    std::vector<runtime::StepProfile> steps;
    if (llvm::Error error = inputs.run(**executable, &steps).takeError())
      return error;
    peak = std::max(peak, steps.back().operations / steps.back().seconds);
  }
  return peak;
}

/// The slowest first.
static void printSteps(StringRef heading, ArrayRef<std::string> names,
                       ArrayRef<runtime::StepProfile> steps, double runs,
                       double peak) {
  double total = 0;
  for (const runtime::StepProfile &step : steps)
    total += step.seconds;
  auto order = llvm::to_vector(llvm::seq(steps.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return steps[a].seconds > steps[b].seconds;
  });
  llvm::outs() << "       ms   share  GFLOP/s  of peak  " << heading << "\n";
  for (size_t i : order)
    if (steps[i].seconds > 0)
      llvm::outs() << llvm::formatv(
          "{0,9:f3} {1,7:p1} {2,8:f1} {3,8:p0}  {4}\n",
          steps[i].seconds / runs * 1e3, steps[i].seconds / total,
          steps[i].operations / steps[i].seconds / 1e9,
          steps[i].operations / steps[i].seconds / peak, names[i]);
}

/// The name of a step begins with its kind of kernel.
static void printProfile(ArrayRef<std::string> names,
                         ArrayRef<runtime::StepProfile> steps, double runs,
                         double peak) {
  llvm::MapVector<StringRef, SmallVector<runtime::StepProfile>> byKind;
  for (auto [name, step] : llvm::zip(names, steps))
    byKind[StringRef(name).split(' ').first].push_back(step);
  SmallVector<std::string> kinds;
  SmallVector<runtime::StepProfile> totals;
  for (const auto &[kind, launches] : byKind) {
    kinds.push_back(llvm::formatv("{0} ({1})", kind, launches.size()));
    runtime::StepProfile &total = totals.emplace_back();
    for (const runtime::StepProfile &step : launches) {
      total.seconds += step.seconds;
      total.operations += step.operations;
    }
  }
  llvm::outs() << llvm::formatv("measured peak: {0:f1} GFLOP/s\n", peak / 1e9);
  printSteps("kind of kernel, and how many", kinds, totals, runs, peak);
  llvm::outs() << "\n";
  printSteps("kernel and tensor", names, steps, runs, peak);
}

/// The last launch of each kernel, in Chrome's trace event format.
static llvm::Error writeTrace(ArrayRef<std::string> names,
                              ArrayRef<runtime::StepProfile> steps,
                              StringRef path) {
  double origin = HUGE_VAL;
  for (const runtime::StepProfile &step : steps)
    if (step.seconds > 0)
      origin = std::min(origin, step.lastStart);
  llvm::json::Array events;
  for (auto [name, step] : llvm::zip(names, steps))
    if (step.seconds > 0)
      events.push_back(llvm::json::Object{
          {"name", llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name)},
          {"cat", StringRef(name).split(' ').first},
          {"ph", "X"},
          {"pid", 0},
          {"tid", 0},
          {"ts", (step.lastStart - origin) * 1e6},
          {"dur", step.lastSeconds * 1e6}});
  llvm::json::Value trace =
      llvm::json::Object{{"traceEvents", std::move(events)}};
  return writeFile(path, llvm::formatv("{0}\n", trace).str());
}

llvm::Expected<std::vector<double>>
paddle::timeRuns(const runtime::Executable &executable, const Inputs &inputs,
                 double seconds, std::vector<runtime::StepProfile> *steps) {
  for (int i = 0; i < warmUpRuns; ++i)
    if (llvm::Error error = inputs.run(executable).takeError())
      return error;
  std::vector<double> times;
  double spent = 0;
  while (spent < seconds || times.size() < minRuns) {
    auto start = std::chrono::steady_clock::now();
    if (llvm::Error error = inputs.run(executable, steps).takeError())
      return error;
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count());
    spent += times.back();
  }
  llvm::sort(times);
  return times;
}

llvm::Error paddle::bench(const runtime::Executable &executable,
                          const Inputs &inputs, double seconds, bool profile,
                          int threads, StringRef tracePath) {
  std::vector<runtime::StepProfile> steps;
  std::vector<double> times;
  if (llvm::Error error = withProgress("Measuring", nullptr, [&] {
        return timeRuns(executable, inputs, seconds,
                        profile || !tracePath.empty() ? &steps : nullptr)
            .moveInto(times);
      }))
    return error;
  if (!tracePath.empty())
    if (llvm::Error error =
            writeTrace(executable.getDescription().steps, steps, tracePath))
      return refuse("cannot write " + llvm::toString(std::move(error)));
  if (profile) {
    llvm::Expected<double> peak = measurePeak(threads);
    if (!peak)
      return peak.takeError();
    printProfile(executable.getDescription().steps, steps,
                 static_cast<double>(times.size()), *peak);
  }
  llvm::outs() << llvm::formatv("{0} runs: best {1:f3} ms, median {2:f3} ms\n",
                                times.size(), times.front() * 1e3,
                                times[times.size() / 2] * 1e3);
  return llvm::Error::success();
}

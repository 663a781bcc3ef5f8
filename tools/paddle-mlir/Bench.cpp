#include "Commands.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace mlir::paddle;

/// The first run sizes the arena, and the second touches its pages.
constexpr int warmUpRuns = 2;
constexpr size_t minRuns = 5;

static void printProfile(ArrayRef<std::string> names,
                         ArrayRef<runtime::StepProfile> steps, double runs) {
  double total = 0;
  for (const runtime::StepProfile &step : steps)
    total += step.seconds;
  auto order = llvm::to_vector(llvm::seq(steps.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return steps[a].seconds > steps[b].seconds;
  });
  llvm::outs() << "       ms   share  GFLOP/s  kernel and tensor\n";
  for (size_t i : order)
    if (steps[i].seconds > 0)
      llvm::outs() << llvm::formatv(
          "{0,9:f3} {1,7:p1} {2,8:f1}  {3}\n", steps[i].seconds / runs * 1e3,
          steps[i].seconds / total,
          steps[i].operations / steps[i].seconds / 1e9, names[i]);
}

llvm::Error paddle::bench(const runtime::Executable &executable,
                          const Inputs &inputs, double seconds, bool profile) {
  for (int i = 0; i < warmUpRuns; ++i)
    if (llvm::Error error = inputs.run(executable).takeError())
      return error;
  std::vector<runtime::StepProfile> steps;
  std::vector<double> times;
  double spent = 0;
  while (spent < seconds || times.size() < minRuns) {
    auto start = std::chrono::steady_clock::now();
    if (llvm::Error error =
            inputs.run(executable, profile ? &steps : nullptr).takeError())
      return error;
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count());
    spent += times.back();
  }
  if (profile)
    printProfile(executable.getDescription().steps, steps,
                 static_cast<double>(times.size()));
  llvm::sort(times);
  llvm::outs() << llvm::formatv("{0} runs: best {1:f3} ms, median {2:f3} ms\n",
                                times.size(), times.front() * 1e3,
                                times[times.size() / 2] * 1e3);
  return llvm::Error::success();
}

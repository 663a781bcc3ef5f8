// What a tool is busy with, on one line of a terminal.

#ifndef PADDLE_MLIR_TOOLS_PROGRESS_H
#define PADDLE_MLIR_TOOLS_PROGRESS_H

#include "mlir/IR/MLIRContext.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <condition_variable>
#include <thread>

namespace mlir::paddle {

/// While it lives, shows a step, the pass that `context` is running and the
/// seconds so far. Does nothing unless standard error is a terminal.
class Progress {
public:
  Progress(std::string step, MLIRContext *context) : step(std::move(step)) {
    if (!llvm::errs().is_displayed())
      return;
    watched = context;
    if (watched)
      watched->registerActionHandler(
          [this](function_ref<void()> perform, const tracing::Action &action) {
            const auto *execution = dyn_cast<PassExecutionAction>(&action);
            if (!execution)
              return perform();
            setPass(execution->getPass().getArgument());
            perform();
            setPass("");
          });
    ticker = std::thread([this] { tick(); });
  }

  ~Progress() {
    if (!ticker.joinable())
      return;
    if (watched)
      watched->registerActionHandler(nullptr);
    {
      std::scoped_lock lock(mutex);
      isDone = true;
    }
    done.notify_one();
    ticker.join();
  }

private:
  void setPass(StringRef name) {
    std::scoped_lock lock(mutex);
    pass = name.empty() ? "" : ": " + name.str();
  }

  void tick() {
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
    size_t width = 0;
    std::unique_lock lock(mutex);
    do {
      std::string line = llvm::formatv(
          "{0}{1} ({2:f1} s)", step, pass,
          std::chrono::duration<double>(Clock::now() - start).count());
      width = std::max(width, line.size());
      line.resize(width, ' ');
      llvm::errs() << "\r" + line;
    } while (!done.wait_for(lock, std::chrono::milliseconds(100),
                            [this] { return isDone; }));
    llvm::errs() << "\r" + std::string(width, ' ') + "\r";
  }

  std::string step, pass;
  MLIRContext *watched = nullptr;
  bool isDone = false;
  std::mutex mutex;
  std::condition_variable done;
  std::thread ticker;
};

/// Returns what `work` does. It must print nothing.
template <typename Work>
auto withProgress(std::string step, MLIRContext *context, Work work) {
  llvm::outs().flush();
  Progress progress(std::move(step), context);
  return work();
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_PROGRESS_H

#include "CompileThreads.h"

#include <atomic>
#include <map>
#include <thread>

using namespace mlir;
using llvm::ThreadPoolTaskGroup;

/// The threads that this one has started and not yet joined.
static thread_local std::multimap<ThreadPoolTaskGroup *, std::thread> started;

namespace {
class CompileThreads : public llvm::ThreadPoolInterface {
public:
  unsigned getMaxConcurrency() const override { return limit; }
  void wait() override { join(nullptr); }
  void wait(ThreadPoolTaskGroup &group) override { join(&group); }

private:
  using Task = llvm::unique_function<void()>;

  void asyncEnqueue(Task task, ThreadPoolTaskGroup *group) override {
    auto shared = std::make_shared<Task>(std::move(task));
    if (++running <= limit && tryStarting(shared, group))
      return;
    --running;
    (*shared)();
  }

  bool tryStarting(const std::shared_ptr<Task> &task,
                   ThreadPoolTaskGroup *group) try {
    started.emplace(group, [this, task] {
      (*task)();
      --running;
    });
    return true;
  } catch (const std::system_error &) {
    return false;
  }

  static void join(ThreadPoolTaskGroup *group) {
    while (auto entry = started.extract(group))
      entry.mapped().join();
  }

  unsigned limit = llvm::hardware_concurrency().compute_thread_count();
  std::atomic<unsigned> running = 0;
};
} // namespace

llvm::ThreadPoolInterface &paddle::getCompileThreads() {
  // Never destroyed, since a model may outlive static objects.
  static auto *threads = new CompileThreads;
  return *threads;
}

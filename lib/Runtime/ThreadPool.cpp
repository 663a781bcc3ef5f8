#include "ThreadPool.h"

#include <algorithm>
#include <chrono>
#include <system_error>

using namespace mlir::paddle::runtime;

constexpr auto spinTime = std::chrono::microseconds(500);
constexpr int64_t chunksPerShare = 8;

/// Returns false if `done` did not come true within the spin time.
template <typename Done>
static bool spinUntil(Done done) {
  auto deadline = std::chrono::steady_clock::now() + spinTime;
  while (!done())
    if (std::chrono::steady_clock::now() > deadline)
      return false;
  return true;
}

std::unique_ptr<ThreadPool> ThreadPool::start(int threads) try {
  std::unique_ptr<ThreadPool> pool(new ThreadPool(threads));
  for (size_t self = 1; self < pool->shares.size(); ++self)
    pool->workers.emplace_back(&ThreadPool::serve, pool.get(), self);
  return pool;
} catch (const std::system_error &) {
  return nullptr;
}

ThreadPool::~ThreadPool() {
  stopping = true;
  epoch += 2;
  epoch.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::work(size_t self) {
  for (size_t i = 0; i < shares.size(); ++i) {
    Share &share = shares[(self + i) % shares.size()];
    for (int64_t begin = 0; (begin = share.next.fetch_add(chunk)) < share.end;)
      if (kernel(arguments, begin, std::min(begin + chunk, share.end)) != 0)
        faulted = true;
  }
}

void ThreadPool::serve(size_t self) {
  for (uint32_t seen = 0; !stopping;) {
    if (!spinUntil([&] { return epoch != seen; }))
      epoch.wait(seen);
    seen = epoch;
    if (seen % 2 == 0)
      continue;
    // Either the caller sees this worker as busy, or the worker sees the kernel
    // closed. So the caller never waits for one that is still waking up.
    ++busy;
    if (epoch == seen)
      work(self);
    --busy;
  }
}

bool ThreadPool::run(Kernel kernel, const int64_t *arguments, int64_t tasks) {
  if (workers.empty() || tasks == 1)
    return kernel(arguments, 0, tasks) == 0;
  this->kernel = kernel;
  this->arguments = arguments;
  auto count = static_cast<int64_t>(shares.size());
  chunk = std::max<int64_t>(1, tasks / (count * chunksPerShare));
  for (int64_t i = 0; i < count; ++i) {
    shares[i].next = tasks * i / count;
    shares[i].end = tasks * (i + 1) / count;
  }
  ++epoch;
  epoch.notify_all();
  work(0);
  ++epoch;
  while (!spinUntil([&] { return busy == 0; }))
    std::this_thread::yield();
  return !faulted.exchange(false);
}

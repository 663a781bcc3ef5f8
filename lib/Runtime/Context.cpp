// The functions that generated code calls. Each argument is 64 bits wide.

#include "Context.h"
#include "Session.h"
#include "paddle-mlir/Runtime/Fork.h"
#include "paddle-mlir/Runtime/Interrupt.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <unistd.h>

using namespace mlir::paddle;
using namespace mlir::paddle::runtime;

/// Below this many operations, handing over to other threads does not pay.
constexpr int64_t minParallelWork = 30000;

/// The workers of a pool from before a fork do not exist here. Joining them
/// would wait forever, so the pool is leaked.
void Context::abandonInheritedPool() {
  if (poolGeneration != getForkGeneration())
    std::ignore = pool.release();
  poolGeneration = getForkGeneration();
}

ThreadPool *Context::getPool() {
  abandonInheritedPool();
  if (!pool)
    pool = ThreadPool::start(threads);
  return pool.get();
}

/// Whether the run has failed, or its caller now wants it to stop.
static bool hasStopped(Context *context) {
  if (!context->failure && InterruptScope::poll())
    context->failure = {Failure::interrupted};
  return context->failure.has_value();
}

// NOLINTBEGIN(readability-identifier-naming): a compiled library links by
// these.
extern "C" void paddle_mlir_check(Context *context, int64_t violation,
                                  int64_t message, int64_t found,
                                  int64_t expected) {
  if (violation != 0 && !context->failure)
    context->failure = {message, found, expected};
}

/// Calls `obtain` with the size in bytes, which is the product of `factors`.
template <typename Obtain>
static void *obtainMemory(Context *context, std::span<const int64_t> factors,
                          Obtain obtain) {
  if (context->failure)
    return nullptr;
  int64_t bytes = 1;
  bool overflows = false;
  for (int64_t factor : factors)
    overflows |= factor < 0 || __builtin_mul_overflow(bytes, factor, &bytes);
  void *address = overflows ? nullptr : obtain(bytes);
  paddle_mlir_check(context, !address, Failure::outOfMemory, 0, 0);
  return address;
}

extern "C" void *paddle_mlir_allocate(Context *context, const int64_t *factors,
                                      int64_t count, int64_t isOutput) {
  return obtainMemory(context, std::span(factors, count), [&](int64_t bytes) {
    return isOutput ? context->outputMemory.emplace_back(allocateAligned(bytes))
                          .get()
                    : context->arena.allocate(bytes);
  });
}

extern "C" void *paddle_mlir_extend(Context *context, void *address,
                                    int64_t used, const int64_t *factors,
                                    int64_t count) {
  return obtainMemory(context, std::span(factors, count), [&](int64_t bytes) {
    if (const auto *head =
            context->state ? context->state->find(address) : nullptr)
      return context->outputMemory
          .emplace_back(context->state->extend(*head, used, bytes).data)
          .get();
    return context->arena.extend(address, used, bytes);
  });
}

extern "C" void *paddle_mlir_journal(Context *context, char *state,
                                     int64_t width, int64_t count) {
  return obtainMemory(context, std::span(&count, 1), [&](int64_t) -> void * {
    try {
      return context->state->journals
          .emplace_back(
              StateMemory::Journal{state, static_cast<size_t>(width),
                                   std::vector<StateMemory::Entry>(count + 1)})
          .entries.data();
    } catch (const std::exception &) {
      return nullptr;
    }
  });
}

extern "C" void paddle_mlir_retain(Context *context, void *address) {
  context->arena.retain(address);
}

extern "C" void paddle_mlir_release(Context *context, void *address) {
  context->arena.release(address);
}

/// Reads a size or a condition out of a tensor of bools or integers that are
/// `width` bytes wide. Every iteration of a loop comes through here.
extern "C" int64_t paddle_mlir_load(Context *context, const void *address,
                                    int64_t width) {
  if (hasStopped(context))
    return 0;
  if (width == 1)
    return *static_cast<const uint8_t *>(address);
  return width == 4 ? *static_cast<const int32_t *>(address)
                    : *static_cast<const int64_t *>(address);
}

/// The last step of SplitMix64, after which each bit depends on all.
static uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// With no seed from the caller or the op, the key is the system's, so that
/// the children of a fork differ too.
extern "C" void paddle_mlir_draw(Context *context, uint64_t *key,
                                 int64_t hasSeed, uint64_t ownSeed) {
  if (context->failure)
    return;
  *key = context->series.seed.value_or(0);
  if (!context->series.seed && !hasSeed)
    std::ignore = getentropy(key, sizeof(*key));
  for (uint64_t part : {ownSeed, context->series.run, ++context->draws})
    *key = scramble(scramble(*key + 1) + part);
}

extern "C" void paddle_mlir_launch(Context *context, int64_t step,
                                   Kernel kernel, const int64_t *arguments,
                                   int64_t tasks, int64_t work,
                                   int64_t faultMessage) {
  if (hasStopped(context) || tasks <= 0 || work == 0)
    return;
  ThreadPool *pool = work < minParallelWork ? nullptr : context->getPool();
  if (!pool && work >= minParallelWork) {
    context->failure = {Failure::noThreads};
    return;
  }
  using Clock = std::chrono::steady_clock;
  Clock::time_point start =
      context->profile ? Clock::now() : Clock::time_point();
  bool succeeded = pool ? pool->run(kernel, arguments, tasks)
                        : kernel(arguments, 0, tasks) == 0;
  paddle_mlir_check(context, !succeeded, faultMessage, 0, 0);
  if (context->profile) {
    using Seconds = std::chrono::duration<double>;
    StepProfile &profile = (*context->profile)[step];
    profile.lastStart = Seconds(start.time_since_epoch()).count();
    profile.lastSeconds = Seconds(Clock::now() - start).count();
    profile.seconds += profile.lastSeconds;
    profile.operations += static_cast<double>(work);
  }
}

extern "C" void paddle_mlir_add_output(Context *context, void *address,
                                       const int64_t *shape, int64_t rank) {
  if (context->failure)
    return;
  auto memory = std::ranges::find(context->outputMemory, address,
                                  &std::shared_ptr<void>::get);
  context->outputs.push_back({*memory, {shape, shape + rank}});
}

// NOLINTEND(readability-identifier-naming)

std::span<const Symbol> runtime::getSymbols() {
  static const Symbol symbols[] = {
      {"paddle_mlir_check", reinterpret_cast<void *>(paddle_mlir_check)},
      {"paddle_mlir_allocate", reinterpret_cast<void *>(paddle_mlir_allocate)},
      {"paddle_mlir_extend", reinterpret_cast<void *>(paddle_mlir_extend)},
      {"paddle_mlir_journal", reinterpret_cast<void *>(paddle_mlir_journal)},
      {"paddle_mlir_retain", reinterpret_cast<void *>(paddle_mlir_retain)},
      {"paddle_mlir_release", reinterpret_cast<void *>(paddle_mlir_release)},
      {"paddle_mlir_load", reinterpret_cast<void *>(paddle_mlir_load)},
      {"paddle_mlir_draw", reinterpret_cast<void *>(paddle_mlir_draw)},
      {"paddle_mlir_launch", reinterpret_cast<void *>(paddle_mlir_launch)},
      {"paddle_mlir_add_output",
       reinterpret_cast<void *>(paddle_mlir_add_output)},
  };
  return symbols;
}

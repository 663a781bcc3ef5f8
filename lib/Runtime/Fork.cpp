#include "paddle-mlir/Runtime/Fork.h"

#include <pthread.h>

using namespace mlir::paddle;

static std::mutex mutex;
/// Written only in a new child, which has one thread.
static uint64_t generation = 0;

/// The C library forgets these handlers when this library is unloaded.
[[gnu::constructor]] static void registerHandlers() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   ++generation;
                   mutex.unlock();
                 });
}

uint64_t runtime::getForkGeneration() { return generation; }

std::unique_lock<std::mutex> runtime::lockAgainstFork() {
  return std::unique_lock(mutex);
}

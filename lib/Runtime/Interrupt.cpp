#include "paddle-mlir/Runtime/Interrupt.h"

#include <utility>

using namespace mlir::paddle::runtime;
using Clock = std::chrono::steady_clock;

/// Asking may be slow: Python's answer has to wait for the GIL.
constexpr auto pollInterval = std::chrono::milliseconds(50);

static thread_local InterruptScope *current = nullptr;

InterruptScope::InterruptScope(Callback shouldStop, void *data)
    : shouldStop(shouldStop), data(data), outer(std::exchange(current, this)),
      nextPoll(Clock::now() + pollInterval) {}

InterruptScope::~InterruptScope() { current = outer; }

const InterruptScope *InterruptScope::getCurrent() { return current; }

bool InterruptScope::poll() {
  InterruptScope *scope = current;
  if (!scope || !scope->shouldStop || Clock::now() < scope->nextPoll)
    return false;
  bool stops = scope->shouldStop(scope->data) != 0;
  scope->nextPoll = Clock::now() + pollInterval;
  return stops;
}

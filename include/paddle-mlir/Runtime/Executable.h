// Runs compiled code. The runtime depends on neither LLVM, MLIR nor protobuf.

#ifndef PADDLE_MLIR_RUNTIME_EXECUTABLE_H
#define PADDLE_MLIR_RUNTIME_EXECUTABLE_H

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlir::paddle::runtime {

class Context;
class Session;
struct StateMemory;

inline constexpr int64_t dynamicSize = -1;

/// An input or output of a model.
struct Port {
  std::string name;
  /// NumPy's name, such as "float32".
  std::string dtype;
  std::vector<int64_t> shape;
  /// For each axis of an input, a name that makes it equal to others, or "".
  std::vector<std::string> dimNames = {};
  /// The axes that an output loses when their size is 1.
  std::vector<int64_t> squeezedAxes = {};
};

/// Row-major data that the caller keeps alive.
struct Input {
  const void *data;
  std::string dtype;
  std::vector<int64_t> shape;
};

struct Output {
  std::shared_ptr<void> data;
  std::vector<int64_t> shape;
};

/// The time and work of one kernel launch, summed over runs.
struct StepProfile {
  double seconds = 0;
  double operations = 0;
  /// When its last launch began, in seconds of the steady clock, and how long
  /// that took.
  double lastStart = 0, lastSeconds = 0;
};

/// What the generated entry function takes for each input.
struct InputDescriptor {
  const void *data;
  const int64_t *shape;
};
using EntryFunction = void (*)(Context *, const void *weights,
                               const InputDescriptor *);

/// An output that is an input of the next run.
struct State {
  int64_t input, output;
  /// The axis along which the output appends to the input, or -1. In memory it
  /// is the outermost, so that appending moves nothing.
  int64_t axis = -1;
};

/// What the compiler says about the code beside the code itself.
struct Description {
  std::vector<Port> inputs, outputs;
  /// Of failed checks, with {0} and {1} standing for two numbers.
  std::vector<std::string> messages;
  /// A name for each kernel launch.
  std::vector<std::string> steps;
  std::vector<State> states = {};
};

/// What decides the random numbers of a run.
struct RandomSeries {
  std::optional<uint64_t> seed = {};
  /// How many runs came before, since the seed was set.
  uint64_t run = 0;
};

/// Any number of threads may run one executable at once, and so may the child
/// of a fork.
class Executable {
public:
  Executable(Description description, EntryFunction entry, const void *weights,
             int threads);
  virtual ~Executable();

  const Description &getDescription() const { return description; }

  /// Takes the inputs in the model's order. Returns what went wrong, or "".
  virtual std::string run(std::span<const Input> inputs,
                          std::vector<Output> &outputs,
                          std::vector<StepProfile> *profile = nullptr) const;

  /// A run with a state of its own, which must not outlive this. Null if the
  /// system refuses.
  virtual std::unique_ptr<Session> createSession() const;

  /// From now on, random ops draw the series that belongs to `seed`. Without
  /// one, they differ from process to process.
  virtual void setSeed(uint64_t seed) const;

  /// Pieces that, joined, `loadExecutable` turns into an equal executable. They
  /// live as long as this one. Empty if it was not made by the compiler.
  virtual std::vector<std::string_view> serialize() const { return {}; }

protected:
  /// Checks `inputs`, and points them at data that kernels can read. `copies`
  /// keeps that alive. Returns what went wrong, or "".
  std::string prepareInputs(std::span<Input> inputs,
                            std::vector<std::shared_ptr<void>> &copies) const;

private:
  friend class InPlaceSession;
  std::string checkInputs(std::span<const Input> inputs) const;
  /// On inputs that are prepared.
  std::string launch(std::span<const Input> inputs,
                     std::vector<Output> &outputs,
                     std::vector<StepProfile> *profile,
                     StateMemory *state) const;

  Description description;
  EntryFunction entry;
  const void *weights;
  int threads;
  mutable std::vector<std::unique_ptr<Context>> idleContexts;
  mutable RandomSeries series;
};

/// Carries an executable's states from one run to the next. One thread at a
/// time may use it.
class Session {
public:
  virtual ~Session() = default;

  /// As `Executable::run`. A state input without a dtype carries on, at first
  /// from zeros or empty, and any other replaces the state. State outputs stay
  /// empty. A run that fails leaves the state as it was.
  virtual std::string run(std::span<const Input> inputs,
                          std::vector<Output> &outputs,
                          std::vector<StepProfile> *profile = nullptr) = 0;
  /// A row-major copy of the state that the input at `position` will get. It
  /// has no data before the first run, or if that input is no state.
  virtual Output getState(int64_t position) const = 0;
};

/// Memory for kernels: aligned for any vector, and on huge pages if large.
/// Null if there is not enough. If the environment sets PADDLE_MLIR_GUARD to
/// "before" or "after", a page that faults lies on that side of every buffer.
std::shared_ptr<void> allocateAligned(size_t bytes);

size_t countBytes(std::string_view dtype, std::span<const int64_t> shape);

struct Symbol {
  const char *name;
  void *address;
};
/// The functions that generated code calls.
std::span<const Symbol> getSymbols();

} // namespace mlir::paddle::runtime

#endif // PADDLE_MLIR_RUNTIME_EXECUTABLE_H

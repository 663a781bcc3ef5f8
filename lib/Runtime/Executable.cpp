#include "paddle-mlir/Runtime/Executable.h"
#include "Context.h"
#include "Session.h"
#include "paddle-mlir/Runtime/Dtype.h"
#include "paddle-mlir/Runtime/Fork.h"

#include <algorithm>
#include <map>
#include <utility>

using namespace mlir::paddle::runtime;

Executable::Executable(Description description, EntryFunction entry,
                       const void *weights, int threads)
    : description(std::move(description)), entry(entry), weights(weights),
      threads(threads) {}

Executable::~Executable() = default;

size_t mlir::paddle::runtime::countBytes(std::string_view dtype,
                                         std::span<const int64_t> shape) {
  const Dtype *found = findDtype(dtype);
  size_t bytes = found ? found->bytes : 0;
  for (int64_t size : shape)
    bytes *= size;
  return bytes;
}

static std::string spell(const std::vector<int64_t> &shape) {
  std::string text;
  for (int64_t size : shape)
    text += (text.empty() ? "" : "x") +
            (size == dynamicSize ? "?" : std::to_string(size));
  return text.empty() ? "scalar" : text;
}

std::string Executable::checkInputs(std::span<const Input> inputs) const {
  if (inputs.size() != description.inputs.size())
    return "the model takes " + std::to_string(description.inputs.size()) +
           " inputs, not " + std::to_string(inputs.size());
  // By dimension name: its size, and the input that set it.
  std::map<std::string, std::pair<int64_t, std::string>> named;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input &input = inputs[i];
    const Port &port = description.inputs[i];
    if (input.dtype != port.dtype)
      return "input '" + port.name + "' is " + input.dtype +
             ", but the model takes " + port.dtype;
    auto fits = [](int64_t size, int64_t declared) {
      return size >= 0 && (declared == dynamicSize || size == declared);
    };
    if (!std::ranges::equal(input.shape, port.shape, fits))
      return "input '" + port.name + "' has shape " + spell(input.shape) +
             ", but the model takes " + spell(port.shape);
    for (size_t axis = 0; axis < port.dimNames.size(); ++axis) {
      const std::string &name = port.dimNames[axis];
      if (name.empty())
        continue;
      auto [size, source] =
          named.try_emplace(name, input.shape[axis], port.name).first->second;
      if (size != input.shape[axis])
        // NOLINTBEGIN(performance-inefficient-string-concatenation): once.
        return "input '" + port.name + "' has shape " + spell(input.shape) +
               ", but its dimension '" + name + "' is " + std::to_string(size) +
               " in input '" + source + "'";
      // NOLINTEND(performance-inefficient-string-concatenation)
    }
  }
  return "";
}

/// NumPy and C take any byte but 0 for true, where kernels read only its lowest
/// bit.
static bool hasWideBools(const Input &input) {
  if (input.dtype != "bool")
    return false;
  uint8_t seen = 0;
  for (uint8_t byte : std::span(static_cast<const uint8_t *>(input.data),
                                countBytes(input.dtype, input.shape)))
    seen |= byte;
  return seen > 1;
}

std::string
Executable::prepareInputs(std::span<Input> inputs,
                          std::vector<std::shared_ptr<void>> &copies) const {
  if (std::string error = checkInputs(inputs); !error.empty())
    return error;
  for (Input &input : inputs) {
    bool narrows = hasWideBools(input);
    if (!narrows && !isGuarded())
      continue;
    size_t bytes = countBytes(input.dtype, input.shape);
    const auto *source = static_cast<const uint8_t *>(input.data);
    auto *copy = static_cast<uint8_t *>(
        copies.emplace_back(allocateAligned(bytes)).get());
    if (!copy)
      return "there is not enough memory to copy the inputs";
    std::transform(source, source + bytes, copy,
                   [&](uint8_t byte) { return narrows ? byte != 0 : byte; });
    input.data = copy;
  }
  return "";
}

static std::string explain(const Failure &failure,
                           const Description &description) {
  if (failure.message == Failure::outOfMemory)
    return "there is not enough memory for inputs of these sizes";
  if (failure.message == Failure::noThreads)
    return std::string(Failure::noThreadsText);
  if (failure.message == Failure::interrupted)
    return std::string(Failure::interruptedText);
  std::string text = description.messages[failure.message];
  // From the back, since the location in front may hold any text.
  for (auto [mark, value] :
       {std::pair("{0}", failure.found), std::pair("{1}", failure.expected)})
    if (size_t position = text.rfind(mark); position != std::string::npos)
      text.replace(position, 3, std::to_string(value));
  return text;
}

static void squeeze(std::vector<int64_t> &shape,
                    const std::vector<int64_t> &axes) {
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis)
    if (shape[axis] == 1 && std::ranges::count(axes, axis) > 0)
      shape.erase(shape.begin() + axis);
}

void Executable::setSeed(uint64_t seed) const {
  auto lock = lockAgainstFork();
  series = {seed};
}

std::unique_ptr<Session> Executable::createSession() const {
  return std::make_unique<InPlaceSession>(*this);
}

std::string Executable::run(std::span<const Input> inputs,
                            std::vector<Output> &outputs,
                            std::vector<StepProfile> *profile) const {
  // The code may write to its states, so it gets copies of those.
  if (!description.states.empty()) {
    InPlaceSession session(*this);
    std::string error = checkInputs(inputs);
    if (error.empty())
      error = session.run(inputs, outputs, profile);
    for (const State &state : description.states) {
      if (!error.empty())
        break;
      outputs[state.output] = session.getState(state.input);
      if (!outputs[state.output].data)
        error = "there is not enough memory for the outputs";
    }
    return error;
  }
  std::vector<Input> prepared(inputs.begin(), inputs.end());
  std::vector<std::shared_ptr<void>> copies;
  if (std::string error = prepareInputs(prepared, copies); !error.empty())
    return error;
  return launch(prepared, outputs, profile, nullptr);
}

std::string Executable::launch(std::span<const Input> inputs,
                               std::vector<Output> &outputs,
                               std::vector<StepProfile> *profile,
                               StateMemory *state) const {
  std::vector<InputDescriptor> descriptors;
  descriptors.reserve(inputs.size());
  for (const Input &input : inputs)
    descriptors.push_back({input.data, input.shape.data()});
  if (profile)
    profile->resize(description.steps.size());

  std::unique_ptr<Context> context;
  RandomSeries position;
  {
    auto lock = lockAgainstFork();
    position = {series.seed, series.run++};
    if (!idleContexts.empty()) {
      context = std::move(idleContexts.back());
      idleContexts.pop_back();
    }
  }
  if (!context)
    context = std::make_unique<Context>(threads);
  context->profile = profile;
  context->state = state;
  context->series = position;
  context->draws = 0;
  context->arena.reset();
  entry(context.get(), weights, descriptors.data());

  outputs = std::exchange(context->outputs, {});
  context->outputMemory.clear();
  for (size_t i = 0; i < outputs.size(); ++i)
    squeeze(outputs[i].shape, description.outputs[i].squeezedAxes);
  std::optional<Failure> failure =
      std::exchange(context->failure, std::nullopt);
  std::string error = failure ? explain(*failure, description) : "";
  auto lock = lockAgainstFork();
  idleContexts.push_back(std::move(context));
  return error;
}

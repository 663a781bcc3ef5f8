#include "Session.h"
#include "Arena.h"

#include <algorithm>
#include <cstring>

using namespace mlir::paddle::runtime;

const StateMemory::Buffer *StateMemory::find(const void *address) const {
  for (const Buffer &buffer : buffers)
    if (buffer.data.get() == address)
      return &buffer;
  return nullptr;
}

StateMemory::Buffer StateMemory::extend(Buffer head, size_t used,
                                        size_t bytes) {
  if (bytes <= head.capacity)
    return head;
  size_t capacity = isGuarded() ? bytes : bytes + used / 2;
  Buffer larger = {allocateAligned(capacity), capacity};
  if (larger.data)
    std::memcpy(larger.data.get(), head.data.get(), used);
  return buffers.emplace_back(larger);
}

void StateMemory::undo() {
  for (const Journal &journal : journals)
    for (size_t i = journal.entries.size(); i-- > 0;)
      if (const Entry &entry = journal.entries[i]; entry.offset >= 0)
        std::memcpy(journal.state + entry.offset * journal.width, &entry.bytes,
                    journal.width);
}

/// Copies a row-major tensor so that `axis` is the outermost, or back. Null if
/// memory is short.
static std::shared_ptr<void> moveAxis(const Input &tensor, int64_t axis,
                                      bool toFront) {
  size_t bytes = countBytes(tensor.dtype, tensor.shape);
  std::shared_ptr<void> copy = allocateAligned(bytes);
  if (!copy || bytes == 0)
    return copy;
  size_t run = countBytes(tensor.dtype,
                          std::span(tensor.shape).subspan(axis + 1)),
         rows = axis < 0 ? 1 : tensor.shape[axis], columns = bytes / run / rows;
  if (toFront)
    std::swap(rows, columns);
  const auto *from = static_cast<const char *>(tensor.data);
  for (size_t row = 0; row < rows; ++row)
    for (size_t column = 0; column < columns; ++column, from += run)
      std::memcpy(static_cast<char *>(copy.get()) + (column * rows + row) * run,
                  from, run);
  return copy;
}

/// An open size is that of the same name on a given input. Else a state is
/// empty along it if it has a name or is appended to, as a cache's length is,
/// and otherwise has one row.
static std::vector<int64_t> getFirstShape(const Description &model,
                                          const State &state,
                                          std::span<const Input> given) {
  const Port &port = model.inputs[state.input];
  std::vector<int64_t> shape = port.shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != dynamicSize)
      continue;
    const std::string &name = port.dimNames[axis];
    shape[axis] = name.empty() && axis != state.axis ? 1 : 0;
    for (size_t i = 0; i < given.size() && !name.empty(); ++i) {
      const std::vector<std::string> &names = model.inputs[i].dimNames;
      size_t place = std::ranges::find(names, name) - names.begin();
      if (!given[i].dtype.empty() &&
          place < std::min(names.size(), given[i].shape.size()))
        shape[axis] = given[i].shape[place];
    }
  }
  return shape;
}

InPlaceSession::InPlaceSession(const Executable &executable)
    : executable(executable), held(executable.getDescription().states.size()) {}

std::string InPlaceSession::run(std::span<const Input> given,
                                std::vector<Output> &outputs,
                                std::vector<StepProfile> *profile) {
  const Description &model = executable.getDescription();
  constexpr const char *noMemory = "there is not enough memory for the state";
  if (given.size() != model.inputs.size())
    return executable.checkInputs(given);
  std::vector<Input> inputs(given.begin(), given.end());
  std::vector<Held> next = held;
  for (size_t i = 0; i < next.size(); ++i) {
    const State &state = model.states[i];
    if (!given[state.input].dtype.empty())
      continue;
    auto &[buffer, shape] = next[i];
    const std::string &dtype = model.inputs[state.input].dtype;
    if (!buffer.data) {
      shape = getFirstShape(model, state, given);
      buffer.capacity = countBytes(dtype, shape);
      if (buffer.data = allocateAligned(buffer.capacity); !buffer.data)
        return noMemory;
      std::memset(buffer.data.get(), 0, buffer.capacity);
    }
    inputs[state.input] = {buffer.data.get(), dtype, shape};
  }
  std::vector<std::shared_ptr<void>> copies;
  if (std::string error = executable.prepareInputs(inputs, copies);
      !error.empty())
    return error;
  StateMemory memory;
  for (size_t i = 0; i < next.size(); ++i) {
    const State &state = model.states[i];
    Input &input = inputs[state.input];
    StateMemory::Buffer &buffer = next[i].buffer;
    if (!given[state.input].dtype.empty())
      buffer = {moveAxis(input, state.axis, /*toFront=*/true),
                countBytes(input.dtype, input.shape)};
    if (!buffer.data)
      return noMemory;
    input.data = buffer.data.get();
    memory.buffers.push_back(buffer);
  }

  if (std::string error = executable.launch(inputs, outputs, profile, &memory);
      !error.empty()) {
    memory.undo();
    return error;
  }
  for (size_t i = 0; i < held.size(); ++i) {
    const Output &output = outputs[model.states[i].output];
    const StateMemory::Buffer *known = memory.find(output.data.get());
    held[i] = {{output.data, known ? known->capacity : 0}, output.shape};
  }
  for (const State &state : model.states)
    outputs[state.output] = {};
  return "";
}

Output InPlaceSession::getState(int64_t position) const {
  const Description &model = executable.getDescription();
  for (size_t i = 0; i < held.size(); ++i)
    if (const auto &[buffer, shape] = held[i];
        model.states[i].input == position && buffer.data)
      return {moveAxis({buffer.data.get(), model.inputs[position].dtype, shape},
                       model.states[i].axis, /*toFront=*/false),
              shape};
  return {};
}

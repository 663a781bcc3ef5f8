// The interface of a compiled library, over the model that it is linked with.

#include "paddle-mlir/Runtime/CApi.h"
#include "../Context.h"
#include "Image.h"
#include "paddle-mlir/Runtime/Fork.h"
#include "paddle-mlir/Runtime/Interrupt.h"

#include <algorithm>
#include <sys/auxv.h>
#include <utility>

using namespace mlir::paddle::runtime;

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
extern "C" {
extern const char *const paddle_mlir_image;
extern const void *const paddle_mlir_weights;
void paddle_mlir_main(Context *, const void *, const InputDescriptor *);
}

struct paddle_mlir_context {
  Executable executable;
  std::vector<Output> outputs = {};
  InterruptScope::Callback shouldStop = nullptr;
  void *shouldStopData = nullptr;
};
// NOLINTEND(readability-identifier-naming)

constexpr int32_t maxThreads = 1024;

namespace {
struct Model : Image {
  Model() {
    auto load = [next = paddle_mlir_image](void *data, size_t bytes) mutable {
      std::memcpy(data, next, bytes);
      next += bytes;
    };
    transfer<Image>(*this, load);
    for (auto [ports, tensors] : {std::pair(&description.inputs, &inputs),
                                  std::pair(&description.outputs, &outputs)})
      for (const Port &port : *ports)
        tensors->push_back({port.name.c_str(), port.dtype.c_str(),
                            static_cast<int32_t>(port.shape.size()),
                            port.shape.data(), nullptr});
  }

  std::vector<paddle_mlir_tensor> inputs, outputs;
};
} // namespace

// Other threads may still run the model while the program exits, so its
// description must outlive static objects. Yet unloading the library should
// free it. The order tells the two apart: `exit` destroys static objects before
// it calls a library's destructor functions, and `dlclose` does so after.
static const Model *sharedModel = nullptr;
static bool isExiting = false;

[[gnu::destructor]] static void freeModel() {
  if (!isExiting)
    delete std::exchange(sharedModel, nullptr);
}

static const Model &getModel() {
  auto lock = lockAgainstFork();
  static const struct ExitWatcher {
    ~ExitWatcher() { isExiting = true; }
  } watcher;
  if (!sharedModel)
    sharedModel = new Model;
  return *sharedModel;
}

/// Not a string, whose destructor would keep the library from being unloaded.
static thread_local char lastError[2048];

static int32_t fail(int32_t status, std::string_view message) {
  lastError[message.copy(lastError, sizeof(lastError) - 1)] = 0;
  return status;
}

static bool lacks(const std::string &feature) {
#ifdef __x86_64__
#define PADDLE_MLIR_X86_FEATURE(name)                                          \
  if (feature == (name))                                                       \
    return !__builtin_cpu_supports(name);
#else
#define PADDLE_MLIR_AARCH64_FEATURE(name, word, bit)                           \
  if (feature == (name))                                                       \
    return (getauxval(word) >> (bit) & 1) == 0;
#endif
#include "Features.def"
  return false;
}

static int32_t getStatus(std::string_view error) {
  if (error == Failure::interruptedText)
    return paddle_mlir_interrupted;
  return error == Failure::noThreadsText ? paddle_mlir_no_resources
                                         : paddle_mlir_run_failed;
}

int32_t paddle_mlir_input_count() {
  return static_cast<int32_t>(getModel().inputs.size());
}
int32_t paddle_mlir_output_count() {
  return static_cast<int32_t>(getModel().outputs.size());
}

const paddle_mlir_tensor *paddle_mlir_input(int32_t position) {
  return position >= 0 && position < paddle_mlir_input_count()
             ? &getModel().inputs[position]
             : nullptr;
}

const paddle_mlir_tensor *paddle_mlir_output(int32_t position) {
  return position >= 0 && position < paddle_mlir_output_count()
             ? &getModel().outputs[position]
             : nullptr;
}

int32_t paddle_mlir_create(int32_t threads, paddle_mlir_context **context) try {
  if (context)
    *context = nullptr;
  if (!context || threads < 1 || threads > maxThreads)
    return fail(
        paddle_mlir_bad_argument,
        "create needs a place for the context, and from 1 to 1024 threads");
  for (const std::string &feature : getModel().features)
    if (lacks(feature))
      return fail(
          paddle_mlir_unsupported_cpu,
          "the library needs " + feature +
              ", which this processor lacks: compile it with another --cpu");
  *context = new paddle_mlir_context{
      {getModel().description, paddle_mlir_main, paddle_mlir_weights, threads}};
  return paddle_mlir_ok;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

void paddle_mlir_destroy(paddle_mlir_context *context) { delete context; }

int32_t paddle_mlir_run(paddle_mlir_context *context,
                        const paddle_mlir_tensor *inputs,
                        paddle_mlir_tensor *outputs) try {
  const Model &model = getModel();
  if (!context || !outputs || (!inputs && !model.inputs.empty()))
    return fail(paddle_mlir_bad_argument,
                "run needs a context, inputs and outputs");
  std::vector<Input> given;
  for (const paddle_mlir_tensor &input :
       std::span(inputs, model.inputs.size())) {
    std::string name = model.inputs[given.size()].name;
    if (!input.dtype || input.rank < 0 || (input.rank > 0 && !input.shape))
      return fail(paddle_mlir_bad_argument,
                  "input '" + name + "' lacks its dtype or shape");
    given.push_back(
        {input.data, input.dtype, {input.shape, input.shape + input.rank}});
    if (!input.data && std::ranges::count(given.back().shape, 0) == 0)
      return fail(paddle_mlir_bad_argument,
                  "input '" + name + "' lacks its data");
  }
  // The last outputs may be among these inputs, so they go only afterwards.
  std::vector<Output> results;
  InterruptScope interrupt(context->shouldStop, context->shouldStopData);
  if (std::string error = context->executable.run(given, results);
      !error.empty())
    return fail(getStatus(error), error);
  {
    auto lock = lockAgainstFork();
    context->outputs.swap(results);
  }
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    const Output &output = context->outputs[i];
    outputs[i] = {model.outputs[i].name, model.outputs[i].dtype,
                  static_cast<int32_t>(output.shape.size()),
                  output.shape.data(), output.data.get()};
  }
  return paddle_mlir_ok;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

void paddle_mlir_set_interrupt(paddle_mlir_context *context,
                               InterruptScope::Callback shouldStop,
                               void *data) {
  if (!context)
    return;
  context->shouldStop = shouldStop;
  context->shouldStopData = data;
}

const char *paddle_mlir_error() { return lastError; }

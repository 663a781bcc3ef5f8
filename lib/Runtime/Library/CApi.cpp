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

/// The model as it is compiled for one processor.
struct Variant {
  const char *cpu, *image;
  const void *weights;
  EntryFunction entry;
};

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
/// The best comes first. One without an entry ends the list.
extern "C" const Variant paddle_mlir_variants[];

struct paddle_mlir_context {
  Executable executable;
  std::vector<Output> outputs = {};
  InterruptScope::Callback shouldStop = nullptr;
  void *shouldStopData = nullptr;
  std::unique_ptr<Session> session = executable.createSession();
  Output stateCopy = {};
};
// NOLINTEND(readability-identifier-naming)

constexpr int32_t maxThreads = 1024;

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

namespace {
/// The first variant that this processor can run, or else the last.
struct Model : Image {
  Model() {
    for (variant = paddle_mlir_variants;; ++variant) {
      auto load = [next = variant->image](void *data, size_t bytes) mutable {
        std::memcpy(data, next, bytes);
        next += bytes;
      };
      transfer<Image>(*this, load);
      if (std::ranges::none_of(features, lacks) || !variant[1].entry)
        break;
    }
    for (auto [ports, tensors] : {std::pair(&description.inputs, &inputs),
                                  std::pair(&description.outputs, &outputs)})
      for (const Port &port : *ports)
        tensors->push_back({port.name.c_str(), port.dtype.c_str(),
                            static_cast<int32_t>(port.shape.size()),
                            port.shape.data(), nullptr});
  }

  const Variant *variant;
  std::vector<paddle_mlir_tensor> inputs, outputs;
};
} // namespace

// Other threads may still run the model while the program exits, so its
// description must outlive static objects. Yet unloading the library should
// free it. The order tells the two apart: `exit` destroys static objects before
// it calls a library's destructor functions, and `dlclose` does so after.
static const Model *sharedModel = nullptr;
static bool isExiting = false;

#ifdef PADDLE_MLIR_OWN_LIBSTDCXX
// NOLINTBEGIN: these are libstdc++'s names.
namespace __gnu_cxx {
/// Frees the reserve for exceptions, which each copy of libstdc++ allocates.
void __freeres();
} // namespace __gnu_cxx
// NOLINTEND
#endif

[[gnu::destructor]] static void freeModel() {
  if (isExiting)
    return;
  delete std::exchange(sharedModel, nullptr);
#ifdef PADDLE_MLIR_OWN_LIBSTDCXX
  __gnu_cxx::__freeres();
#endif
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

static int32_t getStatus(std::string_view error) {
  if (error == Failure::interruptedText)
    return paddle_mlir_interrupted;
  return error == Failure::noThreadsText ? paddle_mlir_no_resources
                                         : paddle_mlir_run_failed;
}

const char *paddle_mlir_cpu() { return getModel().variant->cpu; }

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
  const Variant &variant = *getModel().variant;
  *context = new paddle_mlir_context{
      {getModel().description, variant.entry, variant.weights, threads}};
  return paddle_mlir_ok;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

void paddle_mlir_destroy(paddle_mlir_context *context) { delete context; }

int32_t paddle_mlir_state_source(int32_t position) {
  for (const State &state : getModel().description.states)
    if (state.input == position)
      return static_cast<int32_t>(state.output);
  return -1;
}

static paddle_mlir_tensor describe(const paddle_mlir_tensor &port,
                                   const Output &value) {
  return {port.name, port.dtype, static_cast<int32_t>(value.shape.size()),
          value.shape.data(), value.data.get()};
}

static int32_t run(paddle_mlir_context *context,
                   const paddle_mlir_tensor *inputs,
                   paddle_mlir_tensor *outputs, bool keepsState) try {
  const Model &model = getModel();
  if (!context || !outputs || (!inputs && !model.inputs.empty()))
    return fail(paddle_mlir_bad_argument,
                "run needs a context, inputs and outputs");
  std::vector<Input> given;
  for (const paddle_mlir_tensor &input :
       std::span(inputs, model.inputs.size())) {
    std::string name = model.inputs[given.size()].name;
    if (!input.dtype && keepsState &&
        paddle_mlir_state_source(static_cast<int32_t>(given.size())) >= 0) {
      given.emplace_back();
      continue;
    }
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
  if (std::string error = keepsState ? context->session->run(given, results)
                                     : context->executable.run(given, results);
      !error.empty())
    return fail(getStatus(error), error);
  {
    auto lock = lockAgainstFork();
    context->outputs.swap(results);
  }
  for (size_t i = 0; i < model.outputs.size(); ++i)
    outputs[i] = describe(model.outputs[i], context->outputs[i]);
  return paddle_mlir_ok;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

int32_t paddle_mlir_run(paddle_mlir_context *context,
                        const paddle_mlir_tensor *inputs,
                        paddle_mlir_tensor *outputs) {
  return run(context, inputs, outputs, /*keepsState=*/false);
}

int32_t paddle_mlir_step(paddle_mlir_context *context,
                         const paddle_mlir_tensor *inputs,
                         paddle_mlir_tensor *outputs) {
  return run(context, inputs, outputs, /*keepsState=*/true);
}

int32_t paddle_mlir_run_into(paddle_mlir_context *context,
                             const paddle_mlir_tensor *inputs,
                             paddle_mlir_tensor *outputs,
                             const int64_t *capacities) try {
  if (!outputs || !capacities)
    return fail(paddle_mlir_bad_argument,
                "run_into needs outputs and their capacities");
  std::vector<paddle_mlir_tensor> results(getModel().outputs.size() + 1);
  int32_t status = paddle_mlir_run(context, inputs, results.data());
  if (status != paddle_mlir_ok)
    return status;
  results.pop_back();
  for (size_t i = 0; i < results.size(); ++i) {
    size_t bytes = countBytes(results[i].dtype, context->outputs[i].shape);
    void *target = const_cast<void *>(outputs[i].data);
    if (bytes > 0 && (!target || std::cmp_less(capacities[i], bytes)))
      status = fail(paddle_mlir_bad_argument,
                    "output '" + std::string(results[i].name) +
                        "' needs room for " + std::to_string(bytes) + " bytes");
    else if (bytes > 0)
      std::memcpy(target, results[i].data, bytes);
    outputs[i] = results[i];
    outputs[i].data = target;
  }
  return status;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

int32_t paddle_mlir_get_state(paddle_mlir_context *context, int32_t position,
                              paddle_mlir_tensor *state) try {
  if (!context || !state || paddle_mlir_state_source(position) < 0)
    return fail(paddle_mlir_bad_argument,
                "get_state needs a context, the position of a state, and a "
                "place for it");
  context->stateCopy = context->session->getState(position);
  *state = describe(getModel().inputs[position], context->stateCopy);
  return paddle_mlir_ok;
} catch (const std::exception &error) {
  return fail(paddle_mlir_no_resources, error.what());
}

void paddle_mlir_seed(paddle_mlir_context *context, uint64_t seed) {
  if (context)
    context->executable.setSeed(seed);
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

// Loads a model that is already compiled: a shared library, or a serialized
// executable.

#include "SharedObject.h"
#include "paddle-mlir/CodeGen/Jit.h"
#include "paddle-mlir/Driver/Library.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Runtime/CApi.h"
#include "paddle-mlir/Runtime/Fork.h"
#include "paddle-mlir/Runtime/Interrupt.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// An open library and its functions.
struct Handle {
  std::shared_ptr<SharedObject> library;

  decltype(&paddle_mlir_input) input = nullptr, output = nullptr;
  decltype(&paddle_mlir_create) create = nullptr;
  decltype(&paddle_mlir_destroy) destroy = nullptr;
  decltype(&paddle_mlir_run) run = nullptr;
  decltype(&paddle_mlir_error) error = nullptr;
  /// Null in a library of the first release.
  decltype(&paddle_mlir_set_interrupt) setInterrupt = nullptr;
  decltype(&paddle_mlir_state_source) stateSource = nullptr;
  decltype(&paddle_mlir_step) step = nullptr;
  decltype(&paddle_mlir_get_state) getState = nullptr;
  decltype(&paddle_mlir_seed) seed = nullptr;
};

class LoadedLibrary : public runtime::Executable {
public:
  LoadedLibrary(Handle opened, int threads)
      : Executable({describe(opened.input),
                    describe(opened.output),
                    {},
                    {},
                    listStates(opened)},
                   nullptr, nullptr, threads),
        handle(std::move(opened)), threads(threads) {}

  std::string run(std::span<const runtime::Input> inputs,
                  std::vector<runtime::Output> &outputs,
                  std::vector<runtime::StepProfile> *profile) const override;

  std::unique_ptr<runtime::Session> createSession() const override;

  void setSeed(uint64_t seed) const override {
    // Those are destroyed once the lock is free.
    std::vector<Context> earlier;
    auto lock = runtime::lockAgainstFork();
    earlier.swap(idle);
    nextSeed = seed;
  }

  std::vector<std::string_view> serialize() const override {
    return {handle.library->getBytes()};
  }

  /// In a library of the first release, a context from before a fork waits for
  /// threads that the child lacks. So a child leaves every such context alone.
  struct Destroyer {
    decltype(&paddle_mlir_destroy) destroy;
    uint64_t generation = runtime::getForkGeneration();

    bool isInherited() const {
      return generation != runtime::getForkGeneration();
    }
    void operator()(paddle_mlir_context *context) const {
      if (!isInherited())
        destroy(context);
    }
  };
  using Context = std::unique_ptr<paddle_mlir_context, Destroyer>;
  /// Null if the library refuses.
  Context takeContext() const;
  /// With `function`, which is the library's `run` or `step`.
  std::string call(decltype(&paddle_mlir_run) function, const Context &context,
                   std::span<const runtime::Input> inputs,
                   std::vector<runtime::Output> &outputs) const;

private:
  friend class LibrarySession;
  std::optional<uint64_t> takeSeed() const {
    auto lock = runtime::lockAgainstFork();
    return nextSeed ? std::optional((*nextSeed)++) : std::nullopt;
  }
  static std::vector<runtime::State> listStates(const Handle &handle) {
    std::vector<runtime::State> states;
    for (int32_t i = 0; handle.stateSource && handle.input(i); ++i)
      if (int32_t output = handle.stateSource(i); output >= 0)
        states.push_back({i, output});
    return states;
  }
  static std::vector<runtime::Port> describe(decltype(&paddle_mlir_input) get) {
    std::vector<runtime::Port> ports;
    while (const paddle_mlir_tensor *port =
               get(static_cast<int32_t>(ports.size())))
      ports.push_back(
          {port->name, port->dtype, {port->shape, port->shape + port->rank}});
    return ports;
  }

  Handle handle;
  int threads;
  mutable std::vector<Context> idle;
  /// For the next context, each of which has a series of its own.
  mutable std::optional<uint64_t> nextSeed;
};

constexpr const char *noProfile =
    "a compiled library cannot be profiled: profile "
    "the model that it was compiled from";

/// The state is that of a context of its own.
class LibrarySession : public runtime::Session {
public:
  LibrarySession(const LoadedLibrary &library, LoadedLibrary::Context context)
      : library(library), context(std::move(context)) {}

  std::string run(std::span<const runtime::Input> inputs,
                  std::vector<runtime::Output> &outputs,
                  std::vector<runtime::StepProfile> *profile) override {
    if (library.getDescription().states.empty())
      return library.run(inputs, outputs, profile);
    return profile
               ? noProfile
               : library.call(library.handle.step, context, inputs, outputs);
  }
  runtime::Output getState(int64_t position) const override;

private:
  const LoadedLibrary &library;
  LoadedLibrary::Context context;
};
} // namespace

/// Without data if the tensor has none, or memory is short.
static runtime::Output copyOut(const paddle_mlir_tensor &tensor) {
  if (!tensor.data)
    return {};
  size_t bytes =
      runtime::countBytes(tensor.dtype, std::span(tensor.shape, tensor.rank));
  runtime::Output copy = {runtime::allocateAligned(bytes),
                          {tensor.shape, tensor.shape + tensor.rank}};
  if (copy.data)
    std::memcpy(copy.data.get(), tensor.data, bytes);
  return copy;
}

runtime::Output LibrarySession::getState(int64_t position) const {
  paddle_mlir_tensor state = {};
  if (library.handle.getState)
    library.handle.getState(context.get(), static_cast<int32_t>(position),
                            &state);
  return copyOut(state);
}

std::unique_ptr<runtime::Session> LoadedLibrary::createSession() const {
  Context context = takeContext();
  return context ? std::make_unique<LibrarySession>(*this, std::move(context))
                 : nullptr;
}

LoadedLibrary::Context LoadedLibrary::takeContext() const {
  for (auto lock = runtime::lockAgainstFork(); !idle.empty();) {
    Context context = std::move(idle.back());
    idle.pop_back();
    if (!context.get_deleter().isInherited())
      return context;
  }
  paddle_mlir_context *context = nullptr;
  handle.create(threads, &context);
  if (std::optional<uint64_t> seed = takeSeed(); seed && handle.seed)
    handle.seed(context, *seed);
  return {context, Destroyer{handle.destroy}};
}

std::string
LoadedLibrary::run(std::span<const runtime::Input> inputs,
                   std::vector<runtime::Output> &outputs,
                   std::vector<runtime::StepProfile> *profile) const {
  if (profile)
    return noProfile;
  std::vector<runtime::Input> prepared(inputs.begin(), inputs.end());
  std::vector<std::shared_ptr<void>> copies;
  if (std::string error = prepareInputs(prepared, copies); !error.empty())
    return error;
  Context context = takeContext();
  if (!context)
    return handle.error();
  std::string error = call(handle.run, context, prepared, outputs);
  if (auto lock = runtime::lockAgainstFork(); error.empty())
    idle.push_back(std::move(context));
  return error;
}

std::string LoadedLibrary::call(decltype(&paddle_mlir_run) function,
                                const Context &context,
                                std::span<const runtime::Input> inputs,
                                std::vector<runtime::Output> &outputs) const {
  if (inputs.size() != getDescription().inputs.size())
    return "the model takes " + std::to_string(getDescription().inputs.size()) +
           " inputs";
  std::vector<paddle_mlir_tensor> given,
      results(getDescription().outputs.size() + 1);
  for (const runtime::Input &input : inputs)
    given.push_back({nullptr,
                     input.dtype.empty() ? nullptr : input.dtype.c_str(),
                     static_cast<int32_t>(input.shape.size()),
                     input.shape.data(), input.data});
  // The library has a runtime of its own, which does not see our scopes.
  if (const auto *scope = runtime::InterruptScope::getCurrent();
      handle.setInterrupt)
    handle.setInterrupt(context.get(), scope ? scope->shouldStop : nullptr,
                        scope ? scope->data : nullptr);
  if (function(context.get(), given.data(), results.data()) != paddle_mlir_ok)
    return handle.error();
  outputs.clear();
  for (const paddle_mlir_tensor &result : ArrayRef(results).drop_back())
    if (!outputs.emplace_back(copyOut(result)).data && result.data)
      return "there is not enough memory for the outputs";
  return "";
}

static llvm::Expected<std::shared_ptr<const runtime::Executable>>
loadFromBytes(StringRef bytes, int threads) {
  Handle handle;
  if (llvm::Error error = SharedObject::load(bytes).moveInto(handle.library))
    return error;
  auto find = [&](auto &function, const char *name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(
        handle.library->find(name));
    return function != nullptr;
  };
  if (!find(handle.input, "paddle_mlir_input") ||
      !find(handle.output, "paddle_mlir_output") ||
      !find(handle.create, "paddle_mlir_create") ||
      !find(handle.destroy, "paddle_mlir_destroy") ||
      !find(handle.run, "paddle_mlir_run") ||
      !find(handle.error, "paddle_mlir_error"))
    return llvm::createStringError("this library is not a compiled model");
  find(handle.setInterrupt, "paddle_mlir_set_interrupt");
  find(handle.stateSource, "paddle_mlir_state_source");
  find(handle.step, "paddle_mlir_step");
  find(handle.getState, "paddle_mlir_get_state");
  find(handle.seed, "paddle_mlir_seed");
  auto loaded = std::make_shared<LoadedLibrary>(handle, threads);
  if (!loaded->takeContext())
    return llvm::createStringError(Twine(handle.error()));
  return loaded;
}

bool paddle::isLibrary(StringRef path) {
  return llvm::sys::path::extension(path).equals_insensitive(".so");
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
paddle::loadLibrary(StringRef path, int threads) {
  llvm::Expected<MappedFile> file = mapFile(path);
  auto loaded =
      file ? loadFromBytes((*file)->getBuffer(), threads) : file.takeError();
  if (!loaded)
    return llvm::createStringError(
        path + ": error: " + llvm::toString(loaded.takeError()));
  return loaded;
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
paddle::loadExecutable(StringRef serialized, int threads) {
  auto loaded = serialized.starts_with(llvm::ELF::ElfMagic)
                    ? loadFromBytes(serialized, threads)
                    : loadIntoProcess(serialized, threads);
  if (!loaded)
    return llvm::createStringError("error: " +
                                   llvm::toString(loaded.takeError()));
  return loaded;
}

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
};

class LoadedLibrary : public runtime::Executable {
public:
  LoadedLibrary(Handle opened, int threads)
      : Executable({describe(opened.input), describe(opened.output), {}, {}},
                   nullptr, nullptr, threads),
        handle(std::move(opened)), threads(threads) {}

  std::string run(std::span<const runtime::Input> inputs,
                  std::vector<runtime::Output> &outputs,
                  std::vector<runtime::StepProfile> *profile) const override;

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

private:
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
};
} // namespace

LoadedLibrary::Context LoadedLibrary::takeContext() const {
  for (auto lock = runtime::lockAgainstFork(); !idle.empty();) {
    Context context = std::move(idle.back());
    idle.pop_back();
    if (!context.get_deleter().isInherited())
      return context;
  }
  paddle_mlir_context *context = nullptr;
  handle.create(threads, &context);
  return {context, Destroyer{handle.destroy}};
}

std::string
LoadedLibrary::run(std::span<const runtime::Input> inputs,
                   std::vector<runtime::Output> &outputs,
                   std::vector<runtime::StepProfile> *profile) const {
  if (profile)
    return "a compiled library cannot be profiled: profile the model that it "
           "was compiled from";
  std::vector<runtime::Input> prepared(inputs.begin(), inputs.end());
  std::vector<std::shared_ptr<void>> copies;
  if (std::string error = prepareInputs(prepared, copies); !error.empty())
    return error;
  std::vector<paddle_mlir_tensor> given,
      results(getDescription().outputs.size() + 1);
  for (const runtime::Input &input : prepared)
    given.push_back({nullptr, input.dtype.c_str(),
                     static_cast<int32_t>(input.shape.size()),
                     input.shape.data(), input.data});
  Context context = takeContext();
  if (!context)
    return handle.error();
  // The library has a runtime of its own, which does not see our scopes.
  if (const auto *scope = runtime::InterruptScope::getCurrent();
      handle.setInterrupt)
    handle.setInterrupt(context.get(), scope ? scope->shouldStop : nullptr,
                        scope ? scope->data : nullptr);
  if (handle.run(context.get(), given.data(), results.data()) != paddle_mlir_ok)
    return handle.error();
  outputs.clear();
  for (const paddle_mlir_tensor &result : ArrayRef(results).drop_back()) {
    size_t bytes =
        runtime::countBytes(result.dtype, std::span(result.shape, result.rank));
    outputs.push_back({runtime::allocateAligned(bytes),
                       {result.shape, result.shape + result.rank}});
    if (!outputs.back().data)
      return "there is not enough memory for the outputs";
    std::memcpy(outputs.back().data.get(), result.data, bytes);
  }
  auto lock = runtime::lockAgainstFork();
  idle.push_back(std::move(context));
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

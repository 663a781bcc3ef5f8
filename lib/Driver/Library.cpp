#include "paddle-mlir/Driver/Library.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Runtime/CApi.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// An open library and its functions.
struct Handle {
  std::shared_ptr<void> library;

  decltype(&paddle_mlir_input) input = nullptr, output = nullptr;
  decltype(&paddle_mlir_create) create = nullptr;
  decltype(&paddle_mlir_destroy) destroy = nullptr;
  decltype(&paddle_mlir_run) run = nullptr;
  decltype(&paddle_mlir_error) error = nullptr;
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

  using Context =
      std::unique_ptr<paddle_mlir_context, decltype(&paddle_mlir_destroy)>;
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
  mutable std::mutex mutex;
  mutable std::vector<Context> idle;
};
} // namespace

LoadedLibrary::Context LoadedLibrary::takeContext() const {
  if (std::scoped_lock lock(mutex); !idle.empty()) {
    Context context = std::move(idle.back());
    idle.pop_back();
    return context;
  }
  paddle_mlir_context *context = nullptr;
  handle.create(threads, &context);
  return {context, handle.destroy};
}

std::string
LoadedLibrary::run(std::span<const runtime::Input> inputs,
                   std::vector<runtime::Output> &outputs,
                   std::vector<runtime::StepProfile> *profile) const {
  if (profile)
    return "a compiled library cannot be profiled: profile the model that it "
           "was compiled from";
  if (inputs.size() != getDescription().inputs.size())
    return "the model takes " + std::to_string(getDescription().inputs.size()) +
           " inputs";
  std::vector<paddle_mlir_tensor> given,
      results(getDescription().outputs.size() + 1);
  for (const runtime::Input &input : inputs)
    given.push_back({nullptr, input.dtype.c_str(),
                     static_cast<int32_t>(input.shape.size()),
                     input.shape.data(), input.data});
  Context context = takeContext();
  if (!context ||
      handle.run(context.get(), given.data(), results.data()) != paddle_mlir_ok)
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
  std::scoped_lock lock(mutex);
  idle.push_back(std::move(context));
  return "";
}

/// The loader would fault on the pages that a truncated file lacks.
static llvm::Error checkWhole(StringRef path) {
  llvm::Expected<MappedFile> file = mapFile(path);
  if (!file)
    return file.takeError();
  if (llvm::errorToBool(
          llvm::object::ObjectFile::createELFObjectFile(**file).takeError()))
    return llvm::createStringError(
        "the file is truncated, or is not a library");
  return llvm::Error::success();
}

bool paddle::isLibrary(StringRef path) {
  return llvm::sys::path::extension(path).equals_insensitive(".so");
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
paddle::loadLibrary(StringRef path, int threads) {
  auto refuse = [&](const Twine &reason) {
    return llvm::createStringError(path + ": error: " + reason);
  };
  int file = open(path.str().c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return refuse(llvm::errnoAsErrorCode().message());
  if (llvm::Error error = checkWhole(path)) {
    close(file);
    return refuse(llvm::toString(std::move(error)));
  }
  // By its descriptor, since a path that is open already gives the old library
  // even if the file has been compiled anew.
  void *library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(),
                         RTLD_NOW | RTLD_LOCAL);
  Handle handle{{library, [file](void *opened) {
                   if (opened)
                     dlclose(opened);
                   close(file);
                 }}};
  if (!library)
    return refuse(StringRef(dlerror()).split(": ").second);
  auto find = [&](auto &function, const char *name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(
        dlsym(library, name));
    return function != nullptr;
  };
  if (!find(handle.input, "paddle_mlir_input") ||
      !find(handle.output, "paddle_mlir_output") ||
      !find(handle.create, "paddle_mlir_create") ||
      !find(handle.destroy, "paddle_mlir_destroy") ||
      !find(handle.run, "paddle_mlir_run") ||
      !find(handle.error, "paddle_mlir_error"))
    return refuse("this library is not a compiled model");
  auto loaded = std::make_shared<LoadedLibrary>(handle, threads);
  if (!loaded->takeContext())
    return refuse(handle.error());
  return loaded;
}

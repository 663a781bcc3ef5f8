// An executable keeps its object files, so it can be serialized and linked in
// another process without being compiled again. The bytes are a signature, the
// fields of `Code`, and the weights.

#include "paddle-mlir/CodeGen/Jit.h"
#include "../Runtime/Library/Image.h"
#include "Description.h"
#include "Object.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// All of a compiled model but its weights.
struct Code {
  runtime::Image image;
  std::vector<std::string> objects = {};
  uint64_t weightBytes = 0;

  template <typename Move>
  void transfer(Move move) {
    runtime::transfer(image, move);
    runtime::transfer(objects, move);
    runtime::transfer(weightBytes, move);
  }
};

/// What an executable refers to.
struct Loaded {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  AsmResourceBlob weights;
  /// The serialized form, up to the weights.
  std::string head;
};

class JitExecutable : public runtime::Executable {
public:
  JitExecutable(runtime::Description description, runtime::EntryFunction entry,
                Loaded parts, int threads)
      : Executable(std::move(description), entry,
                   parts.weights.getData().data(), threads),
        loaded(std::move(parts)) {}

  std::vector<std::string_view> serialize() const override {
    ArrayRef<char> weights = loaded.weights.getData();
    return {loaded.head, {weights.data(), weights.size()}};
  }

private:
  Loaded loaded;
};
} // namespace

/// Object files call the runtime, whose interface holds for one release.
static std::string getSignature() {
  return "paddle-mlir "
#include "Version.inc"
         " for " +
         llvm::Triple(llvm::sys::getProcessTriple()).getArchName().str() + "\n";
}

static llvm::Expected<llvm::orc::ExecutorAddr>
link(Loaded &loaded, ArrayRef<std::string> objects) {
  if (llvm::Error error =
          llvm::orc::LLJITBuilder()
              .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
              .create()
              .moveInto(loaded.jit))
    return error;
  llvm::orc::SymbolMap symbols;
  for (const runtime::Symbol &symbol : runtime::getSymbols())
    symbols[loaded.jit->mangleAndIntern(symbol.name)] = {
        llvm::orc::ExecutorAddr::fromPtr(symbol.address),
        llvm::JITSymbolFlags::Exported};
  // Math and half-precision routines. Python loads its extensions' libraries
  // privately, so they are not among the process's own symbols.
  for (const char *library : {"libm.so.6", "libgcc_s.so.1"}) {
    auto generator = llvm::orc::DynamicLibrarySearchGenerator::Load(
        library, loaded.jit->getDataLayout().getGlobalPrefix());
    if (!generator)
      return generator.takeError();
    loaded.jit->getMainJITDylib().addGenerator(std::move(*generator));
  }
  if (llvm::Error error = loaded.jit->getMainJITDylib().define(
          llvm::orc::absoluteSymbols(symbols)))
    return error;
  for (const std::string &object : objects)
    if (llvm::Error error = loaded.jit->addObjectFile(
            llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;
  return loaded.jit->lookup(entryName);
}

static llvm::Expected<std::shared_ptr<const runtime::Executable>>
load(Code code, AsmResourceBlob weights, int threads) {
  Loaded loaded{nullptr, std::move(weights), getSignature()};
  code.transfer([&](const void *data, size_t size) {
    loaded.head.append(static_cast<const char *>(data), size);
  });
  llvm::Expected<llvm::orc::ExecutorAddr> entry = link(loaded, code.objects);
  if (!entry)
    return llvm::createStringError("cannot load the compiled code: " +
                                   llvm::toString(entry.takeError()));
  return std::make_shared<JitExecutable>(std::move(code.image.description),
                                         entry->toPtr<runtime::EntryFunction>(),
                                         std::move(loaded), threads);
}

std::shared_ptr<const runtime::Executable>
paddle::loadIntoProcess(ModuleOp module, const Target &target, int threads) {
  AsmResourceBlob weights = std::exchange(
      *module->getAttrOfType<DenseResourceElementsAttr>(weightsAttrName)
           .getRawHandle()
           .getBlob(),
      {});
  Code code{.image = {getDescription(module), target.listFeatures()},
            .weightBytes = weights.getData().size()};
  for (const auto &object : compileObjects(module, target))
    code.objects.push_back(object->getBuffer().str());
  if (code.objects.empty())
    return nullptr;
  auto executable = load(std::move(code), std::move(weights), threads);
  if (executable)
    return *executable;
  emitError(module.getLoc(), llvm::toString(executable.takeError()));
  return nullptr;
}

/// Leaves the weights in `serialized`.
static llvm::Expected<Code> readCode(StringRef &serialized) {
  if (!serialized.consume_front(getSignature()))
    return llvm::createStringError("the model was not compiled by " +
                                   StringRef(getSignature()).rtrim() +
                                   ": compile it again");
  Code code;
  bool isWhole = true;
  code.transfer([&](void *data, size_t size) {
    isWhole &= size <= serialized.size();
    if (isWhole)
      std::memcpy(data, serialized.data(), size);
    serialized = serialized.substr(size);
  });
  if (!isWhole || serialized.size() != code.weightBytes)
    return llvm::createStringError("the compiled model is truncated");
  // This may be the process's first use of LLVM, whose targets it registers.
  if (llvm::Error error = Target::get("").takeError())
    return error;
  if (std::string missing = Target::findMissingFeature(code.image.features);
      !missing.empty())
    return llvm::createStringError(
        "the model needs " + missing +
        ", which this processor lacks: compile it again");
  return code;
}

static AsmResourceBlob share(StringRef bytes,
                             std::shared_ptr<const void> owner) {
  return {ArrayRef(bytes.data(), bytes.size()), /*dataAlignment=*/1,
          [owner = std::move(owner)](void *, size_t, size_t) {},
          /*dataIsMutable=*/false};
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
paddle::loadIntoProcess(StringRef serialized, int threads) {
  Code code;
  if (llvm::Error error = readCode(serialized).moveInto(code))
    return error;
  std::shared_ptr<void> memory = runtime::allocateAligned(code.weightBytes);
  if (!memory)
    return llvm::createStringError(
        "there is not enough memory for the weights");
  auto *bytes = static_cast<char *>(memory.get());
  llvm::copy(serialized, bytes);
  return load(std::move(code), share({bytes, serialized.size()}, memory),
              threads);
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
paddle::loadInPlace(StringRef serialized, std::shared_ptr<const void> owner,
                    int threads,
                    function_ref<void(runtime::Description &)> amend) {
  Code code;
  if (llvm::Error error = readCode(serialized).moveInto(code))
    return error;
  amend(code.image.description);
  return load(std::move(code), share(serialized, std::move(owner)), threads);
}

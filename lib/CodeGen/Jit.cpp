#include "paddle-mlir/CodeGen/Jit.h"
#include "Description.h"
#include "Object.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// What an executable refers to.
struct Loaded {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  AsmResourceBlob weights;
  std::optional<runtime::Executable> executable;
};
} // namespace

static llvm::Expected<llvm::orc::ExecutorAddr>
link(Loaded &loaded,
     MutableArrayRef<std::unique_ptr<llvm::MemoryBuffer>> objects) {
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
  for (std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    if (llvm::Error error = loaded.jit->addObjectFile(std::move(object)))
      return error;
  return loaded.jit->lookup(entryName);
}

std::shared_ptr<const runtime::Executable>
paddle::loadIntoProcess(ModuleOp module, const Target &target, int threads) {
  auto loaded = std::make_shared<Loaded>();
  loaded->weights = std::exchange(
      *module->getAttrOfType<DenseResourceElementsAttr>(weightsAttrName)
           .getRawHandle()
           .getBlob(),
      {});

  Objects objects = compileObjects(module, target);
  if (objects.empty())
    return nullptr;
  llvm::Expected<llvm::orc::ExecutorAddr> entry = link(*loaded, objects);
  if (!entry) {
    emitError(module.getLoc(), "cannot load the compiled code: " +
                                   llvm::toString(entry.takeError()));
    return nullptr;
  }
  return {loaded,
          &loaded->executable.emplace(
              getDescription(module), entry->toPtr<runtime::EntryFunction>(),
              loaded->weights.getData().data(), threads)};
}

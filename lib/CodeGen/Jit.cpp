#include "paddle-mlir/CodeGen/Jit.h"
#include "Description.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::paddle;

/// Modules that LLVM compiles side by side.
constexpr size_t partCount = 8;

/// The generator has already tiled, unrolled and vectorized. What is left is to
/// clean up address arithmetic.
constexpr StringLiteral cleanup =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-"
    "mssa(loop-rotate,licm),"
    "early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Deals the functions out to modules that each declare what they refer to.
/// The first holds the entry function alone.
static SmallVector<OwningOpRef<ModuleOp>> split(ModuleOp module) {
  SmallVector<OwningOpRef<ModuleOp>> parts;
  for (size_t i = 0; i <= partCount; ++i)
    parts.emplace_back(ModuleOp::create(module.getLoc()));
  size_t dealt = 0;
  for (auto function :
       llvm::make_early_inc_range(module.getOps<LLVM::LLVMFuncOp>())) {
    if (function.isExternal()) {
      for (OwningOpRef<ModuleOp> &part : parts)
        part->push_back(function.clone());
      continue;
    }
    bool isEntry = function.getName() == entryName;
    if (!isEntry)
      parts.front()->push_back(function.cloneWithoutRegions());
    function->remove();
    parts[isEntry ? 0 : 1 + dealt++ % partCount]->push_back(function);
  }
  parts.truncate(1 + std::min(dealt, partCount));
  return parts;
}

static std::unique_ptr<llvm::MemoryBuffer>
compileObject(ModuleOp part, const Target &target, bool optimize) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(part, context);
  if (!module)
    return nullptr;
  std::unique_ptr<llvm::TargetMachine> machine = target.createMachine();
  module->setDataLayout(machine->createDataLayout());
  module->setTargetTriple(machine->getTargetTriple());
  for (llvm::Function &function : *module)
    function.setDoesNotThrow();
  if (optimize) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get());
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, cleanup));
    passes.run(*module, modules);
  } else {
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
  }
  return llvm::cantFail(llvm::orc::SimpleCompiler(*machine)(*module));
}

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

  SmallVector<OwningOpRef<ModuleOp>> parts = split(module);
  SmallVector<std::unique_ptr<llvm::MemoryBuffer>> objects(parts.size());
  // The entry function runs straight through once, so it is not optimized.
  parallelFor(module.getContext(), 0, parts.size(), [&](size_t i) {
    objects[i] = compileObject(*parts[i], target, /*optimize=*/i > 0);
  });
  if (llvm::is_contained(objects, nullptr))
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

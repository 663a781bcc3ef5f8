#include "Object.h"
#include "Description.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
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

/// Plain loops come scalar.
constexpr StringLiteral vectorization =
    "loop(indvars),loop-mssa(licm),loop-vectorize,early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg";

/// No kernel reads through one argument what it has written through another.
/// LLVM needs to know that to vectorize or to hoist a load. One that works in
/// place stores an element only after the load that it is computed from.
static void separateWrittenBuffers(llvm::Function &kernel) {
  SmallPtrSet<const llvm::Value *, 4> written;
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (auto *store = dyn_cast<llvm::StoreInst>(&instruction))
      written.insert(llvm::getUnderlyingObject(store->getPointerOperand(), 0));
  llvm::MDBuilder builder(kernel.getContext());
  llvm::MDNode *scope = llvm::MDNode::get(
      kernel.getContext(), builder.createAnonymousAliasScope(
                               builder.createAnonymousAliasScopeDomain()));
  for (llvm::Instruction &instruction : llvm::instructions(kernel)) {
    const llvm::Value *pointer = llvm::getLoadStorePointerOperand(&instruction);
    const llvm::Value *buffer =
        pointer ? llvm::getUnderlyingObject(pointer, 0) : nullptr;
    if (isa_and_present<llvm::LoadInst, llvm::Argument>(buffer))
      instruction.setMetadata(written.contains(buffer)
                                  ? llvm::LLVMContext::MD_alias_scope
                                  : llvm::LLVMContext::MD_noalias,
                              scope);
  }
}

/// Instruction selection takes time that is quadratic in a block's length.
static void splitLongBlocks(llvm::Function &function) {
  constexpr size_t longest = 200;
  SmallVector<llvm::Instruction *> starts;
  for (llvm::BasicBlock &block : function)
    for (auto [i, instruction] : llvm::enumerate(llvm::make_range(
             block.getFirstNonPHIOrDbgOrAlloca(), block.end())))
      if (i % longest == longest - 1)
        starts.push_back(&instruction);
  // From the end, so that each instruction moves once.
  for (llvm::Instruction *start : llvm::reverse(starts))
    start->getParent()->splitBasicBlock(start);
}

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

namespace {
/// Gives a suffix to the model's own functions, and not to those that it calls.
struct Renaming {
  StringRef suffix;
  DenseSet<StringRef> defined;
};
} // namespace

static std::unique_ptr<llvm::MemoryBuffer>
compileObject(ModuleOp part, const Target &target, bool optimize,
              StringRef assembly, const Renaming &renaming) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(part, context);
  if (!module)
    return nullptr;
  std::unique_ptr<llvm::TargetMachine> machine = target.createMachine();
  module->setDataLayout(machine->createDataLayout());
  module->setTargetTriple(machine->getTargetTriple());
  module->setModuleInlineAsm(assembly);
  for (llvm::Function &function : *module) {
    function.setDoesNotThrow();
    function.addFnAttr("tune-cpu", target.cpu);
  }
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
    llvm::FunctionPassManager vectorize;
    llvm::cantFail(builder.parsePassPipeline(vectorize, vectorization));
    for (llvm::Function &function : *module) {
      if (function.isDeclaration() ||
          !function.getName().starts_with("linalg_"))
        continue;
      separateWrittenBuffers(function);
      functions.invalidate(function, llvm::PreservedAnalyses::none());
      vectorize.run(function, functions);
    }
  } else {
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
  }
  if (llvm::Function *entry = module->getFunction(entryName))
    splitLongBlocks(*entry);
  for (llvm::Function &function : *module)
    if (renaming.defined.contains(function.getName()))
      function.setName(function.getName().str() + renaming.suffix);
  return llvm::cantFail(llvm::orc::SimpleCompiler(*machine)(*module));
}

Objects paddle::compileObjects(ModuleOp module, const Target &target,
                               bool inOne, StringRef assembly,
                               StringRef suffix) {
  Renaming renaming = {suffix, {}};
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal() && !suffix.empty())
      renaming.defined.insert(function.getName());
  Objects objects;
  if (inOne) {
    objects.push_back(
        compileObject(module, target, /*optimize=*/true, assembly, renaming));
  } else {
    SmallVector<OwningOpRef<ModuleOp>> parts = split(module);
    objects.resize(parts.size());
    // The entry function only launches kernels, so it is not optimized.
    parallelFor(module.getContext(), 0, parts.size(), [&](size_t i) {
      objects[i] = compileObject(*parts[i], target, /*optimize=*/i > 0,
                                 i == 0 ? assembly : "", renaming);
    });
  }
  if (llvm::is_contained(objects, nullptr))
    objects.clear();
  return objects;
}

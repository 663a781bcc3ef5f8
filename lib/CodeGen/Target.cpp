#include "paddle-mlir/CodeGen/Target.h"

#include "mlir/Support/LLVM.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

using namespace mlir;
using namespace mlir::paddle;

static bool hasFeature(const llvm::MCSubtargetInfo &subtarget, StringRef name) {
  return llvm::any_of(subtarget.getEnabledProcessorFeatures(),
                      [&](const auto &feature) { return name == feature.Key; });
}

/// The instruction sets that the runtime can test a processor for.
static ArrayRef<StringLiteral> getCheckedFeatures(const llvm::Triple &triple) {
  static constexpr StringLiteral x86[] = {
#define PADDLE_MLIR_X86_FEATURE(name) name,
#include "../Runtime/Library/Features.def"
  };
  static constexpr StringLiteral aarch64[] = {
#define PADDLE_MLIR_AARCH64_FEATURE(name, word, bit) name,
#include "../Runtime/Library/Features.def"
  };
  if (triple.isX86())
    return x86;
  return aarch64;
}

static llvm::Triple getTriple(const Target &target) {
  return llvm::Triple(target.triple.empty() ? llvm::sys::getProcessTriple()
                                            : target.triple);
}

/// With every instruction set that LLVM knows the processor to have.
static std::unique_ptr<llvm::TargetMachine>
createFullMachine(const Target &target) {
  static std::once_flag once;
  std::call_once(once, [] {
    for (auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target,
          LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeX86AsmParser, LLVMInitializeAArch64TargetInfo,
          LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
          LLVMInitializeAArch64AsmPrinter, LLVMInitializeAArch64AsmParser})
      initialize();
  });
  llvm::Triple triple = getTriple(target);
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, target.cpu, target.features,
                                llvm::TargetOptions(), llvm::Reloc::PIC_));
}

/// The architecture's plainest processor, plus the checked instruction sets.
/// Each function names `cpu` as the one to tune for.
std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
  llvm::SubtargetFeatures allowed;
  for (const std::string &name : listFeatures())
    allowed.AddFeature(name);
  return createFullMachine(
      {.cpu = getTriple(*this).isX86() ? "x86-64" : "generic",
       .features = allowed.getString(),
       .triple = triple});
}

bool Target::isThisArchitecture() const {
  return triple.empty() ||
         llvm::Triple(triple).getArch() ==
             llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

std::vector<std::string> Target::listFeatures() const {
  std::unique_ptr<llvm::TargetMachine> machine = createFullMachine(*this);
  std::vector<std::string> names;
  for (StringRef name : getCheckedFeatures(getTriple(*this)))
    if (hasFeature(*machine->getMCSubtargetInfo(), name))
      names.push_back(name.str());
  return names;
}

bool Target::widensHalves() const {
  return getTriple(*this).isAArch64() ||
         llvm::is_contained(listFeatures(), "f16c");
}

bool Target::multipliesBF16() const { return has("avx512bf16") || has("bf16"); }

bool Target::isX86() const { return getTriple(*this).isX86(); }

bool Target::has(StringRef feature) const {
  return llvm::is_contained(instructionSets, feature);
}

static std::optional<Target> findProcessor(StringRef cpu) {
  if (cpu == "aarch64")
    return Target{
        .cpu = "generic", .features = "", .triple = "aarch64-linux-gnu"};
  for (const char *triple : {"", "x86_64-linux-gnu", "aarch64-linux-gnu"}) {
    Target target{.cpu = "", .features = "", .triple = triple};
    if (createFullMachine(target)->getMCSubtargetInfo()->isCPUStringValid(
            cpu)) {
      target.cpu = cpu;
      return target;
    }
  }
  return std::nullopt;
}

llvm::Expected<Target> Target::get(StringRef cpu) {
  llvm::SubtargetFeatures features;
  for (const auto &[name, enabled] : llvm::sys::getHostCPUFeatures())
    features.AddFeature(name, enabled);
  Target target{llvm::sys::getHostCPUName().str(), features.getString()};
  if (!cpu.empty() && cpu != "native") {
    std::optional<Target> found = findProcessor(cpu);
    if (!found)
      return llvm::createStringError(
          "'" + cpu +
          "' is not a processor of x86-64 or AArch64 that LLVM knows");
    target = *found;
  }
  std::unique_ptr<llvm::TargetMachine> machine = createFullMachine(target);
  const llvm::MCSubtargetInfo &subtarget = *machine->getMCSubtargetInfo();
  if (machine->getTargetTriple().isX86() && !hasFeature(subtarget, "64bit"))
    return llvm::createStringError("'" + cpu + "' is not a 64-bit processor");
  target.lanes = hasFeature(subtarget, "avx512f") ? 16
                 : hasFeature(subtarget, "avx")   ? 8
                                                  : 4;
  target.vectorRegisters =
      target.lanes == 16 || machine->getTargetTriple().isAArch64() ? 32 : 16;
  target.instructionSets = target.listFeatures();
  return target;
}

std::string Target::findMissingFeature() const {
  if (!isThisArchitecture())
    return llvm::Triple(triple).getArchName().str();
  return findMissingFeature(listFeatures());
}

std::string Target::findMissingFeature(ArrayRef<std::string> needed) {
  // As the processor reports them: a virtual machine may hide some that its
  // name implies.
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  for (const std::string &name : needed)
    if (auto found = host.find(name); found != host.end() && !found->second)
      return name;
  return "";
}

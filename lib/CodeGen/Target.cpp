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

std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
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
  llvm::Triple parsed(triple.empty() ? llvm::sys::getProcessTriple() : triple);
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(parsed, error)
          ->createTargetMachine(parsed, cpu, features, llvm::TargetOptions(),
                                llvm::Reloc::PIC_));
}

bool Target::isThisArchitecture() const {
  return triple.empty() ||
         llvm::Triple(triple).getArch() ==
             llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

std::vector<std::string> Target::listFeatures() const {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  std::vector<std::string> names;
  for (const auto &feature :
       machine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    names.emplace_back(feature.Key);
  return names;
}

static std::optional<Target> findProcessor(StringRef cpu) {
  if (cpu == "aarch64")
    return Target{
        .cpu = "generic", .features = "", .triple = "aarch64-linux-gnu"};
  for (const char *triple : {"", "x86_64-linux-gnu", "aarch64-linux-gnu"}) {
    Target target{.cpu = "", .features = "", .triple = triple};
    if (target.createMachine()->getMCSubtargetInfo()->isCPUStringValid(cpu)) {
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
  std::unique_ptr<llvm::TargetMachine> machine = target.createMachine();
  const llvm::MCSubtargetInfo &subtarget = *machine->getMCSubtargetInfo();
  if (machine->getTargetTriple().isX86() && !hasFeature(subtarget, "64bit"))
    return llvm::createStringError("'" + cpu + "' is not a 64-bit processor");
  target.lanes = hasFeature(subtarget, "avx512f") ? 16
                 : hasFeature(subtarget, "avx")   ? 8
                                                  : 4;
  target.vectorRegisters =
      target.lanes == 16 || machine->getTargetTriple().isAArch64() ? 32 : 16;
  return target;
}

std::string Target::findMissingFeature() const {
  if (!isThisArchitecture())
    return llvm::Triple(triple).getArchName().str();
  // Only instruction sets that generated code can use: a virtual machine may
  // hide others that its processor's name implies.
  static constexpr std::array used = {"avx",  "sse", "ssse", "fma",
                                      "f16c", "bmi", "xop",  "sve"};
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  for (const auto &[name, enabled] : llvm::sys::getHostCPUFeatures())
    if (!enabled &&
        llvm::any_of(
            used, [&](StringRef prefix) { return name.starts_with(prefix); }) &&
        hasFeature(*machine->getMCSubtargetInfo(), name))
      return name.str();
  return "";
}

#include "paddle-mlir/CodeGen/Target.h"

#include "mlir/Support/LLVM.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace mlir;
using namespace mlir::paddle;

static bool hasFeature(const llvm::MCSubtargetInfo &subtarget, StringRef name) {
  return llvm::any_of(subtarget.getEnabledProcessorFeatures(),
                      [&](const auto &feature) { return name == feature.Key; });
}

std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
  static const llvm::Triple triple(llvm::sys::getProcessTriple());
  static const llvm::Target *backend = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, cpu, features, llvm::TargetOptions(), llvm::Reloc::PIC_));
}

llvm::Expected<Target> Target::get(StringRef cpu) {
  llvm::SubtargetFeatures features;
  for (const auto &[name, enabled] : llvm::sys::getHostCPUFeatures())
    features.AddFeature(name, enabled);
  Target target{llvm::sys::getHostCPUName().str(), features.getString()};
  if (!cpu.empty() && cpu != "native") {
    if (!target.createMachine()->getMCSubtargetInfo()->isCPUStringValid(cpu))
      return llvm::createStringError(
          "'" + cpu +
          "' is not a processor of this architecture that LLVM knows");
    target = {cpu.str(), ""};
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

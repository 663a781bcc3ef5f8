#include "paddle-mlir/CodeGen/Processors.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

static llvm::Error refuse(const Twine &message) {
  return llvm::createStringError("error: " + message);
}

llvm::Expected<std::vector<Processor>> paddle::getProcessors(StringRef list) {
  SmallVector<StringRef> names;
  list.split(names, ',');
  std::vector<Processor> processors;
  for (StringRef name : names) {
    name = name.trim();
    if (name.empty() && !list.empty())
      return refuse("the processors '" + list + "' include an empty name");
    llvm::Expected<Target> target = Target::get(name);
    if (!target)
      return refuse(llvm::toString(target.takeError()));
    if (!processors.empty() &&
        target->isX86() != processors.front().target.isX86())
      return refuse("the processors '" + list +
                    "' are of two architectures: compile for each on its own");
    if (llvm::none_of(processors,
                      [&](const Processor &seen) { return seen.name == name; }))
      processors.push_back({name.str(), *target});
  }
  std::ranges::stable_sort(processors, std::greater(), [](const Processor &p) {
    return std::pair(p.target.lanes, p.target.instructionSets.size());
  });
  return processors;
}

llvm::Expected<Processor> paddle::chooseProcessor(StringRef list) {
  llvm::Expected<std::vector<Processor>> processors = getProcessors(list);
  if (!processors)
    return processors.takeError();
  std::string missing;
  for (const Processor &processor : *processors) {
    missing = processor.target.findMissingFeature();
    if (missing.empty())
      return processor;
  }
  return refuse("code for '" + list +
                "' cannot run on this machine, which lacks " + missing);
}

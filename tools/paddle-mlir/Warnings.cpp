// Remarks and warnings, kept apart from what a command prints.

#include "Commands.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;

void paddle::printWarnings(Model &model) {
  std::vector<std::string> messages = model.takeWarnings();
  auto isRemark = [](StringRef message) {
    return message.find("remark: ") < message.find("warning: ");
  };
  // Warnings come last, where a long list of remarks does not bury them.
  std::ranges::stable_partition(messages, isRemark);
  llvm::StringSet<> seen;
  for (const std::string &message : messages)
    if (isRemark(message) || seen.insert(message).second)
      llvm::errs() << message << "\n";
  if (!messages.empty() &&
      llvm::sys::fs::equivalent("/dev/stdout", "/dev/stderr"))
    llvm::errs() << "\n";
}

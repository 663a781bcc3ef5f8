// The tools' --help and --version. LLVM's own help stays behind --help-hidden.

#ifndef PADDLE_MLIR_TOOLS_HELP_H
#define PADDLE_MLIR_TOOLS_HELP_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::paddle {

inline void addVersion() {
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &stream) {
    stream << "paddle-mlir version "
#include "Version.inc"
              "\n";
  });
}

inline bool asksForHelp(int argc, char **argv) {
  for (llvm::StringRef argument : llvm::ArrayRef(argv, argc).drop_front()) {
    if (argument == "--")
      break;
    if (argument == "--help" || argument == "-help" || argument == "-h")
      return true;
  }
  return false;
}

/// Prints the options of one category as they describe themselves.
inline void printOptions(
    const llvm::cl::OptionCategory &category,
    llvm::cl::SubCommand &command = llvm::cl::SubCommand::getTopLevel()) {
  llvm::SmallSetVector<llvm::cl::Option *, 16> found;
  size_t width = 0;
  for (auto [name, option] : llvm::cl::getRegisteredOptions(command))
    if (llvm::is_contained(option->Categories, &category) &&
        option->getOptionHiddenFlag() == llvm::cl::NotHidden &&
        found.insert(option))
      width = std::max(width, option->getOptionWidth());
  auto options = found.takeVector();
  std::ranges::sort(options, {}, &llvm::cl::Option::ArgStr);
  if (!options.empty())
    llvm::outs() << "\n" << category.getName() << ":\n";
  for (const llvm::cl::Option *option : options)
    option->printOptionInfo(width);
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_HELP_H

// `check-patterns`. Each Python file is checked by a Python process.

#include "Commands.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::paddle;

/// Returns whether the file's rules pass.
static llvm::Expected<bool> checkInPython(StringRef file,
                                          const CheckOptions &options) {
  llvm::Expected<std::string> python = findPython();
  if (!python)
    return python.takeError();
  std::string seed = "--seed=" + std::to_string(options.seed), failure;
  SmallVector<StringRef> command = {
      *python, "-P", "-m", "paddle_mlir.patterns._check_command", seed};
  if (options.strict)
    command.push_back("--strict");
  command.append({"--", file});
  int status = llvm::sys::ExecuteAndWait(*python, command, std::nullopt, {}, 0,
                                         0, &failure);
  if (status < 0)
    return refuse("'" + file + "' was not checked: " + failure);
  return status == 0;
}

/// The same for any other file, or with none for the built-in patterns.
static llvm::Expected<bool> checkHere(std::optional<StringRef> file,
                                      const CheckOptions &options) {
  std::unique_ptr<Model> model = Model::create();
  auto add = [&](PatternSet &patterns) {
    return patterns.addFile(model->getModule().getContext(), *file);
  };
  bool passes = true;
  auto print = [&](const PatternCheck &check) {
    llvm::outs() << check.describe() << "\n";
    if (check.kind == PatternCheck::Refuted)
      llvm::outs() << "  " << writeReproducer(check.name, check.reproducer)
                   << "\n";
    llvm::outs().flush();
    passes &= check.kind != PatternCheck::Refuted &&
              (check.kind != PatternCheck::Unchecked || !options.strict);
  };
  if (llvm::Error error = model->checkPatterns(
          file ? function_ref<LogicalResult(PatternSet &)>(add) : nullptr,
          options, print))
    return error;
  return passes;
}

llvm::Error paddle::checkPatterns(ArrayRef<std::string> files,
                                  const CheckOptions &options) {
  SmallVector<std::optional<StringRef>> sources(files);
  if (files.empty())
    sources.emplace_back();
  bool allPass = true;
  for (std::optional<StringRef> file : sources) {
    llvm::Expected<bool> passes = file && file->ends_with_insensitive(".py")
                                      ? checkInPython(*file, options)
                                      : checkHere(file, options);
    if (!passes)
      return passes.takeError();
    allPass &= *passes;
  }
  return allPass ? llvm::Error::success()
                 : refuse("not all patterns pass the check");
}

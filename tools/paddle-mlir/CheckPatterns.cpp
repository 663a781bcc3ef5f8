// `check-patterns`. Files are checked side by side, each Python file by a
// Python process, and their verdicts are printed in order.

#include "Commands.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace mlir::paddle;

/// Returns whether the file's rules pass.
static llvm::Expected<bool>
checkInPython(StringRef file, const CheckOptions &options, raw_ostream &out) {
  llvm::Expected<std::string> python = findPython();
  if (!python)
    return python.takeError();
  std::string seed = "--seed=" + std::to_string(options.seed), failure;
  SmallVector<StringRef> command = {
      *python, "-P", "-m", "paddle_mlir.patterns._check_command", seed};
  if (options.strict)
    command.push_back("--strict");
  command.append({"--", file});
  SmallString<128> log;
  SmallVector<std::optional<StringRef>, 3> redirects;
  if (&out != &llvm::outs() &&
      !llvm::sys::fs::createTemporaryFile("verdicts", "txt", log))
    redirects = {std::nullopt, log, std::nullopt};
  llvm::FileRemover remover(log, !redirects.empty());
  int status = llvm::sys::ExecuteAndWait(*python, command, std::nullopt,
                                         redirects, 0, 0, &failure);
  if (!redirects.empty())
    if (auto verdicts = llvm::MemoryBuffer::getFile(log))
      out << (*verdicts)->getBuffer();
  if (status < 0)
    return refuse("'" + file + "' was not checked: " + failure);
  return status == 0;
}

/// The same for any other file, or with none for the built-in patterns.
static llvm::Expected<bool> checkHere(std::optional<StringRef> file,
                                      const CheckOptions &options,
                                      raw_ostream &out) {
  std::unique_ptr<Model> model = Model::create();
  auto add = [&](PatternSet &patterns) {
    return patterns.addFile(model->getModule().getContext(), *file);
  };
  bool passes = true;
  auto print = [&](const PatternCheck &check) {
    out << check.describe() << "\n";
    if (check.kind == PatternCheck::Refuted)
      out << "  " << writeReproducer(check.name, check.reproducer) << "\n";
    out.flush();
    passes &= check.kind != PatternCheck::Refuted &&
              (check.kind != PatternCheck::Unchecked || !options.strict);
  };
  if (llvm::Error error = model->checkPatterns(
          file ? function_ref<LogicalResult(PatternSet &)>(add) : nullptr,
          options, print))
    return error;
  return passes;
}

static llvm::Expected<bool>
checkFile(StringRef file, const CheckOptions &options, raw_ostream &out) {
  return file.ends_with_insensitive(".py") ? checkInPython(file, options, out)
                                           : checkHere(file, options, out);
}

/// Stops at the first file that cannot be loaded.
static llvm::Expected<bool> checkFiles(ArrayRef<std::string> files,
                                       const CheckOptions &options) {
  struct Outcome {
    std::string verdicts, error;
    bool passes = false;
  };
  std::atomic<bool> hasStopped = false;
  auto check = [&](StringRef file) {
    Outcome outcome;
    llvm::raw_string_ostream out(outcome.verdicts);
    if (!hasStopped)
      outcome.error = llvm::toString(
          checkFile(file, options, out).moveInto(outcome.passes));
    return outcome;
  };
  llvm::DefaultThreadPool pool;
  std::vector<std::shared_future<Outcome>> outcomes;
  for (StringRef file : files)
    outcomes.push_back(pool.async(check, file));
  bool allPass = true;
  for (const std::shared_future<Outcome> &future : outcomes) {
    const Outcome &outcome = future.get();
    llvm::outs() << outcome.verdicts;
    llvm::outs().flush();
    if (!outcome.error.empty()) {
      hasStopped = true;
      return llvm::createStringError(outcome.error);
    }
    allPass &= outcome.passes;
  }
  return allPass;
}

llvm::Error paddle::checkPatterns(ArrayRef<std::string> files,
                                  const CheckOptions &options) {
  llvm::Expected<bool> passes =
      files.empty()       ? checkHere(std::nullopt, options, llvm::outs())
      : files.size() == 1 ? checkFile(files.front(), options, llvm::outs())
                          : checkFiles(files, options);
  if (!passes)
    return passes.takeError();
  return *passes ? llvm::Error::success()
                 : refuse("not all patterns pass the check");
}

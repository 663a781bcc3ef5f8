// `--patterns`. Rules in Python need an interpreter, so the model then makes a
// trip through a Python process, as bytecode.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "Python.inc"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::paddle;

/// pip's launcher names its own
/// interpreter, and a tool in a build tree takes the one that it was built
/// with.
llvm::Expected<std::string> paddle::findPython() {
  std::string self = llvm::sys::fs::getMainExecutable(nullptr, nullptr),
              package =
                  (llvm::sys::path::parent_path(self) + "/../python").str();
  if (const char *chosen = std::getenv("PADDLE_MLIR_PYTHON"))
    return chosen;
  if (llvm::sys::fs::exists(package + "/paddle_mlir")) {
    const char *others = std::getenv("PYTHONPATH");
    setenv("PYTHONPATH",
           (package + (others ? ":" + std::string(others) : "")).c_str(), 1);
    return PADDLE_MLIR_BUILD_PYTHON;
  }
  if (llvm::ErrorOr<std::string> found =
          llvm::sys::findProgramByName("python3"))
    return *found;
  return refuse("a .py file needs Python with the package paddle_mlir: name it "
                "in PADDLE_MLIR_PYTHON");
}

static llvm::Error applyInPython(Model &model, ArrayRef<std::string> files,
                                 ModelForm last) {
  llvm::Expected<std::string> python = findPython();
  if (!python)
    return python.takeError();
  SmallString<128> folder;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("paddle-mlir", folder))
    return refuse("cannot create a temporary folder: " + code.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::string stored = (folder + "/model.mlirbc").str(),
              known = (folder + "/known").str(), failure;
  if (llvm::Error error = model.save(stored))
    return error;

  EngineSettings &settings = model.getEngineSettings();
  std::vector<std::string> command = {
      *python,
      "-P",
      "-m",
      "paddle_mlir.patterns._command",
      stored,
      known,
      "--last-form=" + std::to_string(static_cast<int>(last)),
      "--explain-at=" + settings.explainAt};
  for (auto [flag, isSet] :
       {std::pair("--explain-misses", settings.explainMisses),
        std::pair("--count-hits", settings.countHits),
        std::pair("--verify-rewrites", settings.verify != nullptr),
        std::pair("--strict", settings.strict)})
    if (isSet)
      command.push_back(flag);
  for (const std::string &name : settings.disabled)
    command.push_back("--disable=" + name);
  for (const std::string &file : files)
    command.push_back("--patterns=" + file);
  printWarnings(model);
  if (llvm::sys::ExecuteAndWait(*python, llvm::to_vector_of<StringRef>(command),
                                std::nullopt, {}, 0, 0, &failure) != 0)
    return refuse("the patterns were not applied" +
                  (failure.empty() ? "" : ": " + failure));

  llvm::Expected<MappedFile> names = mapFile(known);
  if (!names)
    return names.takeError();
  // The first line counts the rewrites that were verified, and the unchecked.
  auto [counts, rest] = (*names)->getBuffer().split('\n');
  llvm::to_integer(counts.split(' ').first, settings.verified);
  llvm::to_integer(counts.split(' ').second, settings.unchecked);
  settings.loaded.insert_range(llvm::split(rest, '\n'));
  llvm::Expected<MappedFile> result = mapFile(stored);
  return result ? model.restore((*result)->getBuffer()) : result.takeError();
}

llvm::Error paddle::applyPatterns(Model &model, ArrayRef<std::string> files,
                                  ModelForm last) {
  if (files.empty())
    return llvm::Error::success();
  if (llvm::any_of(files, [](StringRef file) {
        return file.ends_with_insensitive(".py");
      }))
    return applyInPython(model, files, last);
  return withProgress("Applying patterns", model.getModule().getContext(),
                      [&] { return model.applyPatterns(files, last); });
}

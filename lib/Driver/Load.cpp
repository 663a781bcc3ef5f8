#include "paddle-mlir/Driver/Load.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Onnx/Import.h"
#include "paddle-mlir/Format/StoredIr.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;
namespace fs = llvm::sys::fs;

static std::string getExtension(StringRef path) {
  return llvm::sys::path::extension(path).lower();
}

static bool isProgramDesc(StringRef path) {
  return getExtension(path) == ".pdmodel" ||
         llvm::sys::path::filename(path) == "__model__";
}

static llvm::Expected<std::string> findProgram(StringRef folder) {
  std::vector<std::string> files, programs;
  std::error_code code;
  // A hidden file is never the model: macOS leaves a "._" twin of each file.
  for (fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code))
    if (!llvm::sys::path::filename(entry->path()).starts_with(".") &&
        !fs::is_directory(entry->path()))
      files.push_back(entry->path());
  if (code)
    return llvm::createStringError("cannot read '" + folder +
                                   "': " + code.message());
  llvm::sort(files);
  llvm::copy_if(files, std::back_inserter(programs), isProgramDesc);

  // A ProgramDesc comes before any JSON.
  if (!programs.empty())
    files.clear();
  // What may be the reason if there is no program.
  std::string hints;
  for (const std::string &path : files) {
    std::string extension = getExtension(path);
    if (extension == ".pdparams")
      hints += "; '" + path + "' is a training checkpoint";
    else if (extension == ".onnx")
      hints += "; to read '" + path + "', name the file";
    if (extension != ".json")
      continue;
    // Other JSON is common, such as a vocabulary.
    llvm::Expected<MappedFile> file = mapFile(path);
    if (!file)
      hints += "; " + llvm::toString(file.takeError());
    else if ((*file)->getBuffer().contains("\"base_code\""))
      programs.push_back(path);
    else if ((*file)->getBufferSize() == 0)
      hints += "; '" + path + "' is empty";
  }
  if (programs.size() == 1)
    return programs.front();
  return llvm::createStringError(
      "the folder '" + folder + "' holds " +
      (programs.empty()
           ? "no .pdmodel, __model__ or PIR .json file" + hints
           : "several programs; name one of " + llvm::join(programs, ", ")));
}

static llvm::Expected<std::string> findFile(StringRef path) {
  if (fs::is_directory(path))
    return findProgram(path);
  if (std::error_code code = fs::access(path, fs::AccessMode::Exist)) {
    for (StringRef extension : {".pdmodel", ".json"})
      if (std::string file = addExtension(path, extension); fs::exists(file))
        return file;
    return llvm::createStringError("cannot read '" + path +
                                   "': " + code.message());
  }
  return path.str();
}

OwningOpRef<ModuleOp> paddle::loadModule(MLIRContext *context, StringRef path,
                                         const PaddleImportOptions &options,
                                         ModelFormat format) {
  auto refuse = [&](const Twine &message) {
    emitError(UnknownLoc::get(context), message);
    return nullptr;
  };
  llvm::Expected<std::string> file = findFile(path);
  if (!file)
    return refuse(llvm::toString(file.takeError()));
  std::string extension = getExtension(*file);
  if (format == ModelFormat::Onnx ||
      (format == ModelFormat::ByName && extension == ".onnx"))
    return importOnnx(context, *file);
  if (extension == ".pdparams" || extension == ".pdopt")
    return refuse("'" + *file +
                  "' is a training checkpoint, which holds no program: load it "
                  "into its layer, and save that with paddle.jit.save");
  if (extension == ".pdiparams")
    return refuse(
        "'" + *file +
        "' holds only weights: name the program that paddle.jit.save writes");
  if (format != ModelFormat::Paddle &&
      (extension == ".mlir" || extension == ".mlirbc"))
    return importStoredIr(context, *file);
  if (format == ModelFormat::Paddle || isProgramDesc(*file) ||
      extension == ".json" || !options.params.empty())
    return importPaddle(context, *file, options);
  return refuse("'" + *file +
                "' is not an .onnx, .pdmodel, .json, .mlir or .mlirbc file");
}

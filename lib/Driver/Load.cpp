#include "paddle-mlir/Driver/Load.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Onnx/Import.h"

#include "mlir/Parser/Parser.h"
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

/// A model's folder may hold other JSON, such as a vocabulary.
static bool isPir(StringRef path) {
  if (getExtension(path) != ".json")
    return false;
  std::optional<MappedFile> file = llvm::expectedToOptional(mapFile(path));
  return file && (*file)->getBuffer().contains("\"base_code\"");
}

static llvm::Expected<std::string> findProgram(StringRef folder) {
  std::vector<std::string> programs, jsons;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code)) {
    if (isProgramDesc(entry->path()))
      programs.push_back(entry->path());
    else if (isPir(entry->path()))
      jsons.push_back(entry->path());
  }
  if (code)
    return llvm::createStringError("cannot read '" + folder +
                                   "': " + code.message());
  if (programs.empty())
    programs = jsons;
  llvm::sort(programs);
  if (programs.size() != 1)
    return llvm::createStringError(
        "the folder '" + folder + "' holds " +
        (programs.empty()
             ? "no .pdmodel, __model__ or PIR .json file"
             : "several programs; name one of " + llvm::join(programs, ", ")));
  return programs.front();
}

static llvm::Expected<std::string> findFile(StringRef path) {
  if (fs::is_directory(path))
    return findProgram(path);
  if (std::error_code code = fs::access(path, fs::AccessMode::Exist)) {
    for (StringRef extension : {".pdmodel", ".json"})
      if (fs::exists(path + extension))
        return (path + extension).str();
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
  if (extension == ".pdiparams" || extension == ".pdparams")
    return refuse(
        "'" + *file +
        "' holds only weights: name the program that paddle.jit.save writes");
  if (format != ModelFormat::Paddle &&
      (extension == ".mlir" || extension == ".mlirbc"))
    return parseSourceFile<ModuleOp>(*file, context);
  if (format == ModelFormat::Paddle || isProgramDesc(*file) ||
      extension == ".json" || !options.params.empty())
    return importPaddle(context, *file, options);
  return refuse("'" + *file +
                "' is not an .onnx, .pdmodel, .json, .mlir or .mlirbc file");
}

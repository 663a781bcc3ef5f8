// Compiles a user's PDLL file. Debian's MLIR packages leave out the PDLL
// parser's library, so this runs mlir-pdll.

#include "Pattern.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "Patterns/Tool.inc"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral paddlePdll =
#include "Patterns/PaddlePdll.inc"
    ;

constexpr StringLiteral dygraphPdll =
#include "Patterns/DygraphPdll.inc"
    ;

static std::string replaceAll(StringRef text, StringRef from, StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

/// Without the warnings, which are about op definitions that the engine has and
/// mlir-pdll has not, and the lines that show how the file was included.
static std::string keepErrors(StringRef log) {
  std::string errors;
  bool keeps = false;
  for (StringRef line : llvm::split(log, '\n')) {
    keeps = line.contains("error: ") || (keeps && !line.contains("warning: "));
    if (keeps && !line.starts_with("Included from"))
      errors += "\n" + line.str();
  }
  return StringRef(errors).rtrim().str();
}

/// Adds the nearest declared name to an error about an undeclared one.
static std::string suggestName(StringRef errors, StringRef text) {
  SmallVector<StringRef> found, known;
  if (!llvm::Regex("(undefined|unknown) reference to [a-z ]*`([^`]+)`")
           .match(errors, &found))
    return errors.str();
  llvm::Regex declaration("(Constraint|Rewrite|let) +([A-Za-z_][A-Za-z0-9_]*)");
  for (StringRef rest : {StringRef(paddlePdll), text})
    for (SmallVector<StringRef> parts; declaration.match(rest, &parts);
         rest = rest.drop_front(parts[0].end() - rest.begin()))
      known.push_back(parts[2]);
  return replaceAll(errors, found[0], describeUnknown("name", found[2], known));
}

static llvm::Expected<std::string> compile(StringRef path,
                                           const std::string &folder) {
  llvm::Expected<MappedFile> source = mapFile(path);
  if (!source)
    return source.takeError();
  StringRef text;
  if (llvm::Error error = getText(**source).moveInto(text))
    return error;
  // PDLL has no include guards. The library is always included, so the file
  // that a user may include for an editor's sake is empty.
  std::string copy = folder + "/user.pdll", main = folder + "/main.pdll",
              output = folder + "/out", log = folder + "/log";
  for (const auto &[file, contents] :
       {std::pair<std::string, StringRef>(copy, text),
        {folder + "/library.pdll", paddlePdll},
        {folder + "/paddle.pdll", ""},
        {folder + "/dygraph.pdll", dygraphPdll},
        {main, "#include \"library.pdll\"\n#include \"user.pdll\"\n"}})
    if (llvm::Error error = writeFile(file, contents))
      return error;

  StringRef own = llvm::sys::path::parent_path(path);
  std::string failure;
  int status = llvm::sys::ExecuteAndWait(
      PADDLE_MLIR_PDLL,
      {"mlir-pdll", "-x", "mlir", main, "-I", folder, "-I",
       own.empty() ? "." : own, "-o", output},
      std::nullopt, {StringRef(), StringRef(), StringRef(log)}, 0, 0, &failure);
  if (status < 0)
    return llvm::createStringError("cannot run " PADDLE_MLIR_PDLL
                                   ", from the package mlir-22-tools: " +
                                   failure);
  llvm::Expected<MappedFile> result = mapFile(status == 0 ? output : log);
  if (!result)
    return result.takeError();
  std::string printed = replaceAll((*result)->getBuffer(),
                                   folder + "/library.pdll", "paddle.pdll"),
              escaped;
  if (status != 0)
    return llvm::createStringError(
        "cannot compile '" + path +
        "':" + replaceAll(suggestName(keepErrors(printed), text), copy, path));
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(path, stream);
  return replaceAll(printed, copy, escaped);
}

LogicalResult PatternSet::addPdllFile(MLIRContext *context, StringRef path) {
  SmallString<128> folder;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("paddle-mlir", folder))
    return emitError(UnknownLoc::get(context),
                     "cannot create a temporary folder: " + code.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  llvm::Expected<std::string> pdl = compile(path, folder.str().str());
  if (!pdl)
    return emitError(UnknownLoc::get(context), llvm::toString(pdl.takeError()));
  size_t known = patterns.size();
  if (failed(addPdl(context, *pdl, /*isBuiltin=*/false)))
    return failure();
  if (patterns.size() == known)
    return emitError(UnknownLoc::get(context))
           << "'" << path << "' holds no pattern";
  return success();
}

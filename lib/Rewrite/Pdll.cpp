// Compiles a user's PDLL file. Debian's MLIR packages leave out the PDLL
// parser's library, so this runs the mlir-pdll that is installed with us.

#include "Natives.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/OwnFiles.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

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

namespace {
/// The texts that mlir-pdll is given, which are amended where it objects.
struct Sources {
  std::string library = paddlePdll.str(), user;

  bool yieldName(StringRef errors);
  bool addTwin(StringRef errors, StringRef userFile);
};
} // namespace

/// Ends the name under which mlir-pdll knows a native that goes by another too.
constexpr StringLiteral aliasSuffix = "_0_";

/// PDLL lets no name hide another, and the library grows. So if a user's file
/// takes one of its names, the library's own goes by an alias.
bool Sources::yieldName(StringRef errors) {
  SmallVector<StringRef> found;
  if (!llvm::Regex("`([A-Za-z0-9]+)` has already been defined")
           .match(errors, &found) ||
      !llvm::Regex("(Constraint|Rewrite) " + found[1].str() + "[(]")
           .match(library))
    return false;
  llvm::Regex use("([^A-Za-z0-9_])(" + found[1].str() + ")[(]");
  while (use.match(library))
    library = use.sub("\\1\\2" + aliasSuffix.str() + "(", library);
  return true;
}

/// PDLL calls a Constraint only in a match and a Rewrite only in a rewrite, but
/// a computation serves in both. So a call in the other place goes to a twin of
/// the other kind.
bool Sources::addTwin(StringRef errors, StringRef userFile) {
  SmallVector<StringRef> place, declared;
  unsigned line = 0, column = 0;
  if (!llvm::Regex(llvm::Regex::escape(userFile) +
                   ":([0-9]+):([0-9]+): error: unable to invoke `")
           .match(errors, &place) ||
      place[1].getAsInteger(10, line) || place[2].getAsInteger(10, column))
    return false;
  size_t start = 0;
  while (--line > 0)
    start = user.find('\n', start) + 1;
  start += column - 1;
  std::string name =
      StringRef(user).substr(start).take_while(llvm::isAlnum).str();
  if (!getConstraints().contains(name) ||
      !llvm::Regex("(Constraint|Rewrite) " + name +
                   "([(][^)]*[)] -> [A-Za-z]+;)")
           .match(library, &declared))
    return false;
  std::string twin = (declared[1] == "Rewrite" ? "Constraint " : "Rewrite ") +
                     name + aliasSuffix.str() + declared[2].str() + "\n";
  if (!StringRef(library).contains(twin))
    library += twin;
  user.insert(start + name.size(), aliasSuffix);
  return true;
}

static llvm::Expected<std::string> compile(StringRef path,
                                           const std::string &folder) {
  llvm::Expected<MappedFile> source = mapFile(path);
  if (!source)
    return source.takeError();
  StringRef text;
  if (llvm::Error error = getText(**source).moveInto(text))
    return error;
  Sources sources = {.user = text.str()};
  std::string copy = folder + "/user.pdll", main = folder + "/main.pdll",
              library = folder + "/library.pdll", output = folder + "/out",
              log = folder + "/log", printed;
  StringRef own = llvm::sys::path::parent_path(path);
  int status = 0;
  do {
    // PDLL has no include guards. The library is always included, so the file
    // that a user may include for an editor's sake is empty.
    for (const auto &[file, contents] :
         {std::pair<std::string, StringRef>(copy, sources.user),
          {library, sources.library},
          {folder + "/paddle.pdll", ""},
          {folder + "/dygraph.pdll", dygraphPdll},
          {log, ""},
          {main, "#include \"library.pdll\"\n#include \"user.pdll\"\n"}})
      if (llvm::Error error = writeFile(file, contents))
        return error;
    std::string tool = getOwnFile("mlir-pdll"), failure;
    status = llvm::sys::ExecuteAndWait(
        tool,
        {"mlir-pdll", "-x", "mlir", main, "-I", folder, "-I",
         own.empty() ? "." : own, "-o", output},
        std::nullopt, {StringRef(), StringRef(), StringRef(log)}, 0, 0,
        &failure);
    if (status < 0)
      return llvm::createStringError(Twine("cannot run '") + tool +
                                     "': " + failure);
    llvm::Expected<MappedFile> result = mapFile(status == 0 ? output : log);
    if (!result)
      return result.takeError();
    printed = (*result)->getBuffer();
  } while (status != 0 &&
           (sources.yieldName(printed) || sources.addTwin(printed, copy)));

  printed = replaceAll(replaceAll(printed, library, "paddle.pdll"),
                       aliasSuffix.str() + "\"", "\"");
  if (status != 0)
    return llvm::createStringError(
        "cannot compile '" + path + "':" +
        replaceAll(suggestName(keepErrors(replaceAll(
                                   printed, aliasSuffix.str() + "(", "(")),
                               text),
                   copy, path));
  std::string escaped;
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

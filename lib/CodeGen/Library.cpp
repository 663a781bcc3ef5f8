#include "paddle-mlir/CodeGen/Library.h"
#include "../Runtime/Library/Image.h"
#include "Description.h"
#include "Object.h"
#include "paddle-mlir/Format/Output.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral header =
#include "CodeGen/CApi.inc"
    ;
constexpr StringLiteral functions[] = {
    "input_count",  "output_count", "input",         "output", "create",
    "destroy",      "run",          "set_interrupt", "error",  "run_into",
    "state_source", "step",         "get_state"};

/// "m" for libm.so.
static std::string getPrefix(StringRef path) {
  StringRef stem = llvm::sys::path::stem(path);
  stem.consume_front("lib");
  std::string prefix = stem.str();
  for (char &c : prefix)
    c = llvm::isAlnum(c) ? c : '_';
  return !prefix.empty() && llvm::isAlpha(prefix.front()) ? prefix
                                                          : "model_" + prefix;
}

static std::string spellHeader(StringRef prefix) {
  std::string text =
      llvm::join(llvm::split(header, "paddle_mlir_"), prefix.str() + "_");
  return llvm::join(llvm::split(text, "PADDLE_MLIR_RUNTIME_CAPI"),
                    "PADDLE_MLIR_MODEL_" + prefix.str());
}

/// Defines `symbol` as a pointer to the file's bytes, which may lie further
/// away than code can reach.
static std::string includeFile(StringRef symbol, StringRef file) {
  std::string path;
  for (unsigned char c : file)
    path +=
        {'\\', static_cast<char>('0' + c / 64),
         static_cast<char>('0' + c / 8 % 8), static_cast<char>('0' + c % 8)};
  return llvm::formatv(
      ".section .lrodata,\"a\"\n.p2align 6\n.L{0}:\n.incbin \"{1}\"\n"
      ".section .data.rel.ro,\"aw\"\n.p2align 3\n.globl {0}\n{0}:\n.quad "
      ".L{0}\n.text\n",
      symbol, path);
}

/// The runtime's archive lies beside this library.
static std::string findRuntime() {
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(findRuntime), &self);
  return (llvm::sys::path::parent_path(self.dli_fname) +
          "/libPaddleMLIRRuntime.a")
      .str();
}

/// Its own names let two models live in one program. The common ones are for
/// `dlopen`.
static llvm::Error link(const Objects &objects, StringRef prefix,
                        const std::string &folder, StringRef name) {
  std::string compiler = llvm::sys::Process::GetEnv("CXX").value_or("c++");
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(compiler);
  if (!program)
    return llvm::createStringError(
        "linking needs '" + compiler +
        "', from the package g++; CXX names another compiler");
  std::vector<std::string> arguments = {
      compiler,
      "-shared",
      "-pthread",
      "-s",
      "-o",
      folder + "/linked",
      "-Wl,-Bsymbolic,--no-undefined,-z,noexecstack",
      "-Xlinker",
      "--version-script=" + folder + "/exports",
      "-Xlinker",
      "-soname=" + name.str()};
  std::string exports;
  for (StringRef function : functions) {
    std::string common = "paddle_mlir_" + function.str(),
                own = (prefix + "_" + function).str();
    exports += llvm::formatv("{0}; {1}; ", common, own);
    arguments.push_back("-Wl,--undefined=" + common);
    if (own != common)
      arguments.push_back(llvm::formatv("-Wl,--defsym={0}={1}", own, common));
  }
  if (llvm::Error error = writeFile(folder + "/exports",
                                    "{ global: " + exports + "local: *; };"))
    return error;
  for (auto [i, object] : llvm::enumerate(objects))
    if (llvm::Error error = writeFile(
            arguments.emplace_back(llvm::formatv("{0}/{1}.o", folder, i)),
            object->getBuffer()))
      return error;
  arguments.push_back(findRuntime());
  std::string log = folder + "/log";
  if (llvm::sys::ExecuteAndWait(
          *program, llvm::to_vector_of<StringRef>(arguments), std::nullopt,
          {StringRef(), StringRef(log), StringRef(log)}) == 0)
    return llvm::Error::success();
  auto printed = llvm::MemoryBuffer::getFile(log);
  return llvm::createStringError(
      "'" + compiler + "' could not link the library\n" +
      (printed ? (*printed)->getBuffer().rtrim() : ""));
}

llvm::Error paddle::writeLibrary(ModuleOp module, const Target &target,
                                 StringRef path) {
  bool isObject = llvm::sys::path::extension(path).equals_insensitive(".o");
  if (!isObject && !llvm::sys::path::extension(path).equals_insensitive(".so"))
    return llvm::createStringError("a compiled model is a .so or an .o file");
  if (!isObject && !target.isThisArchitecture())
    return llvm::createStringError(
        "code for another architecture is written as an .o file, to link with "
        "the runtime's sources");
  SmallString<128> scratch;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("paddle-mlir", scratch))
    return llvm::createFileError(scratch, code);
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(scratch); });
  std::string folder = scratch.str().str(), bytes;

  runtime::Image image{getDescription(module), target.listFeatures()};
  auto store = [&](const void *data, size_t size) {
    bytes.append(static_cast<const char *>(data), size);
  };
  runtime::transfer(image, store);
  ArrayRef<char> weights =
      module->getAttrOfType<DenseResourceElementsAttr>(weightsAttrName)
          .getData();
  if (llvm::Error error = llvm::joinErrors(
          writeFile(folder + "/image", bytes),
          writeFile(folder + "/weights",
                    StringRef(weights.data(), weights.size()))))
    return error;
  Objects objects = compileObjects(
      module, target, isObject,
      includeFile("paddle_mlir_image", folder + "/image") +
          includeFile("paddle_mlir_weights", folder + "/weights"));
  if (objects.empty())
    return llvm::createStringError("LLVM could not compile the model");

  std::string prefix = isObject ? "paddle_mlir" : getPrefix(path);
  if (!isObject) {
    if (llvm::Error error =
            link(objects, prefix, folder, llvm::sys::path::filename(path)))
      return error;
    auto linked = llvm::MemoryBuffer::getFile(folder + "/linked");
    if (!linked)
      return llvm::errorCodeToError(linked.getError());
    objects.front() = std::move(*linked);
  }
  SmallString<128> headerPath(path);
  llvm::sys::path::replace_extension(headerPath, ".h");
  auto writeHeader = [&](raw_ostream &stream) {
    stream << spellHeader(prefix);
    return llvm::Error::success();
  };
  auto writeCode = [&](raw_ostream &stream) {
    stream << objects.front()->getBuffer();
    return llvm::Error::success();
  };
  return writeFiles(
      {{headerPath.str().str(), writeHeader}, {path.str(), writeCode}});
}

// A library holds one or more variants of a model. Each has its own code, its
// description and its packed weights, and the runtime finds them in a table.
// All but the code joins an object file as assembly.

#include "paddle-mlir/CodeGen/Library.h"
#include "../Runtime/Library/Image.h"
#include "Description.h"
#include "Link.h"
#include "paddle-mlir/Format/Output.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral header =
#include "CodeGen/CApi.inc"
    ;

/// Those that the header declares, as "run" for `paddle_mlir_run(`.
static SmallVector<StringRef> listFunctions() {
  SmallVector<StringRef> names;
  for (StringRef rest : llvm::drop_begin(llvm::split(header, "paddle_mlir_"))) {
    StringRef name =
        rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (rest.drop_front(name.size()).starts_with("("))
      names.push_back(name);
  }
  return names;
}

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

/// Writes `bytes` to a file in `folder`, and adds the assembly that includes it
/// under the label `name`.
static llvm::Error include(StringRef bytes, const std::string &name,
                           const std::string &folder, std::string &assembly) {
  std::string file = folder + "/" + name, path;
  for (unsigned char c : file)
    path +=
        {'\\', static_cast<char>('0' + c / 64),
         static_cast<char>('0' + c / 8 % 8), static_cast<char>('0' + c % 8)};
  assembly +=
      llvm::formatv(".p2align 6\n.L{0}:\n.incbin \"{1}\"\n", name, path);
  return writeFile(file, bytes);
}

static StringRef getWeights(const LibraryVariant &variant) {
  ArrayRef<char> bytes =
      variant.module->getAttrOfType<DenseResourceElementsAttr>(weightsAttrName)
          .getData();
  return {bytes.data(), bytes.size()};
}

/// Ends the name of each function of a variant.
static std::string getSuffix(size_t variant) {
  return variant == 0 ? "" : ".v" + std::to_string(variant);
}

/// The data of the variants, and their table, as `Variant` in CApi.cpp has it.
static llvm::Expected<std::string> writeData(ArrayRef<LibraryVariant> variants,
                                             const std::string &folder) {
  // On x86-64, "l" has the linker keep the weights from between the code and
  // what that addresses with 32 bits.
  std::string data = llvm::formatv(".section .lrodata,\"a{0}\"\n",
                                   variants.front().target.isX86() ? "l" : ""),
              table;
  for (auto [i, variant] : llvm::enumerate(variants)) {
    runtime::Image image{getDescription(variant.module),
                         variant.target.listFeatures()};
    std::string bytes, number = std::to_string(i);
    auto store = [&](const void *part, size_t size) {
      bytes.append(static_cast<const char *>(part), size);
    };
    runtime::transfer(image, store);
    if (llvm::Error error = include(bytes, "image" + number, folder, data))
      return error;
    // Processors with vectors of one width often pack the weights alike.
    size_t owner = 0;
    while (owner < i && getWeights(variants[owner]) != getWeights(variant))
      ++owner;
    if (owner == i)
      if (llvm::Error error =
              include(getWeights(variant), "weights" + number, folder, data))
        return error;
    data += llvm::formatv(".Lcpu{0}:\n.asciz \"{1}\"\n", i, variant.target.cpu);
    table += llvm::formatv(".quad .Lcpu{0}, .Limage{0}, .Lweights{1}, {2}{3}\n",
                           i, owner, entryName, getSuffix(i));
  }
  return data +
         ".section .data.rel.ro,\"aw\"\n.p2align 3\n"
         ".globl paddle_mlir_variants\npaddle_mlir_variants:\n" +
         table + ".quad 0, 0, 0, 0\n.text\n";
}

llvm::Error paddle::writeLibrary(ModuleOp module, const Target &target,
                                 StringRef path) {
  return writeLibrary(LibraryVariant{module, target}, path);
}

llvm::Error paddle::writeLibrary(ArrayRef<LibraryVariant> variants,
                                 StringRef path) {
  bool isObject = llvm::sys::path::extension(path).equals_insensitive(".o");
  if (!isObject && !llvm::sys::path::extension(path).equals_insensitive(".so"))
    return llvm::createStringError("a compiled model is a .so or an .o file");
  if (!isObject && !variants.front().target.isThisArchitecture())
    return llvm::createStringError(
        "code for another architecture is written as an .o file, to link with "
        "the runtime's sources");
  SmallString<128> scratch;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("paddle-mlir", scratch))
    return llvm::createFileError(scratch, code);
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(scratch); });
  std::string folder = scratch.str().str(), assembly;
  if (llvm::Error error = writeData(variants, folder).moveInto(assembly))
    return error;

  Objects objects;
  for (auto [i, variant] : llvm::enumerate(variants)) {
    Objects own = compileObjects(variant.module, variant.target, isObject,
                                 i == 0 ? assembly : "", getSuffix(i));
    if (own.empty())
      return llvm::createStringError("LLVM could not compile the model");
    llvm::move(own, std::back_inserter(objects));
  }
  std::string prefix = isObject ? "paddle_mlir" : getPrefix(path);
  Linked linked = isObject ? mergeObjects(std::move(objects), folder)
                           : linkLibrary(std::move(objects),
                                         llvm::sys::path::filename(path),
                                         prefix, listFunctions(), folder);
  if (!linked)
    return linked.takeError();
  SmallString<128> headerPath(path);
  llvm::sys::path::replace_extension(headerPath, ".h");
  auto writeHeader = [&](raw_ostream &stream) {
    stream << spellHeader(prefix);
    return llvm::Error::success();
  };
  auto writeCode = [&](raw_ostream &stream) {
    stream << (*linked)->getBuffer();
    return llvm::Error::success();
  };
  return writeFiles(
      {{headerPath.str().str(), writeHeader}, {path.str(), writeCode}});
}

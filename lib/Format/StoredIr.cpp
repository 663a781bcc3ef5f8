#include "paddle-mlir/Format/StoredIr.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct Nesting {
  /// The brackets that are open where the scan ended.
  int depth = 0;
  size_t end = 0;
};
} // namespace

/// Stops once past the limit.
static Nesting measureNesting(StringRef text) {
  int depth = 0;
  size_t at = 0;
  for (; at < text.size() && depth <= maxBracketDepth; ++at) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("//")) {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("->") || rest.starts_with(">=") ||
               rest.starts_with("<=")) {
      ++at;
    } else if (rest.front() == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
        at += text[at] == '\\';
    } else if (StringRef("([{<").contains(rest.front())) {
      ++depth;
    } else if (StringRef(")]}>").contains(rest.front())) {
      depth = std::max(depth - 1, 0);
    }
  }
  return {depth, at};
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
paddle::openStoredIr(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::createStringError("cannot read '" + path +
                                   "': " + file.getError().message());
  if (isBytecode(**file))
    return std::move(*file);
  if (llvm::Error error = checkNotPointer(**file))
    return error;
  llvm::Expected<StringRef> text = getText(**file);
  if (!text)
    return text.takeError();
  if (auto [depth, end] = measureNesting(*text); depth > maxBracketDepth)
    return llvm::createStringError(
        "cannot read '" + path + "' at line " +
        Twine(text->take_front(end).count('\n') + 1) + ": " +
        describeDeepBrackets());
  if (text->size() == (*file)->getBufferSize())
    return std::move(*file);
  return llvm::MemoryBuffer::getMemBufferCopy(*text,
                                              (*file)->getBufferIdentifier());
}

OwningOpRef<ModuleOp> paddle::importStoredIr(MLIRContext *context,
                                             StringRef path) {
  auto refuse = [&](const Twine &message) {
    emitError(UnknownLoc::get(context), message);
    return nullptr;
  };
  auto file = openStoredIr(path);
  if (!file)
    return refuse(llvm::toString(file.takeError()));
  llvm::MemoryBufferRef bytes = **file;
  if (bytes.getBuffer().trim().empty())
    return refuse("'" + path + "' is empty");
  // Shared, so that weights in bytecode can stay where they are mapped.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*file), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(context, /*verifyAfterParse=*/false));
  if (!module && isBytecode(bytes))
    return refuse("'" + path +
                  "' is truncated or damaged, or is from a later release");
  if (!module && measureNesting(bytes.getBuffer()).depth > 0)
    return refuse("'" + path + "' is truncated, or lacks a closing bracket");
  if (!module || failed(checkLimits(*module)) || failed(verify(*module)))
    return nullptr;
  return module;
}

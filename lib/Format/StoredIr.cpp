#include "paddle-mlir/Format/StoredIr.h"
#include "Checksum.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/MappedPages.h"
#include "paddle-mlir/Format/Dtype.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectResourceBlobManager.h"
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

/// A file that is shared with `trackPages`, as the buffer that MLIR wants to
/// own.
class TrackedBuffer : public llvm::MemoryBuffer {
public:
  explicit TrackedBuffer(std::unique_ptr<MemoryBuffer> whole)
      : file(trackPages(std::move(whole))) {
    init(file->getBufferStart(), file->getBufferEnd(),
         /*RequiresNullTerminator=*/false);
  }
  StringRef getBufferIdentifier() const override {
    return file->getBufferIdentifier();
  }
  BufferKind getBufferKind() const override { return file->getBufferKind(); }

private:
  MappedFile file;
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
  if (isBytecode(**file)) {
    auto tracked = std::make_unique<TrackedBuffer>(std::move(*file));
    if (hasWrongChecksum(tracked->getBuffer()))
      return llvm::createStringError(
          "'" + path + "' is truncated or damaged: its checksum is wrong");
    return tracked;
  }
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

/// MLIR has numbers of any width, and bools in resources may be any byte. The
/// rest of the compiler counts on the dtypes, and on bools of 0 and 1.
static LogicalResult normalizeTensors(ModuleOp module) {
  Type unsupported;
  AttrTypeWalker walker;
  walker.addWalk([&](TensorType type) {
    if (Type element = type.getElementType();
        element.isIntOrFloat() && !findDtype(element))
      unsupported = element;
  });
  walker.addWalk(
      [&](ElementsAttr elements) { walker.walk(elements.getShapedType()); });
  walker.addWalk([](DenseResourceElementsAttr resource) {
    if (!resource.getElementType().isInteger(1) ||
        llvm::all_of(resource.getData(),
                     [](uint8_t byte) { return byte <= 1; }))
      return;
    auto bools = llvm::map_to_vector(
        resource.getData(), [](char byte) -> char { return byte != 0; });
    *resource.getRawHandle().getBlob() =
        HeapAsmResourceBlob::allocateAndCopyWithAlign(bools, /*align=*/1);
  });
  return failure(module
                     .walk([&](Operation *op) -> WalkResult {
                       walker.walk(op->getAttrDictionary());
                       for (Type type : op->getResultTypes())
                         walker.walk(type);
                       if (unsupported)
                         return emitError(op->getLoc())
                                << "tensors of " << unsupported
                                << " are not supported: the element types are "
                                   "i1, 8- to 64-bit integers (i8, ui8 and so "
                                   "on), f16, bf16, f32 and f64";
                       return WalkResult::advance();
                     })
                     .wasInterrupted());
}

LogicalResult paddle::writeStoredIr(Operation *root, raw_ostream &stream) {
  return writeWithChecksum(root, stream);
}

OwningOpRef<ModuleOp> paddle::importStoredIr(MLIRContext *context,
                                             StringRef path) {
  auto file = openStoredIr(path);
  if (file)
    return importStoredIr(context, std::move(*file));
  emitError(UnknownLoc::get(context), llvm::toString(file.takeError()));
  return nullptr;
}

OwningOpRef<ModuleOp>
paddle::importStoredIr(MLIRContext *context,
                       std::unique_ptr<llvm::MemoryBuffer> file) {
  auto refuse = [&](const Twine &message) {
    emitError(UnknownLoc::get(context), message);
    return nullptr;
  };
  llvm::MemoryBufferRef bytes = *file;
  StringRef path = bytes.getBufferIdentifier();
  if (bytes.getBuffer().trim().empty())
    return refuse("'" + path + "' is empty");
  // Shared, so that weights in bytecode can stay where they are mapped.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(file), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(context, /*verifyAfterParse=*/false));
  if (!module && isBytecode(bytes))
    return refuse("'" + path +
                  "' is truncated or damaged, or is from a later release");
  if (!module && measureNesting(bytes.getBuffer()).depth > 0)
    return refuse("'" + path + "' is truncated, or lacks a closing bracket");
  if (!module || failed(checkLimits(*module)) ||
      failed(normalizeTensors(*module)) || failed(verify(*module)))
    return nullptr;
  return module;
}

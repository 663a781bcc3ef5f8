// The key is a hash of what the compiler is given, not of what the user gave:
//
// - the module as bytecode, which covers every format, weights in other files,
//   and whatever patterns have done to it;
// - the pass pipeline as text, which covers every option that changes the code;
// - the processor, and the build of this library and of LLVM.

#include "CompileCache.h"
#include "paddle-mlir/Dialect/MappedPages.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Threading.h"
#include "llvm-c/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

#include <link.h>

using namespace mlir;
using namespace mlir::paddle;

/// The linker defines this as the start of the library.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

constexpr size_t chunkBytes = 512 << 10;

namespace {
/// Keeps nothing but a hash. A weight arrives in one write, straight from its
/// file's mapping, and its chunks are hashed side by side.
class HashStream : public llvm::raw_ostream {
public:
  explicit HashStream(MLIRContext *context)
      : raw_ostream(/*unbuffered=*/true), context(context) {}
  std::string getDigits() {
    return llvm::toHex(whole.final<16>(), /*LowerCase=*/true);
  }

private:
  void write_impl(const char *data, size_t size) override {
    SmallVector<llvm::BLAKE3Result<>> hashes(
        llvm::divideCeil(size, chunkBytes));
    parallelFor(context, 0, hashes.size(), [&](size_t i) {
      hashes[i] = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(
          StringRef(data, size).substr(i * chunkBytes, chunkBytes)));
    });
    releasePages({data, size});
    for (const llvm::BLAKE3Result<> &hash : hashes)
      whole.update(hash);
    written += size;
  }
  uint64_t current_pos() const override { return written; }

  MLIRContext *context;
  llvm::BLAKE3 whole;
  uint64_t written = 0;
};
} // namespace

/// The notes of the running library, which hold the linker's hash of it. The
/// version number would stay the same from one commit to the next.
static void writeBuildId(raw_ostream &stream) {
  const auto *start = reinterpret_cast<const char *>(&__ehdr_start);
  for (const ElfW(Phdr) &segment : ArrayRef(
           reinterpret_cast<const ElfW(Phdr) *>(start + __ehdr_start.e_phoff),
           __ehdr_start.e_phnum))
    if (segment.p_type == PT_NOTE)
      stream << StringRef(start + segment.p_vaddr, segment.p_memsz);
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  stream << major << "." << minor << "." << patch << "\n";
}

std::string paddle::computeCacheKey(ModuleOp module,
                                    const OpPassManager &pipeline,
                                    const Target &target) {
  std::string settings;
  llvm::raw_string_ostream text(settings);
  writeBuildId(text);
  text << target.triple << " " << target.cpu << " "
       << llvm::join(target.instructionSets, ",") << "\n";
  pipeline.printAsTextualPipeline(text);

  // The location of each imported op ends in that of the module, its path.
  auto path = dyn_cast<NameLoc>(module.getLoc());
  BytecodeWriterConfig config;
  config.attachAttributeCallback([&](Attribute attribute,
                                     std::optional<StringRef> &,
                                     DialectBytecodeWriter &writer) {
    if (attribute != path)
      return failure();
    writer.writeOwnedString("the model's path");
    return success();
  });
  HashStream stream(module.getContext());
  stream << settings;
  return succeeded(writeBytecodeToFile(module, stream, config))
             ? stream.getDigits()
             : "";
}

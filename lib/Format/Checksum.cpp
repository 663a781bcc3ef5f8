#include "Checksum.h"
#include "paddle-mlir/Dialect/MappedPages.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

using namespace mlir;
using namespace mlir::paddle;

/// After the magic number and the version.
constexpr size_t producerOffset = 5;
constexpr StringLiteral producerName = "paddle-mlir ",
                        label = "crc32=", zeros = "00000000";
constexpr size_t labelOffset = producerOffset + producerName.size(),
                 digitsOffset = labelOffset + label.size();
constexpr size_t chunkBytes = 16 << 20;

namespace {
/// Keeps nothing but the CRC of what is written to it.
class CrcStream : public llvm::raw_ostream {
public:
  CrcStream() : raw_ostream(/*unbuffered=*/true) {}
  std::string getDigits() const {
    return llvm::utohexstr(crc, /*LowerCase=*/true, zeros.size());
  }

private:
  void write_impl(const char *data, size_t size) override {
    for (size_t at = 0; at < size; at += chunkBytes) {
      StringRef chunk = StringRef(data, size).substr(at, chunkBytes);
      crc = llvm::crc32(crc, llvm::arrayRefFromStringRef(chunk));
      releasePages({chunk.data(), chunk.size()});
    }
    written += size;
  }
  uint64_t current_pos() const override { return written; }

  uint32_t crc = 0;
  uint64_t written = 0;
};
} // namespace

LogicalResult paddle::writeWithChecksum(Operation *root, raw_ostream &stream) {
  // Encoded twice, so that the weights are never copied in memory.
  auto write = [&](raw_ostream &to, StringRef digits) {
    std::string producer = (producerName + label + digits).str();
    return writeBytecodeToFile(root, to, BytecodeWriterConfig(producer));
  };
  CrcStream sum;
  return failed(write(sum, zeros)) ? failure() : write(stream, sum.getDigits());
}

bool paddle::hasWrongChecksum(StringRef bytecode) {
  // Either word marks the file as ours, since the other may be what is damaged.
  if (!bytecode.substr(producerOffset).starts_with(producerName) &&
      !bytecode.substr(labelOffset).starts_with(label))
    return false;
  CrcStream sum;
  sum << bytecode.substr(0, digitsOffset) << zeros
      << bytecode.substr(digitsOffset + zeros.size());
  return sum.getDigits() != bytecode.substr(digitsOffset, zeros.size());
}

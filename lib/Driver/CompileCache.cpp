// An entry is one file, named after its key:
//
//   checksum | model's path | warnings | padding | serialized executable
//
// The padding aligns the packed weights, which end the executable, so kernels
// read them where the file is mapped and processes share the pages. That is
// safe without locks because a file is never written in place: it appears by a
// rename and leaves by an unlink, and neither disturbs a mapping. A damaged
// entry fails its checksum, counts as absent, and is written again.

#include "CompileCache.h"
#include "../Runtime/Library/Image.h"
#include "paddle-mlir/CodeGen/Jit.h"
#include "paddle-mlir/Format/Output.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <utime.h>

using namespace mlir;
using namespace mlir::paddle;
namespace fs = llvm::sys::fs;

constexpr uint32_t defaultMegabytes = 4096;
/// Each store looks at every entry, so their number has a bound too.
constexpr size_t maxEntries = 2000;
constexpr StringLiteral extension = ".compiled";
constexpr size_t weightAlignment = 64, chunkBytes = 1 << 20;

namespace {
struct Header {
  uint64_t checksum = 0;
  std::string source;
  std::vector<std::string> warnings;
  std::string padding = {};

  template <typename Move>
  void transfer(Move move) {
    runtime::transfer(checksum, move);
    runtime::transfer(source, move);
    runtime::transfer(warnings, move);
    runtime::transfer(padding, move);
  }

  std::string encode() {
    std::string bytes;
    transfer([&](const void *data, size_t size) {
      bytes.append(static_cast<const char *>(data), size);
    });
    return bytes;
  }
};
} // namespace

/// Of the pieces as if they were joined, and of the key, so that an entry under
/// another's name fails too.
static uint64_t computeChecksum(MLIRContext *context, StringRef key,
                                StringRef head, StringRef tail = "") {
  std::vector<uint64_t> hashes(
      llvm::divideCeil(head.size() + tail.size(), chunkBytes));
  parallelFor(context, 0, hashes.size(), [&](size_t i) {
    size_t start = i * chunkBytes;
    StringRef first = head.substr(start, chunkBytes),
              second = tail.substr(std::max(start, head.size()) - head.size(),
                                   chunkBytes - first.size());
    SmallString<0> joined;
    hashes[i] = llvm::xxh3_64bits(first.empty() ? second
                                  : second.empty()
                                      ? first
                                      : (first + second).toStringRef(joined));
  });
  hashes.push_back(llvm::xxh3_64bits(key));
  return llvm::xxh3_64bits(
      StringRef(reinterpret_cast<const char *>(hashes.data()),
                hashes.size() * sizeof(uint64_t)));
}

/// Removes the entries that were used longest ago, and with them the temporary
/// files of killed processes. Other files in the folder are not ours.
static void prune(StringRef folder, uint64_t maxBytes) {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  std::error_code code;
  for (fs::directory_iterator file(folder, code), end; file != end && !code;
       file.increment(code)) {
    StringRef name = llvm::sys::path::filename(file->path());
    if (!name.ends_with(extension) && !name.starts_with(".paddle-mlir-"))
      continue;
    if (llvm::ErrorOr<fs::basic_file_status> status = file->status())
      files.emplace_back(status->getLastModificationTime(), status->getSize(),
                         file->path());
  }
  llvm::sort(files, std::greater());
  uint64_t bytes = 0, count = 0;
  for (const auto &[time, size, path] : files) {
    bytes += size;
    if (++count > maxEntries || bytes > maxBytes)
      std::ignore = fs::remove(path);
  }
}

llvm::Expected<std::optional<CacheEntry>>
CacheEntry::find(ModuleOp module, const OpPassManager &pipeline,
                 const Target &target) {
  CacheEntry entry;
  entry.context = module.getContext();
  entry.folder = llvm::sys::Process::GetEnv("PADDLE_MLIR_CACHE").value_or("");
  entry.isChosen = !entry.folder.empty();
  if (SmallString<128> home; !entry.isChosen &&
                             llvm::sys::path::cache_directory(home) &&
                             llvm::sys::path::is_absolute(home))
    entry.folder = (home + "/paddle-mlir/compiled").str();
  uint32_t megabytes = defaultMegabytes;
  if (auto size = llvm::sys::Process::GetEnv("PADDLE_MLIR_CACHE_MB");
      size && !llvm::to_integer(*size, megabytes, 10))
    return llvm::createStringError(
        "error: PADDLE_MLIR_CACHE_MB must be a number of megabytes, not '" +
        *size + "'");
  entry.maxBytes = uint64_t{megabytes} << 20;
  if (llvm::is_contained({"", "off", "0"}, StringRef(entry.folder)) ||
      megabytes == 0)
    return std::nullopt;
  if (auto path = dyn_cast<NameLoc>(module.getLoc()))
    entry.source = path.getName().str();
  entry.key = computeCacheKey(module, pipeline, target);
  return entry.key.empty() ? std::nullopt : std::optional(std::move(entry));
}

std::shared_ptr<const runtime::Executable>
CacheEntry::load(int threads, std::vector<std::string> &warnings) const {
  std::string path = folder + "/" + key + extension.str();
  auto file = llvm::MemoryBuffer::getFile(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false,
      /*IsVolatile=*/false, llvm::Align(weightAlignment));
  StringRef rest = file ? (*file)->getBuffer() : "";
  Header header;
  if (rest.size() <= sizeof(header.checksum))
    return nullptr;
  std::memcpy(&header.checksum, rest.data(), sizeof(header.checksum));
  if (header.checksum !=
      computeChecksum(context, key, rest.drop_front(sizeof(header.checksum))))
    return nullptr;
  header.transfer([&](void *data, size_t size) {
    std::memcpy(data, rest.data(), size);
    rest = rest.drop_front(size);
  });

  auto renameSource = [&](std::vector<std::string> &texts) {
    if (header.source != source)
      for (std::string &text : texts)
        text =
            llvm::join(llvm::split(text, header.source + ": "), source + ": ");
  };
  auto executable = loadInPlace(rest, std::move(*file), threads,
                                [&](runtime::Description &description) {
                                  renameSource(description.messages);
                                  renameSource(description.steps);
                                });
  if (llvm::errorToBool(executable.takeError()))
    return nullptr;
  renameSource(header.warnings);
  llvm::append_range(warnings, header.warnings);
  // The time of modification is that of the last use.
  utime(path.c_str(), nullptr);
  return *executable;
}

void CacheEntry::store(const runtime::Executable &executable,
                       ArrayRef<std::string> warnings) const {
  std::vector<std::string_view> pieces = executable.serialize();
  StringRef code = pieces.front(), weights = pieces.back();
  Header header = {0, source, warnings.vec()};
  header.padding.resize(llvm::offsetToAlignment(
      header.encode().size() + code.size(), llvm::Align(weightAlignment)));
  std::string head = header.encode() + code.str();
  if (head.size() + weights.size() > maxBytes)
    return;
  header.checksum = computeChecksum(
      context, key, StringRef(head).drop_front(sizeof(header.checksum)),
      weights);

  // Entries are code, and hold the weights, so the folder is private.
  std::ignore =
      fs::create_directories(folder, /*IgnoreExisting=*/true, fs::owner_all);
  llvm::Error error =
      writeFile(folder + "/" + key + extension, [&](raw_ostream &stream) {
        stream << header.encode() << code << weights;
        return llvm::Error::success();
      });
  // A home that cannot be written is usual for a service, and no news.
  if (std::string reason = llvm::toString(std::move(error));
      !reason.empty() && isChosen)
    emitWarning(UnknownLoc::get(context))
        << "the compiled model is not cached: cannot write " << reason;
  prune(folder, maxBytes);
}

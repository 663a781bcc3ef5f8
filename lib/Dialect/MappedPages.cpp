#include "paddle-mlir/Dialect/MappedPages.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <map>
#include <mutex>
#include <sys/mman.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace {
struct Mapping {
  const char *start;
  /// Absolute, since the working folder may change.
  std::string path;
  fs::file_status status;

  bool hasChanged() const {
    fs::file_status now;
    return !fs::status(path, now) &&
           now.getUniqueID() == status.getUniqueID() &&
           (now.getSize() != status.getSize() ||
            now.getLastModificationTime() != status.getLastModificationTime());
  }
};

struct Mappings {
  std::mutex mutex;
  std::map<const char *, Mapping> byEnd;

  const Mapping *find(llvm::ArrayRef<char> bytes) const {
    auto found = byEnd.lower_bound(bytes.end());
    return found == byEnd.end() || bytes.begin() < found->second.start
               ? nullptr
               : &found->second;
  }
};
} // namespace

/// Shared with each file, which may outlive static objects.
static std::shared_ptr<Mappings> getMappings() {
  static auto mappings = std::make_shared<Mappings>();
  return mappings;
}

std::shared_ptr<const llvm::MemoryBuffer>
paddle::trackPages(std::unique_ptr<llvm::MemoryBuffer> file) {
  if (file->getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap)
    return file;
  std::shared_ptr<Mappings> mappings = getMappings();
  llvm::SmallString<128> path(file->getBufferIdentifier());
  fs::file_status status;
  if (fs::make_absolute(path) || fs::status(path, status))
    path.clear();
  std::scoped_lock lock(mappings->mutex);
  mappings->byEnd[file->getBufferEnd()] = {file->getBufferStart(),
                                           path.str().str(), status};
  return {file.release(), [mappings](llvm::MemoryBuffer *released) {
            std::scoped_lock lock(mappings->mutex);
            mappings->byEnd.erase(released->getBufferEnd());
            delete released;
          }};
}

void paddle::releasePages(llvm::ArrayRef<char> bytes) {
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  if (bytes.size() < page)
    return;
  std::shared_ptr<Mappings> mappings = getMappings();
  std::scoped_lock lock(mappings->mutex);
  if (!mappings->find(bytes))
    return;
  size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % page;
  madvise(const_cast<char *>(bytes.data()) - lead, lead + bytes.size(),
          MADV_DONTNEED);
}

std::string
paddle::findChangedFile(llvm::ArrayRef<llvm::ArrayRef<char>> ranges) {
  std::shared_ptr<Mappings> mappings = getMappings();
  std::scoped_lock lock(mappings->mutex);
  llvm::SmallPtrSet<const Mapping *, 4> seen;
  for (llvm::ArrayRef<char> bytes : ranges)
    if (const Mapping *mapping = mappings->find(bytes);
        mapping && seen.insert(mapping).second && mapping->hasChanged())
      return mapping->path;
  return "";
}

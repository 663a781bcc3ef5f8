#include "paddle-mlir/Dialect/MappedPages.h"

#include "llvm/Support/Process.h"

#include <map>
#include <mutex>
#include <sys/mman.h>

using namespace mlir;

namespace {
struct Mappings {
  std::mutex mutex;
  /// From the end of each to its start.
  std::map<const char *, const char *> starts;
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
  std::scoped_lock lock(mappings->mutex);
  mappings->starts[file->getBufferEnd()] = file->getBufferStart();
  return {file.release(), [mappings](llvm::MemoryBuffer *released) {
            std::scoped_lock lock(mappings->mutex);
            mappings->starts.erase(released->getBufferEnd());
            delete released;
          }};
}

void paddle::releasePages(llvm::ArrayRef<char> bytes) {
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  if (bytes.size() < page)
    return;
  std::shared_ptr<Mappings> mappings = getMappings();
  std::scoped_lock lock(mappings->mutex);
  auto found = mappings->starts.lower_bound(bytes.end());
  if (found == mappings->starts.end() || bytes.begin() < found->second)
    return;
  size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % page;
  madvise(const_cast<char *>(bytes.data()) - lead, lead + bytes.size(),
          MADV_DONTNEED);
}

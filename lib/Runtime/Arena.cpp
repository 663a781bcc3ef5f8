#include "Arena.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <algorithm>
#include <sys/mman.h>

using namespace mlir::paddle;
using namespace mlir::paddle::runtime;

constexpr size_t cacheLine = 64;
constexpr size_t hugePage = size_t{2} << 20;

static size_t roundUp(size_t bytes, size_t unit) {
  return (std::max<size_t>(bytes, 1) + unit - 1) / unit * unit;
}

std::shared_ptr<void> runtime::allocateAligned(size_t bytes) {
  size_t alignment = bytes >= 2 * hugePage ? hugePage : cacheLine;
  void *address = std::aligned_alloc(alignment, roundUp(bytes, alignment));
  if (!address)
    return nullptr;
  if (alignment == hugePage)
    madvise(address, roundUp(bytes, alignment), MADV_HUGEPAGE);
  return {address, std::free};
}

void *Arena::allocate(size_t bytes) {
  bytes = roundUp(bytes, cacheLine);
  size_t begin = 0;
  auto next = blocks.begin();
  for (; next != blocks.end() && next->begin - begin < bytes; ++next)
    begin = next->end;

  Block block{begin, begin + bytes, nullptr, nullptr};
  if (block.end <= capacity) {
    block.address = static_cast<char *>(memory.get()) + begin;
  } else {
    block.overflow = allocateAligned(bytes);
    block.address = block.overflow.get();
    if (!block.address)
      return nullptr;
  }
  peak = std::max(peak, block.end);
  return blocks.insert(next, std::move(block))->address;
}

void Arena::release(void *address) {
  std::erase_if(blocks,
                [&](const Block &block) { return block.address == address; });
}

void Arena::reset() {
  blocks.clear();
  if (peak <= capacity)
    return;
  memory.reset();
  memory = allocateAligned(peak);
  peak = capacity = memory ? peak : 0;
}

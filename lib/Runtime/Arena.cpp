#include "Arena.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <algorithm>
#include <cstring>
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
  size_t used = bytes;
  bytes = roundUp(bytes, cacheLine);
  size_t begin = 0;
  auto next = blocks.begin();
  for (; next != blocks.end() && next->begin - begin < bytes; ++next)
    begin = next->end;

  Block block{begin, begin + bytes, nullptr, nullptr, used};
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

std::vector<Arena::Block>::iterator Arena::find(void *address) {
  return std::ranges::find(blocks, address, &Block::address);
}

void *Arena::extend(void *address, size_t used, size_t bytes) {
  if (auto block = find(address); block != blocks.end() &&
                                  block->used == used &&
                                  bytes <= block->end - block->begin) {
    block->used = bytes;
    ++block->references;
    return address;
  }
  void *larger = allocate(bytes + used);
  if (larger) {
    std::memcpy(larger, address, used);
    find(larger)->used = bytes;
  }
  return larger;
}

void Arena::retain(void *address) {
  if (auto block = find(address); block != blocks.end())
    ++block->references;
}

void Arena::release(void *address) {
  if (auto block = find(address);
      block != blocks.end() && --block->references == 0)
    blocks.erase(block);
}

void Arena::reset() {
  blocks.clear();
  if (peak <= capacity)
    return;
  memory.reset();
  memory = allocateAligned(peak);
  peak = capacity = memory ? peak : 0;
}

#include "Arena.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir::paddle;
using namespace mlir::paddle::runtime;

constexpr size_t cacheLine = 64;
constexpr size_t hugePage = size_t{2} << 20;

static size_t roundUp(size_t bytes, size_t unit) {
  return (std::max<size_t>(bytes, 1) + unit - 1) / unit * unit;
}

static const char *const guardSide = std::getenv("PADDLE_MLIR_GUARD");

bool runtime::isGuarded() { return guardSide != nullptr; }

static std::shared_ptr<void> allocateGuarded(size_t bytes) {
  auto page = static_cast<size_t>(getpagesize());
  size_t usable = roundUp(bytes, page), whole = usable + 2 * page;
  void *mapped =
      mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  char *start = static_cast<char *>(mapped) + page;
  mprotect(start, usable, PROT_READ | PROT_WRITE);
  // As floats these are NaN, which shows what is read before it is written.
  std::memset(start, 0xFF, usable);
  return {std::strcmp(guardSide, "before") == 0 ? start
                                                : start + usable - bytes,
          [=](void *) { munmap(mapped, whole); }};
}

std::shared_ptr<void> runtime::allocateAligned(size_t bytes) {
  if (guardSide)
    return allocateGuarded(bytes);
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
  if (block.end <= capacity && !guardSide) {
    block.address = static_cast<char *>(memory.get()) + begin;
  } else {
    block.overflow = allocateAligned(used);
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
                                  block->used == used && !guardSide &&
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

#include "Runtime/Arena.h"

#include <gtest/gtest.h>

using mlir::paddle::runtime::Arena;

/// Returns the first buffer, and one that is made after that has died.
static std::pair<void *, void *> run(Arena &arena) {
  arena.reset();
  void *first = arena.allocate(1000);
  EXPECT_NE(arena.allocate(10), first);
  arena.release(first);
  return {first, arena.allocate(500)};
}

TEST(Arena, ReusesTheMemoryOfDeadBuffers) {
  Arena arena;
  run(arena);
  auto [first, later] = run(arena);
  EXPECT_EQ(first, later);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 64, 0U);
  EXPECT_EQ(arena.getCapacity(), 1024U + 64);
}

TEST(Arena, AFailedAllocationLeavesItUsable) {
  Arena arena;
  EXPECT_EQ(arena.allocate(size_t{1} << 60), nullptr);
  EXPECT_NE(run(arena).first, nullptr);
}

TEST(Arena, ExtendsInPlaceOnlyFromTheEnd) {
  Arena arena;
  auto *list = static_cast<char *>(arena.allocate(4));
  list[0] = 'a';
  EXPECT_EQ(arena.extend(list, 4, 8), list);
  // The bytes from 4 to 8 now belong to the first extension.
  auto *other = static_cast<char *>(arena.extend(list, 4, 8));
  EXPECT_NE(other, list);
  EXPECT_EQ(other[0], 'a');
}

TEST(Arena, KeepsABufferUntilItsLastReference) {
  Arena arena;
  arena.allocate(1024);
  arena.reset();
  void *first = arena.allocate(64);
  arena.retain(first);
  arena.release(first);
  EXPECT_NE(arena.allocate(64), first);
  arena.release(first);
  EXPECT_EQ(arena.allocate(64), first);
}

// The decisions that make one graph of a pattern.
//
// Each has a key, which says where in the pattern it is made and what it is
// about, and 0 is always the plainest answer. So changing one decision leaves
// the rest of the graph alone, and lowering them all shrinks it.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_CHOICES_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_CHOICES_H

#include "Values.h"

namespace mlir::paddle {

struct Choices {
  enum Role : uint8_t {
    Plain,
    /// It decides much of the graph, and so deserves more tries.
    Major,
    /// It changes the sizes of tensors, but not what the ops do.
    Size,
    /// It hides sizes from the engine.
    Dynamic
  };
  struct Choice {
    uint64_t key;
    unsigned value, count;
    Role role = Plain;
  };

  /// Replays `earlier`. Any other decision is 0, or with the chance `boldness`
  /// random.
  Choices(ArrayRef<Choice> earlier, double boldness, Random &random)
      : boldness(boldness), random(random) {
    for (const Choice &choice : earlier)
      given[choice.key] = choice.value;
  }

  unsigned pick(uint64_t key, unsigned count, Role role) {
    if (count <= 1)
      return 0;
    auto [entry, isNew] = given.try_emplace(key, 0);
    if (isNew && random.uniform() < boldness)
      entry->second = random.below(count);
    unsigned value = entry->second % count;
    if (asked.insert(key).second)
      made.push_back({key, value, count, role});
    return value;
  }

  /// In the order in which they were asked for.
  std::vector<Choice> made;

private:
  llvm::SmallDenseMap<uint64_t, unsigned, 128> given;
  llvm::SmallDenseSet<uint64_t, 128> asked;
  double boldness;
  Random &random;
};

using Recipe = std::vector<Choices::Choice>;

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_CHOICES_H

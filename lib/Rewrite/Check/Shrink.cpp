#include "Shrink.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr unsigned maxShrinkingAttempts = 400;

/// Counts elements and ops, and prefers static shapes and f32.
static int64_t measure(const Attempt &found) {
  int64_t size = 0;
  auto add = [&](Value value) {
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      size += 2 + type.getRank() + (type.getElementType().isF32() ? 0 : 2) +
              (type.hasStaticShape() ? type.getNumElements() : 1000);
  };
  func::FuncOp function = *getModelFunction(*found.sample->before);
  llvm::for_each(function.getArguments(), add);
  function.walk([&](Operation *op) { llvm::for_each(op->getResults(), add); });
  return size;
}

/// The ops of a side, one to a line.
static std::string describeSide(ModuleOp side) {
  std::string text, lines;
  llvm::raw_string_ostream stream(text);
  side.print(stream, OpPrintingFlags().elideLargeElementsAttrs(16));
  for (StringRef line : llvm::split(text, '\n'))
    if (line = line.trim(); line.starts_with("%") || line.starts_with("return"))
      lines += "\n  " + line.str();
  return lines;
}

std::string paddle::shrink(Attempt &found, Attempter &attempter,
                           FindDifference test) {
  unsigned budget = maxShrinkingAttempts;
  for (bool hasShrunk = true; std::exchange(hasShrunk, false);) {
    for (size_t i = 0; i < found.recipe.size(); ++i) {
      for (unsigned value = 0; i < found.recipe.size() && budget > 0 &&
                               value < std::min(found.recipe[i].count, 4U);
           ++value) {
        Recipe recipe = found.recipe;
        unsigned old = std::exchange(recipe[i].value, value);
        if (old == value)
          continue;
        Attempt other = attempter.attempt(recipe, 0);
        if (!other.sample || measure(other) + (value > old) > measure(found))
          continue;
        --budget;
        if (test(other, /*simplifies=*/false)) {
          found = std::move(other);
          hasShrunk = true;
        }
      }
    }
  }
  std::optional<Counterexample> example = test(found, /*simplifies=*/true);
  if (!example)
    return "";
  std::string text = example->difference;
  for (auto [position, input] : llvm::enumerate(example->inputs))
    text += llvm::formatv("\n%arg{0} = {1} : {2}", position,
                          describeElements(input), input.getType());
  auto describeResult = [&](size_t side) {
    return example->results.empty()
               ? ""
               : " gives " + describeElements(example->results[side]);
  };
  return text + "\nthe source" + describeResult(0) + ":" +
         describeSide(*found.sample->before) + "\nthe replacement" +
         describeResult(1) + ":" + describeSide(*found.sample->after);
}

// Tests one rewrite of a model, for `--verify-rewrites`.
//
// There is time for only a few runs on a model's large tensors. So all kinds of
// values are also tried on cropped inputs: a clip of 1x64x224x224 is tested as
// one of 1x3x4x4, too.

#include "Refinement.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Rewrite/Check.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr double maxWork = 4e6;
/// Inputs of up to this many elements get all kinds of values as they are.
constexpr int64_t maxUncroppedElements = 1024;
constexpr int64_t maxCroppedSize = 4;

static std::string describeExample(const Counterexample &example) {
  if (example.inputs.empty())
    return "with no inputs, " + example.difference;
  auto shapes = llvm::map_range(example.inputs, [](const HostTensor &input) {
    return describeShape(input.getType());
  });
  return "with inputs of shape " + llvm::join(shapes, ", ") + ", " +
         example.difference + ", for " +
         llvm::join(llvm::map_range(example.inputs, describeElements), " and ");
}

static bool takes(const RewriteSample &sample, const InputShapes &shapes,
                  Converters &converters) {
  Program before(*sample.before, shapes, converters);
  if (!before.error.empty())
    return false;
  Program after(*sample.after, shapes, converters);
  return after.error.empty() && llvm::equal(before.getResults().getTypes(),
                                            after.getResults().getTypes());
}

/// Shortens each axis that both sides allow to be shorter.
static InputShapes crop(const RewriteSample &sample, Converters &converters) {
  InputShapes shapes = sample.shapes.front();
  // Equal sizes are likely to have to stay equal, so they change together: on
  // any axis, or else on one that is counted from the end.
  constexpr size_t anyAxis = 0;
  llvm::SetVector<std::pair<int64_t, size_t>> groups;
  for (const std::vector<int64_t> &shape : shapes) {
    for (auto [axis, size] : llvm::enumerate(shape)) {
      if (size <= maxCroppedSize)
        continue;
      groups.insert({size, anyAxis});
      groups.insert({size, shape.size() - axis});
    }
  }
  int64_t next = maxCroppedSize;
  for (auto [old, place] : groups) {
    InputShapes smaller = shapes;
    for (std::vector<int64_t> &shape : smaller)
      for (auto [axis, size] : llvm::enumerate(shape))
        if (size == old && (place == anyAxis || place == shape.size() - axis))
          size = next;
    if (smaller != shapes && takes(sample, smaller, converters)) {
      shapes = smaller;
      next = next == 2 ? maxCroppedSize : next - 1;
    }
  }
  return shapes;
}

static TestResult testCropped(const RewriteSample &sample,
                              Converters &converters) {
  int64_t elements = 0;
  for (const std::vector<int64_t> &shape : sample.shapes.front())
    elements += llvm::product_of(shape);
  if (elements <= maxUncroppedElements)
    return {};
  InputShapes shapes = crop(sample, converters);
  TestOptions options = {
      .draws = 1, .shapeSets = 1, .work = maxWork, .shapes = &shapes};
  // A replacement may hold a size of the model as a number, as sum(x) / 768
  // does. It then differs on ordinary values too, and cropping shows nothing.
  if (shapes == sample.shapes.front() ||
      testRefinement(sample, converters, options).finite)
    return {};
  options.draws = 8 * styleCount;
  options.simplifies = true;
  return testRefinement(sample, converters, options);
}

Verdict paddle::interpretRewrite(const RewriteSample &sample) {
  Converters converters;
  TestResult cropped = testCropped(sample, converters);
  if (cropped.finite)
    return {Verdict::Different, describeExample(*cropped.finite)};
  TestResult whole = testRefinement(sample, converters,
                                    {.draws = 8 * styleCount,
                                     .shapeSets = 8,
                                     .work = maxWork,
                                     .simplifies = true});
  if (whole.finite)
    return {Verdict::Different, describeExample(*whole.finite)};
  const auto &example = whole.nonFinite ? whole.nonFinite : cropped.nonFinite;
  return {whole.hasCompared ? Verdict::Same : Verdict::Unchecked,
          example ? describeExample(*example) : ""};
}

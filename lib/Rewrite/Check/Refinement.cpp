// Both sides run in their own types. Where they differ, the source runs again
// in f64, and the replacement must be as near to that truth as the source's own
// rounding allows.

#include "Refinement.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::paddle;

/// A term matches a literal that is off by 1e-5.
constexpr double relativeTolerance = 3e-5;
/// Slack is a first-order estimate, so it gets a margin.
constexpr double slackFactor = 4;
/// A replacement that is right in f64 may round this much worse.
constexpr double roundingFactor = 16;
/// The work to spend on simplifying a counterexample.
constexpr double maxSimplifyingWork = 3e6;

namespace {
struct Pair {
  /// Nothing if the replacement refines the source on these inputs.
  std::optional<Counterexample> compare(const Tensors &inputs);
  void simplify(Counterexample &example);

  Program &before, &after;
  double allowed;
  bool hasCompared = false;
  double spent = 0;
};
} // namespace

static bool areFinite(const Tensors &tensors) {
  return llvm::all_of(tensors, [](const HostTensor &tensor) {
    return llvm::all_of(llvm::seq(tensor.size()), [&](int64_t i) {
      return std::isfinite(tensor[i].real);
    });
  });
}

static bool areAlike(const HostTensor &was, const HostTensor &now, int64_t i,
                     double allowed) {
  double a = was.getReal(i), b = now.getReal(i);
  if (!holdsFloats(was))
    return was[i].integer == now[i].integer ||
           (allowed > 0 && std::abs(a - b) <= allowed);
  if (!std::isfinite(a))
    return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= relativeTolerance * std::abs(a) + allowed;
}

/// `exact` is the replacement's own truth.
static bool refines(const Truth &truth, const HostTensor &now,
                    const Truth &exact, int64_t i, double allowed,
                    bool isOnFinite) {
  double wanted = truth.value.getReal(i), got = now.getReal(i),
         slack = truth.slack[i];
  if (std::isinf(slack))
    return true;
  if (!holdsFloats(now))
    return truth.value[i].integer == now[i].integer ||
           (slack + allowed > 0 && std::abs(got - wanted) <= slack + allowed);
  // Whether a division by zero ends in an infinity, of which sign, or in a NaN
  // depends on the order of the arithmetic.
  if (!std::isfinite(wanted))
    return !std::isfinite(got) && isOnFinite;
  // Below the smallest normal number, a result may be flushed to zero.
  double limit = slackFactor * slack + relativeTolerance * std::abs(wanted) +
                 (now.getType().getElementType().isF16() ? 0x1p-14 : 0x1p-126);
  if (std::abs(exact.value.getReal(i) - wanted) <= limit) {
    limit *= roundingFactor;
    // At the very end of the range, one rounding step up is an infinity.
    double farthest = Number::get(wanted + std::copysign(limit, wanted),
                                  now.getType().getElementType())
                          .real;
    if (std::isinf(got) && got == farthest && limit < std::abs(wanted))
      return true;
  }
  return std::abs(got - wanted) <= limit + allowed;
}

/// Whether some element of the source's results is mere chance.
static bool isMeaningless(const std::optional<std::vector<Truth>> &results) {
  return !results || llvm::any_of(*results, [](const Truth &result) {
    return llvm::is_contained(result.slack, HUGE_VAL);
  });
}

std::optional<Counterexample> Pair::compare(const Tensors &inputs) {
  spent += before.work + after.work;
  std::optional<Tensors> was = before.run(inputs);
  if (!was)
    return std::nullopt;
  std::optional<Tensors> now =
      after.error.empty() ? after.run(inputs) : std::nullopt;
  if (!now && after.error.empty() && isMeaningless(before.runExactly(inputs)))
    return std::nullopt;
  if (!now)
    return Counterexample{inputs,
                          {},
                          "the replacement fails" +
                              (after.error.empty() ? "" : ": " + after.error)};
  std::optional<std::vector<Truth>> truth, exact;
  bool isOnFinite = areFinite(inputs);
  for (auto [position, a, b] : llvm::enumerate(*was, *now)) {
    if (a.getType() != b.getType())
      return Counterexample{
          inputs,
          {a, b},
          llvm::formatv("the result was a {0} and is now a {1}", a.getType(),
                        b.getType())};
    for (int64_t i = 0; i < a.size(); ++i) {
      hasCompared |= std::isfinite(a.getReal(i));
      if (areAlike(a, b, i, allowed))
        continue;
      if (!truth) {
        spent += 5 * (before.work + after.work);
        truth = before.runExactly(inputs);
        exact = after.runExactly(inputs);
      }
      if (!truth || !exact)
        return std::nullopt;
      if (!refines((*truth)[position], b, (*exact)[position], i, allowed,
                   isOnFinite))
        return Counterexample{
            inputs,
            {a, b},
            llvm::formatv(
                "element {0}{1} was {2} and is now {3}", i,
                was->size() > 1 ? " of result " + std::to_string(position) : "",
                describeElement(a, i), describeElement(b, i))};
    }
  }
  return std::nullopt;
}

/// Tries plainer values for whole inputs, and then for each element.
void Pair::simplify(Counterexample &example) {
  spent = 0;
  auto trySetting = [&](size_t input, int64_t begin, int64_t end, double to) {
    const HostTensor &old = example.inputs[input];
    HostTensor changed(old.getType());
    Number value = Number::get(to, old.getType().getElementType());
    for (int64_t i = 0; i < old.size(); ++i)
      changed.set(i, i >= begin && i < end ? value : old[i]);
    Tensors inputs = example.inputs;
    inputs[input] = changed;
    std::optional<Counterexample> other = compare(inputs);
    if (other)
      example = *other;
    return other.has_value();
  };
  for (size_t input = 0; input < example.inputs.size(); ++input) {
    int64_t size = example.inputs[input].size();
    if (trySetting(input, 0, size, 0) || trySetting(input, 0, size, 1))
      continue;
    for (int64_t i = 0; i < size && spent < maxSimplifyingWork; ++i) {
      double old = example.inputs[input].getReal(i),
             unit = std::pow(10, std::floor(std::log10(std::abs(old))));
      for (double to : {0.0, 1.0, -1.0, 2.0, std::copysign(100.0, old),
                        std::round(old / unit) * unit})
        if (to == old || std::isnan(to) || trySetting(input, i, i + 1, to))
          break;
    }
  }
}

/// Runs one pair of programs on one input after another.
static void testValues(Pair &pair, const TestOptions &options, double work,
                       Random &random, TestResult &result) {
  std::vector<double> landmarks;
  collectLandmarks(pair.before, landmarks);
  if (pair.after.error.empty())
    collectLandmarks(pair.after, landmarks);
  TypeRange types = ValueRange(pair.before.function.getArguments()).getTypes();
  for (unsigned draw = 0; draw < (types.empty() ? 1 : options.draws) &&
                          (draw < 3 || pair.spent < work) && !result.finite;
       ++draw) {
    auto style = static_cast<Style>(draw % styleCount);
    if ((style == Style::NonFinite && result.nonFinite) ||
        (options.skipsStyles && draw >= 3 && draw % 3 != options.seed % 3))
      continue;
    std::optional<Counterexample> example =
        pair.compare(drawInputs(types, style, landmarks, random));
    if (!example)
      continue;
    if (options.simplifies)
      pair.simplify(*example);
    (areFinite(example->inputs) ? result.finite : result.nonFinite) = example;
  }
}

TestResult paddle::testRefinement(const RewriteSample &sample,
                                  Converters &converters,
                                  const TestOptions &options) {
  TestResult result;
  result.obstacle = "no input that was tried gave a finite result";
  Random random(options.seed);
  unsigned sets = 0;
  double spent = 0;
  for (const InputShapes &shapes :
       options.shapes ? ArrayRef(options.shapes, 1) : ArrayRef(sample.shapes)) {
    Program before(*sample.before, shapes, converters);
    if (!before.error.empty() || before.work > options.work) {
      result.obstacle =
          before.error.empty() ? "the tensors are too large" : before.error;
      continue;
    }
    Program after(*sample.after, shapes, converters);
    if (after.isUnsupported) {
      result.obstacle = after.error;
      continue;
    }
    Pair pair = {before, after, sample.tolerance};
    testValues(pair, options, options.work / options.shapeSets, random, result);
    result.hasCompared |= pair.hasCompared;
    if (result.finite)
      break;
    if (pair.hasCompared && options.inspect)
      options.inspect(before, after);
    sets += pair.hasCompared;
    spent += pair.spent;
    if (sets == options.shapeSets || (sets > 0 && spent > options.work))
      break;
  }
  return result;
}

#include "paddle-mlir/Driver/Verify.h"
#include "paddle-mlir/CodeGen/Jit.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Dtype.h"
#include "paddle-mlir/Rewrite/Check.h"

#include "llvm/ADT/StringExtras.h"

#include <map>
#include <random>

using namespace mlir;
using namespace mlir::paddle;

/// Shape sets that give a result, after which no more are tried.
constexpr int wantedShapeSets = 3;
/// Small tensors are drawn again until this many outputs have been compared.
constexpr int64_t wantedElements = 512;
constexpr unsigned maxDraws = 96;

HostTensor paddle::toHostTensor(const runtime::Output &output,
                                Type elementType) {
  auto type = RankedTensorType::get(output.shape, elementType);
  size_t bytes = type.getNumElements() * getByteWidth(elementType);
  return {type, ArrayRef(static_cast<const char *>(output.data.get()), bytes),
          output.data};
}

double paddle::getOrdinaryScale(const HostTensor &tensor) {
  struct Bin {
    double largest = 0;
    int64_t count = 0;
  };
  // One for each power of two, and one for all below 1.
  std::map<int, Bin> bins;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double size = std::abs(tensor.getReal(i));
    if (!std::isfinite(size) || size == 0)
      continue;
    Bin &bin = bins[std::max(std::ilogb(size), -1)];
    bin = {std::max(bin.largest, size), bin.count + 1};
  }
  Bin below;
  for (const Bin &bin : llvm::make_second_range(bins)) {
    // A lone element may be far below the rest by chance.
    double gap = below.count > 1 ? 1e2 : 1e4;
    if (below.count > 0 && bin.largest > gap * std::max(below.largest, 1.0))
      break;
    below = {bin.largest, below.count + bin.count};
  }
  return below.largest;
}

static std::shared_ptr<const runtime::Executable>
compilePlainly(ModuleOp module, std::string &error) {
  ScopedDiagnosticHandler capture(
      module.getContext(),
      [&](Diagnostic &diagnostic) { error = diagnostic.str(); });
  OwningOpRef<ModuleOp> copy = module.clone();
  PassManager pm(module.getContext());
  buildOptimizePipeline(pm, /*fuse=*/false);
  buildLowerToLLVMPipeline(pm, /*tuned=*/false);
  return failed(pm.run(*copy))
             ? nullptr
             : loadIntoProcess(*copy, llvm::cantFail(Target::get("")), 1);
}

/// Draws cycle through ordinary values, wide ones that reach the ends of clips,
/// and positive ones that suit logarithms and indices.
static HostTensor drawTensor(RankedTensorType type, unsigned draw,
                             std::mt19937 &random) {
  HostTensor tensor(type);
  std::normal_distribution<double> normal(0, draw % 3 == 1 ? 4 : 1);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double value = normal(random);
    int64_t whole = std::llround(value + std::copysign(0.5, value));
    bool isBinary = draw % 3 == 2 || type.getElementType().isInteger(1);
    tensor.set(i, {.real = draw % 3 == 2 ? std::abs(value) + 0.1 : value,
                   .integer = isBinary ? value > 0 : whole});
  }
  return tensor;
}

/// Returns the first difference, or "". Counts the finite elements in
/// `compared`.
static std::string compare(const HostTensor &before, const HostTensor &after,
                           double allowed, int64_t &compared) {
  if (before.getType() != after.getType())
    return "the shape was " + describeShape(before.getType()) + " and is now " +
           describeShape(after.getType());
  Type type = before.getType().getElementType();
  // Relative to the element plus an ordinary one, since sums cancel.
  double tolerance = getTolerance(type), typical = getOrdinaryScale(before) / 4;
  for (int64_t i = 0; i < before.size(); ++i) {
    double was = before.getReal(i), now = after.getReal(i);
    compared += std::isfinite(was);
    bool agrees =
        std::isfinite(was)
            ? std::abs(now - was) <= tolerance * (std::abs(was) + typical)
            : now == was || (std::isnan(now) && std::isnan(was));
    if ((!agrees || before[i].integer != after[i].integer) &&
        !(allowed > 0 && std::abs(now - was) <= allowed))
      return llvm::formatv("element {0} was {1} and is now {2}", i,
                           llvm::format("%.7g", was),
                           llvm::format("%.7g", now));
  }
  return "";
}

namespace {
struct Comparison {
  func::FuncOp function;
  const runtime::Executable &before, &after;
  double allowed;
  /// Why the original last refused an input.
  std::string refusal = {};

  std::string runOnce(ArrayRef<std::vector<int64_t>> shapes, unsigned draw,
                      int64_t &compared);
};
} // namespace

std::string Comparison::runOnce(ArrayRef<std::vector<int64_t>> shapes,
                                unsigned draw, int64_t &compared) {
  std::mt19937 random(draw);
  std::vector<HostTensor> tensors;
  std::vector<runtime::Input> inputs;
  for (auto [type, shape] :
       llvm::zip_equal(function.getArgumentTypes(), shapes)) {
    Type element = getElementTypeOrSelf(type);
    const HostTensor &tensor = tensors.emplace_back(
        drawTensor(RankedTensorType::get(shape, element), draw, random));
    inputs.push_back({tensor.getBytes().data(), getDtypeName(element), shape});
  }
  std::vector<runtime::Output> was, now;
  if (std::string error = before.run(inputs, was); !error.empty()) {
    refusal = error;
    return "";
  }
  if (std::string error = after.run(inputs, now); !error.empty())
    return "the replacement fails: " + error;
  for (auto [type, a, b] :
       llvm::zip_equal(function.getResultTypes(), was, now)) {
    Type element = getElementTypeOrSelf(type);
    if (std::string difference =
            compare(toHostTensor(a, element), toHostTensor(b, element), allowed,
                    compared);
        !difference.empty())
      return difference;
  }
  return "";
}

Verdict paddle::verifyRewrite(const RewriteSample &sample) {
  Verdict interpreted = interpretRewrite(sample);
  if (interpreted.kind != Verdict::Unchecked)
    return interpreted;
  // What is too large for the interpreter, or holds a loop, is compiled.
  std::string error;
  auto before = compilePlainly(*sample.before, error),
       after = before ? compilePlainly(*sample.after, error) : nullptr;
  if (!after)
    return {Verdict::Unchecked, error};

  Comparison comparison{*getModelFunction(*sample.before), *before, *after,
                        sample.tolerance};
  int shapeSets = 0;
  for (const auto &shapes : sample.shapes) {
    int64_t compared = 0;
    for (unsigned draw = 0;
         draw < 3 ||
         (compared > 0 && compared < wantedElements && draw < maxDraws);
         ++draw) {
      std::string difference = comparison.runOnce(shapes, draw, compared);
      auto described = llvm::map_range(
          shapes, [](ArrayRef<int64_t> shape) { return describeShape(shape); });
      if (!difference.empty())
        return {Verdict::Different, "with inputs of shape " +
                                        llvm::join(described, ", ") + ", " +
                                        difference};
    }
    shapeSets += compared > 0;
    if (shapeSets == wantedShapeSets)
      break;
  }
  if (shapeSets > 0)
    return {Verdict::Same, interpreted.detail};
  return {Verdict::Unchecked,
          comparison.refusal.empty()
              ? "no input that was tried gave a finite result"
              : comparison.refusal};
}

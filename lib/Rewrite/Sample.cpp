// Cuts a rewrite out of its graph, at the values that the pattern left open.

#include "Sample.h"
#include "Matcher.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Rewrite/Check.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::paddle;

/// Beyond this, a computation of sizes is not followed.
constexpr unsigned maxDepth = 64;
constexpr int64_t maxInputElements = int64_t{1} << 24;

/// How many ops above a variable a replacement is taken to look.
constexpr unsigned maxReach = 4;

static bool dependsOn(Value value, Value source, unsigned depth) {
  Operation *op = value.getDefiningOp();
  return op && depth > 0 && !isa<ShapeOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return operand == source || dependsOn(operand, source, depth - 1);
         });
}

/// Whether `value` is a view of dequantized constants, which stay unfolded.
static bool isPackedWeight(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<ReshapeOp, TransposeOp>(op))
    return isPackedWeight(op->getOperand(0));
  return isa_and_present<DequantizeOp>(op) &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return HostTensor::get(operand).has_value();
         });
}

namespace {
class Cutter {
public:
  Cutter(const LoadedPattern &pattern, const Bindings &bindings) {
    for (const auto &[variable, binding] : bindings)
      if (isa<pdl::OperandOp, pdl::OperandsOp>(variable.getDefiningOp()))
        appendValues(binding, open);
    // A term may take a value whole in one place and apart in another, as
    // x * y * z does with t * t for t = a * b. Then t is not free of a and b.
    if (!pattern.terms.empty())
      open = llvm::filter_to_vector(
          open, [&](Value value) { return !isDerived(value, maxReach); });
  }

  /// Moves the cut up to `value`, which the replacement reads though the
  /// pattern does not name it, past the open values that are computed from it.
  void reachUpTo(Value value) {
    if (llvm::is_contained(open, value))
      return;
    size_t count = open.size();
    llvm::erase_if(
        open, [&](Value other) { return dependsOn(other, value, maxReach); });
    if (open.size() < count)
      open.push_back(value);
  }

  /// The ops that compute `results` from the inputs, in order.
  llvm::SetVector<Operation *> collect(ValueRange results) {
    llvm::SetVector<Operation *> ops;
    for (Value result : results)
      visit(result, 0, false, ops);
    return ops;
  }
  OwningOpRef<ModuleOp> build(ArrayRef<Operation *> ops, ValueRange results,
                              Operation *root) const;

  llvm::SetVector<Value> inputs;

private:
  void visit(Value value, unsigned depth, bool isMeasured,
             llvm::SetVector<Operation *> &ops);

  /// Whether `value` is arithmetic on constants and other open values alone.
  bool isDerived(Value value, unsigned depth) const {
    Operation *op = value ? value.getDefiningOp() : nullptr;
    return op && depth > 0 && isArithmetic(op) &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return HostTensor::get(operand) ||
                    llvm::is_contained(open, operand) ||
                    isDerived(operand, depth - 1);
           });
  }

  SmallVector<Value> open;
  /// For a computation that is written twice, the one that is an input.
  DenseMap<Value, Value> twins;
};
} // namespace

void Cutter::visit(Value value, unsigned depth, bool isMeasured,
                   llvm::SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if ((op && ops.contains(op)) || inputs.contains(value))
    return;
  // Some ops are copied into the sample even where the pattern left the value
  // open. Weights and computed sizes are, since random sizes would fit no
  // tensor. So is a transpose, since a builder may use its operand directly.
  bool isKept =
      op && (op->hasTrait<OpTrait::ConstantLike>() || isPackedWeight(value) ||
             isa<TransposeOp>(op) || isa<NoneType>(value.getType()) ||
             (ShapeAnalysis::hasElements(value) &&
              !getElementTypeOrSelf(value).isInteger(1)));
  auto *twin = llvm::find_if(
      open, [&](Value other) { return isSameValue(value, other); });
  if (!op || depth > maxDepth ||
      (op->getNumRegions() > 0 && !isa<FusedOp>(op)) ||
      (!isKept && (isMeasured || twin != open.end()))) {
    inputs.insert(twins[value] = twin == open.end() ? value : *twin);
    return;
  }
  for (Value operand : op->getOperands())
    visit(operand, depth + 1, isMeasured || (isKept && twin != open.end()),
          ops);
  ops.insert(op);
}

OwningOpRef<ModuleOp> Cutter::build(ArrayRef<Operation *> ops,
                                    ValueRange results, Operation *root) const {
  Location loc = root->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  module.get()->setDiscardableAttrs(
      root->getParentOfType<ModuleOp>()->getDiscardableAttrDictionary());
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(
      builder, loc, "main",
      builder.getFunctionType(ValueRange(inputs.getArrayRef()).getTypes(),
                              results.getTypes()));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [position, input] : llvm::enumerate(inputs))
    if (auto argument = dyn_cast<BlockArgument>(input))
      if (auto owner =
              dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()))
        if (Attribute names =
                owner.getArgAttr(argument.getArgNumber(), dimNamesAttrName))
          function.setArgAttr(position, dimNamesAttrName, names);
  IRMapping mapping;
  mapping.map(inputs, function.getArguments());
  for (auto [value, input] : twins)
    mapping.map(value, mapping.lookup(input));
  for (Operation *op : ops)
    builder.clone(*op, mapping);
  func::ReturnOp::create(builder, loc,
                         llvm::map_to_vector(results, [&](Value result) {
                           return mapping.lookup(result);
                         }));
  return module;
}

/// Sizes follow from those of the model's inputs, so they fit together.
static SmallVector<SmallVector<std::vector<int64_t>>>
chooseShapes(ArrayRef<Value> inputs, ShapeAnalysis &shapes) {
  // Unknowns may have to be equal, or to be multiples of a network's stride.
  // Any one of them may be 1, and then broadcast.
  struct Series {
    /// The first size, and what the next unknown adds to it.
    int64_t first, step;
    /// Which unknown is 1 instead.
    size_t one = SIZE_MAX;
  };
  constexpr std::array<Series, 13> series = {{{2, 1},
                                              {5, 0},
                                              {1, 0},
                                              {3, 0, 1},
                                              {3, 0, 2},
                                              {3, 0, 0},
                                              {3, 0, 3},
                                              {4, 0},
                                              {7, 2},
                                              {2, 0},
                                              {32, 32},
                                              {64, 0},
                                              {96, 0}}};
  SmallVector<SmallVector<std::vector<int64_t>>> sets;
  for (auto [first, step, one] : series) {
    DenseMap<const DimAtom *, int64_t> sizes;
    auto symbol = [&](const DimAtom &atom) {
      int64_t size =
          sizes.size() == one
              ? 1
              : first + step * static_cast<int64_t>(sizes.size() % 4);
      return sizes.try_emplace(&atom, atom.index == 0 && first >= 32 ? 2 : size)
          .first->second;
    };
    SmallVector<std::vector<int64_t>> set;
    bool fits = true;
    for (Value input : inputs) {
      std::vector<int64_t> &shape = set.emplace_back();
      for (Dim size : shapes.getShape(input))
        shape.push_back(size.evaluate(symbol));
      fits &= getByteSize(shape, IntegerType::get(input.getContext(), 8))
                  .value_or(INT64_MAX) <= maxInputElements;
    }
    if (fits && !llvm::is_contained(sets, set))
      sets.push_back(set);
  }
  return sets;
}

std::string paddle::printReproducer(const RewriteSample &sample) {
  OwningOpRef<ModuleOp> both = sample.before.get().clone();
  func::FuncOp rewritten = getModelFunction(*sample.after)->clone();
  rewritten.setName("rewritten");
  both->push_back(rewritten);
  std::string text;
  llvm::raw_string_ostream stream(text);
  both->print(stream);
  return text;
}

std::string paddle::writeReproducer(StringRef name, StringRef text) {
  SmallString<128> path(name);
  std::ranges::replace_if(path, [](char c) { return !llvm::isAlnum(c); }, '_');
  path += ".repro.mlir";
  std::ignore = llvm::sys::fs::make_absolute(path);
  llvm::Error error = writeFile(path, [&](raw_ostream &stream) {
    stream << text;
    return llvm::Error::success();
  });
  return error
             ? "cannot write the reproducer " + llvm::toString(std::move(error))
             : "see " + path.str().str();
}

RewriteSample paddle::cutSample(const LoadedPattern &pattern,
                                const Bindings &bindings, Operation *root,
                                const Replacement &replacement,
                                ArrayRef<Operation *> created,
                                ShapeAnalysis &shapes,
                                const ShapesByValue &likelyShapes) {
  Cutter cutter(pattern, bindings);
  // What the matched ops compute is in the sample anyway.
  llvm::SetVector<Operation *> matched =
      Cutter(pattern, bindings).collect(replacement.before);
  SmallVector<Value> read = replacement.after;
  for (Operation *op : created)
    if (!isa<ShapeOp>(op))
      llvm::append_range(read, op->getOperands());
  for (Value value : read)
    if (!matched.contains(value.getDefiningOp()) &&
        !llvm::is_contained(created, value.getDefiningOp()))
      cutter.reachUpTo(value);
  llvm::SetVector<Operation *> before = cutter.collect(replacement.before),
                               after = cutter.collect(replacement.after);
  RewriteSample sample{
      cutter.build(before.getArrayRef(), replacement.before, root),
      cutter.build(after.getArrayRef(), replacement.after, root),
      {},
      pattern.tolerance};
  if (llvm::all_of(cutter.inputs, [](Value input) {
        return isa<RankedTensorType>(input.getType());
      }))
    sample.shapes = chooseShapes(cutter.inputs.getArrayRef(), shapes);
  if (!likelyShapes.empty() && llvm::all_of(cutter.inputs, [&](Value input) {
        return likelyShapes.contains(input);
      })) {
    auto likely = llvm::map_to_vector(cutter.inputs, [&](Value input) {
      return likelyShapes.at(input).vec();
    });
    llvm::erase(sample.shapes, likely);
    sample.shapes.insert(sample.shapes.begin(), likely);
  }
  return sample;
}

Verdict::Kind paddle::checkRewrite(const LoadedPattern &pattern,
                                   const Bindings &bindings, Operation *root,
                                   const Replacement &replacement,
                                   ArrayRef<Operation *> created,
                                   ShapeAnalysis &shapes,
                                   const EngineSettings &settings) {
  RewriteSample sample =
      cutSample(pattern, bindings, root, replacement, created, shapes);
  Verdict verdict =
      sample.shapes.empty()
          ? Verdict{Verdict::Unchecked, "an input is unranked or too large"}
          : settings.verify(sample);
  EngineSettings &totals = EngineSettings::get(root->getContext());
  if (verdict.kind == Verdict::Unchecked) {
    ++totals.unchecked;
    (settings.strict ? emitError(root->getLoc()) : emitWarning(root->getLoc()))
        << pattern.describe() << " is unchecked here: " << verdict.detail;
    return settings.strict ? Verdict::Different : Verdict::Unchecked;
  }
  if (verdict.kind == Verdict::Different ||
      (settings.strict && !verdict.detail.empty())) {
    emitError(root->getLoc())
        << pattern.describe() << " changes the result: " << verdict.detail
        << "; " << writeReproducer(pattern.name, printReproducer(sample));
    return Verdict::Different;
  }
  if (!verdict.detail.empty() && totals.warned.insert(pattern.name).second)
    emitWarning(root->getLoc())
        << pattern.describe()
        << " changes the result for a NaN or an infinity: " << verdict.detail;
  ++totals.verified;
  return Verdict::Same;
}

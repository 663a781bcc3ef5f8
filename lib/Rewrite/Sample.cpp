// Cuts a rewrite out of its graph, at the values that the pattern left open.

#include "Sample.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Output.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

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

namespace {
class Cutter {
public:
  explicit Cutter(const Bindings &bindings) {
    for (const auto &[variable, binding] : bindings)
      if (isa<pdl::OperandOp, pdl::OperandsOp>(variable.getDefiningOp()))
        appendValues(binding, open);
  }

  /// Moves the cut up to `value`, which the replacement reads though the
  /// pattern does not name it, past the open values that are computed from it.
  void reachUpTo(Value value) {
    if (llvm::is_contained(open, value) || HostTensor::get(value))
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
  // open. Constants and computed sizes are, since random sizes would fit no
  // tensor. So is a transpose, since a builder may use its operand directly.
  bool isKept = op && (op->hasTrait<OpTrait::ConstantLike>() ||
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
  // Each is a first size, and what the next unknown adds to it. Unknowns may
  // have to be equal, or to be multiples of a network's stride.
  constexpr std::array<std::pair<int64_t, int64_t>, 7> series = {
      {{2, 1}, {5, 0}, {1, 0}, {7, 2}, {32, 32}, {64, 0}, {96, 0}}};
  SmallVector<SmallVector<std::vector<int64_t>>> sets;
  for (auto [first, step] : series) {
    DenseMap<const DimAtom *, int64_t> sizes;
    auto symbol = [&](const DimAtom &atom) {
      int64_t size = first + step * static_cast<int64_t>(sizes.size() % 4);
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

/// One module whose `main` is the original, so that the same command fails on
/// it.
static std::string writeReproducer(const LoadedPattern &pattern,
                                   RewriteSample &sample) {
  func::FuncOp rewritten = *getModelFunction(*sample.after);
  rewritten->remove();
  rewritten.setName("rewritten");
  sample.before->push_back(rewritten);
  std::string path = pattern.name;
  std::ranges::replace_if(path, [](char c) { return !llvm::isAlnum(c); }, '_');
  path += ".repro.mlir";
  llvm::Error error = writeFile(path, [&](raw_ostream &stream) {
    sample.before->print(stream);
    return llvm::Error::success();
  });
  return error
             ? "cannot write the reproducer " + llvm::toString(std::move(error))
             : "see " + path;
}

Verdict::Kind paddle::checkRewrite(const LoadedPattern &pattern,
                                   const Bindings &bindings, Operation *root,
                                   const Replacement &replacement,
                                   ArrayRef<Operation *> created,
                                   ShapeAnalysis &shapes,
                                   const EngineSettings &settings) {
  Cutter cutter(bindings);
  // What the matched ops compute is in the sample anyway.
  llvm::SetVector<Operation *> matched =
      Cutter(bindings).collect(replacement.before);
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
  Verdict verdict{Verdict::Unchecked, "an input's rank is unknown"};
  if (llvm::all_of(cutter.inputs, [](Value input) {
        return isa<RankedTensorType>(input.getType());
      })) {
    sample.shapes = chooseShapes(cutter.inputs.getArrayRef(), shapes);
    verdict = sample.shapes.empty()
                  ? Verdict{Verdict::Unchecked, "the inputs are too large"}
                  : settings.verify(sample);
  }
  if (verdict.kind == Verdict::Unchecked)
    emitWarning(root->getLoc())
        << pattern.describe() << " is unchecked here: " << verdict.detail;
  if (verdict.kind == Verdict::Different)
    emitError(root->getLoc())
        << pattern.describe() << " changes the result: " << verdict.detail
        << "; " << writeReproducer(pattern, sample);
  return verdict.kind;
}

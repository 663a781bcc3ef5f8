// The steps of a rewrite run in order. One that uses a part that did not match
// is skipped, and its result is unmatched in turn. One that uses a variable of
// a `ForEach` runs once for each operand.

#include "Rewriter.h"
#include "Cost.h"
#include "Folding.h"
#include "Matcher.h"
#include "Placement.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
class Rewriter {
public:
  Rewriter(const LoadedPattern &pattern, const Bindings &match, Operation *root,
           TypedGraph &graph, GraphBuilder &b)
      : state{.pattern = &pattern, .match = &match, .root = root},
        bindings(match), graph(graph), b(b) {}
  Replacement run();

  PassState state;

private:
  void run(Operation *step);
  unsigned countResults(pdl::OperationOp step) const;
  std::optional<Binding> create(pdl::OperationOp step, ArrayRef<Binding> parts);
  std::optional<Binding> replace(pdl::ReplaceOp step, ArrayRef<Binding> parts);
  NativeCall makeCall() {
    return {.graph = graph, .builder = &b, .pass = &state};
  }

  Bindings bindings;
  TypedGraph &graph;
  GraphBuilder &b;
};
} // namespace

static bool isUnmatched(const Binding &binding) {
  return std::holds_alternative<Unmatched>(binding);
}

/// The values of a list of operands, with null for one that is left out. A
/// range that did not match is empty. Nothing if a single value did not match.
static std::optional<SmallVector<Value>> joinValues(ValueRange variables,
                                                    ArrayRef<Binding> parts) {
  SmallVector<Value> values;
  for (auto [variable, part] : llvm::zip(variables, parts)) {
    if (isUnmatched(part) && !variable.getDefiningOp<pdl::OperandsOp>())
      return std::nullopt;
    if (part == Binding(Value()))
      values.emplace_back();
    appendValues(part, values);
  }
  return values;
}

/// As many as the pattern gives types for, takes by number, or needs in place
/// of an op's used results.
unsigned Rewriter::countResults(pdl::OperationOp step) const {
  unsigned count = 1;
  for (Operation *user : step->getUsers()) {
    if (auto result = dyn_cast<pdl::ResultOp>(user))
      count = std::max(count, result.getIndex() + 1);
    SmallVector<Value> old;
    if (isa<pdl::ReplaceOp>(user) &&
        !getRepeated(bindings.lookup(user->getOperand(0))))
      appendValues(bindings.lookup(user->getOperand(0)), old);
    while (!old.empty() && old.back().use_empty())
      old.pop_back();
    count = std::max<unsigned>(count, old.size());
  }
  return count;
}

std::optional<Binding> Rewriter::create(pdl::OperationOp step,
                                        ArrayRef<Binding> parts) {
  std::optional<SmallVector<Value>> operands =
      joinValues(step.getOperandValues(), parts);
  parts = parts.drop_front(step.getOperandValues().size());
  NewOp op = {*step.getOpName(), operands.value_or(SmallVector<Value>())};
  // `FirstOf(op<paddle.add>(y, bias), y)` is to work for a bias that is left
  // out.
  auto name = RegisteredOperationName::lookup(op.name, b.getContext());
  if (!operands || (name && name->hasInterface<ElementwiseOpInterface>() &&
                    llvm::is_contained(op.operands, Value())))
    return Unmatched();
  for (auto key : step.getAttributeValueNames().getAsRange<StringAttr>()) {
    const Binding &part = parts.consume_front();
    if (isUnmatched(part))
      return Unmatched();
    if (!isAbsent(part))
      op.attributes.set(key, std::get<Attribute>(part));
  }
  for (const Binding &part : parts) {
    if (const auto *type = std::get_if<Type>(&part))
      op.types.push_back(*type);
    else if (const auto *types = std::get_if<SmallVector<Type>>(&part))
      op.types.append(*types);
  }
  op.results = std::max<unsigned>(countResults(step), op.types.size());
  NativeCall call = makeCall();
  Operation *created = createOp(call, std::move(op));
  return created ? std::optional<Binding>(created) : std::nullopt;
}

std::optional<Binding> Rewriter::replace(pdl::ReplaceOp step,
                                         ArrayRef<Binding> parts) {
  SmallVector<Value> old;
  appendValues(parts.front(), old);
  std::optional<SmallVector<Value>> values =
      joinValues(step->getOperands().drop_front(), parts.drop_front());
  if (isUnmatched(parts.front()))
    return Unmatched();
  if (!values || llvm::is_contained(*values, Value()))
    b.fail("the replacement uses a part that did not match");
  else if (values->size() > old.size() && !step.getReplOperation())
    b.fail(llvm::formatv("the replacement has {0} values for {1} results",
                         values->size(), old.size()));
  for (auto [i, value] : llvm::enumerate(old)) {
    if (values && i < values->size())
      state.replacements.emplace_back(value, (*values)[i]);
    else if (!value.use_empty())
      b.fail(llvm::formatv("result {0} of {1} is used, but is not replaced", i,
                           getOpName(value.getDefiningOp())));
  }
  return Unmatched();
}

void Rewriter::run(Operation *step) {
  if (!isa<pdl::OperationOp, pdl::ApplyNativeRewriteOp, pdl::RangeOp,
           pdl::ReplaceOp>(step))
    return;
  SmallVector<Binding, 3> parts;
  for (Value variable : step->getOperands()) {
    // A term that is replaced stands for its value.
    std::optional<Binding> part = isa<pdl::ReplaceOp>(step) && parts.empty()
                                      ? bindings.lookup(variable)
                                      : getArgument(variable, bindings);
    if (!part)
      return (void)b.fail(
          "the rewrite uses a result that its op does not have");
    parts.push_back(*part);
  }
  std::optional<Binding> result;
  Fault fault = {};
  if (auto builder = dyn_cast<pdl::ApplyNativeRewriteOp>(step)) {
    NativeCall call = makeCall();
    call.arguments = parts;
    call.fault = &fault;
    if (!invoke(state.pattern->natives.at(step), call))
      b.fail(builder.getName().split(':').first + " does not apply" +
             (fault.text.empty() ? "" : ": ") + fault.text);
    result = call.result;
  } else {
    result = mapRepeated(parts,
                         [&](ArrayRef<Binding> one) -> std::optional<Binding> {
                           if (auto op = dyn_cast<pdl::OperationOp>(step))
                             return create(op, one);
                           if (auto op = dyn_cast<pdl::ReplaceOp>(step))
                             return replace(op, one);
                           std::optional<SmallVector<Value>> values =
                               joinValues(step->getOperands(), one);
                           if (!values)
                             return Unmatched();
                           llvm::erase(*values, Value());
                           return *values;
                         });
  }
  if (!result)
    b.fail("two lists of the rewrite differ in length");
  else if (step->getNumResults() == 1)
    bindings[step->getResult(0)] = *result;
}

Replacement Rewriter::run() {
  pdl::PatternOp op = state.pattern->op;
  for (Operation &step : op.getRewriter().getBodyRegion().getOps())
    if (!b.hasFailed())
      run(&step);
  Replacement replacement;
  for (auto [before, after] : state.replacements) {
    if (llvm::is_contained(replacement.before, before))
      b.fail("one tensor is replaced twice; a variable of a ForEach needs "
             "AllValues or CommonValue");
    if (!before.getDefiningOp())
      b.fail("an input cannot be replaced");
    if (before == after)
      continue;
    replacement.before.push_back(before);
    replacement.after.push_back(after);
  }
  if (!state.pattern->isInPlace && replacement.before.empty())
    b.fail("the replacement is what it replaces");
  return replacement;
}

/// The analysis does not know the dynamic sizes of an upstream op's result, but
/// an elementwise op has those of its operands.
static bool hasTypeOfUpstreamOperand(Value before, Value after,
                                     ShapeAnalysis &shapes) {
  Value source = after;
  while (Operation *op = source.getDefiningOp()) {
    if (isa<ShapeOpInterface>(op) || op->getNumOperands() == 0 ||
        !(op->hasTrait<OpTrait::SameOperandsAndResultShape>() ||
          op->hasTrait<OpTrait::SameOperandsAndResultType>()))
      break;
    source = op->getOperand(0);
  }
  return source != after && before.getType() == after.getType() &&
         isa<RankedTensorType>(before.getType()) &&
         isa<RankedTensorType>(source.getType()) &&
         shapes.getShape(before) == shapes.getShape(source);
}

/// Says which size is in doubt, where the types look alike.
static std::string describeTypeChange(Value before, Value after,
                                      ShapeAnalysis &shapes) {
  std::string text =
      llvm::formatv("the replacement, a {0}, is not provably of the type {1}",
                    after.getType(), before.getType());
  if (before.getType() == after.getType() &&
      isa<RankedTensorType>(before.getType()))
    for (auto [axis, was, now] :
         llvm::enumerate(shapes.getShape(before), shapes.getShape(after)))
      if (was != now)
        return text + ": the sizes on axis " + std::to_string(axis) +
               " come from different places";
  return text;
}

static void checkType(Value before, Value after, TypedGraph &graph,
                      GraphBuilder &b) {
  ShapeAnalysis &shapes = graph.getShapes();
  // What a new node gives that nothing defines is the pattern's word.
  if (graph.isGuessed(after) &&
      llvm::is_contained(b.getCreated(), after.getDefiningOp())) {
    after.setType(before.getType());
    if (isa<RankedTensorType>(before.getType()))
      shapes.assume(after, shapes.getShape(before));
    return;
  }
  // Without inference there are only the declared types to go by.
  Operation *source = before.getDefiningOp();
  bool isDeclared =
      graph.isGuessed(before) || graph.isGuessed(after) ||
      llvm::any_of(b.getCreated(), [&](Operation *op) {
        return op->getNumResults() > 0 && graph.isGuessed(op->getResult(0));
      });
  if (isDeclared ? isa<NoneType>(before.getType()) ||
                       areCompatible(before.getType(), after.getType())
                 : before.getType() == after.getType() && !isForeign(source) &&
                       !isa<ShapeOpInterface>(source) &&
                       onnx::getOpType(source).empty())
    return;
  if (!shapes.haveSameType(before, after) &&
      !hasTypeOfUpstreamOperand(before, after, shapes))
    b.fail(describeTypeChange(before, after, shapes));
}

Replacement paddle::buildValues(const LoadedPattern &pattern,
                                const Bindings &bindings, Operation *root,
                                TypedGraph &graph, GraphBuilder &builder) {
  return Rewriter(pattern, bindings, root, graph, builder).run();
}

Replacement paddle::buildReplacement(const LoadedPattern &pattern,
                                     const Bindings &bindings, Operation *root,
                                     TypedGraph &graph, GraphBuilder &builder) {
  Operation *last = &*std::prev(builder.getBuilder().getInsertionPoint());
  Rewriter rewriter(pattern, bindings, root, graph, builder);
  Replacement replacement = rewriter.run();
  if (builder.hasFailed() || pattern.isInPlace)
    return replacement;
  if (llvm::all_of(replacement.before, std::mem_fn(&Value::use_empty)))
    builder.fail("nothing uses what is replaced");
  findDisplaced(replacement, last, builder);
  for (auto [before, after] :
       llvm::zip_equal(replacement.before, replacement.after))
    if (!builder.hasFailed())
      checkType(before, after, graph, builder);
  if (!builder.hasFailed() && pattern.isBuiltin)
    checkWeightsStayShared(builder);
  if (!builder.hasFailed())
    checkHalfRange(builder);
  if (!builder.hasFailed() && rewriter.state.mustBeCheaper)
    checkCheaper(replacement, builder);
  return replacement;
}

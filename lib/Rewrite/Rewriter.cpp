#include "Rewriter.h"
#include "Folding.h"
#include "Library.h"
#include "paddle-mlir/Dialect/Model.h"

#include <charconv>

using namespace mlir;
using namespace mlir::paddle;

namespace {
class Rewriter {
public:
  Rewriter(Bindings bindings, Operation *root, GraphBuilder &b)
      : bindings(std::move(bindings)), root(root), b(b) {}
  void run(Operation *step);
  SmallVector<Value> replacements;

private:
  SmallVector<Value> getValues(ValueRange variables);
  void create(pdl::OperationOp step);
  void call(pdl::ApplyNativeRewriteOp step);

  Bindings bindings;
  Operation *root;
  GraphBuilder &b;
};
} // namespace

SmallVector<Value> Rewriter::getValues(ValueRange variables) {
  SmallVector<Value> values;
  for (Value variable : variables)
    appendValues(*resolve(variable, bindings), values);
  return values;
}

/// Python's 1e-5, for the f32 that is nearest to it.
static double getShortestDecimal(float value) {
  std::array<char, 32> text{};
  double result = value;
  std::from_chars(text.begin(),
                  std::to_chars(text.begin(), text.end(), value).ptr, result);
  return result;
}

void Rewriter::create(pdl::OperationOp step) {
  OperationName name(*step.getOpName(), b.getContext());
  SmallVector<Setting> settings;
  for (auto [key, variable] : llvm::zip_equal(step.getAttributeValueNames(),
                                              step.getAttributeValues())) {
    StringRef attribute = cast<StringAttr>(key);
    auto value = std::get<Attribute>(*resolve(variable, bindings));
    // Python's None leaves an attribute out.
    if (isa<UnitAttr>(value) && name.getDialectNamespace() == "paddle")
      continue;
    // A number takes the float type that the op declares.
    std::optional<double> number = getNumber(value);
    if (auto real = dyn_cast<FloatAttr>(value);
        real && real.getType().isF32() &&
        name.getDialectNamespace() == "dygraph")
      number = getShortestDecimal(static_cast<float>(*number));
    if (number && isa_and_present<FloatAttr>(getDefaultAttr(name, attribute)))
      settings.push_back({attribute, *number});
    else
      settings.push_back({attribute, value});
  }
  auto elements =
      settings.size() == 1 &&
              std::holds_alternative<Attribute>(settings[0].value)
          ? dyn_cast<ElementsAttr>(std::get<Attribute>(settings[0].value))
          : nullptr;
  bool isConstant = elements && name.hasTrait<OpTrait::ConstantLike>();
  Value result =
      isConstant ? b.constant(elements)
                 : b.create(name, getValues(step.getOperandValues()), settings);
  if (!result)
    return;
  // An op with no inference has the type that is given, or else the root's.
  if (!isConstant && !name.hasInterface<ShapeOpInterface>() &&
      isa<TensorType>(result.getType()) && root->getNumResults() == 1) {
    std::optional<Binding> given =
        step.getTypeValues().empty()
            ? std::nullopt
            : resolve(step.getTypeValues()[0], bindings);
    result.setType(given && std::holds_alternative<Type>(*given)
                       ? std::get<Type>(*given)
                       : root->getResult(0).getType());
  }
  bindings[step] = result.getDefiningOp();
}

void Rewriter::call(pdl::ApplyNativeRewriteOp step) {
  NativeCall call{.shapes = b.getShapes(), .builder = &b};
  for (Value argument : step.getArgs())
    call.arguments.push_back(*resolve(argument, bindings));
  if (!getBuilders().at(step.getName()).call(call))
    b.fail(step.getName() + " does not apply");
  else if (call.result)
    bindings[step.getResult(0)] = *call.result;
}

void Rewriter::run(Operation *step) {
  if (!isa<pdl::OperationOp, pdl::ApplyNativeRewriteOp, pdl::RangeOp,
           pdl::ReplaceOp>(step))
    return;
  for (Value variable : step->getOperands())
    if (!resolve(variable, bindings) &&
        !isa<pdl::TypeOp, pdl::TypesOp>(variable.getDefiningOp()))
      return (void)b.fail(
          "the rewrite uses a value that the match does not bind");
  llvm::TypeSwitch<Operation *>(step)
      .Case([&](pdl::OperationOp op) { create(op); })
      .Case([&](pdl::ApplyNativeRewriteOp op) { call(op); })
      .Case([&](pdl::RangeOp op) {
        if (isa<pdl::ValueType>(op.getType().getElementType()))
          bindings[op] = getValues(op.getArguments());
      })
      .Case([&](pdl::ReplaceOp op) {
        if (op.getReplOperation())
          replacements = std::get<Operation *>(bindings[op.getReplOperation()])
                             ->getResults();
        else
          replacements = getValues(op.getReplValues());
      });
}

static bool isSameType(Value before, Value after, ShapeAnalysis &shapes) {
  // Without inference there is only the declared type to go by.
  if (!before.getDefiningOp<ShapeOpInterface>() &&
      before.getType() == after.getType())
    return true;
  return shapes.haveSameType(before, after);
}

SmallVector<Value> paddle::buildValues(const LoadedPattern &pattern,
                                       Bindings bindings, Operation *root,
                                       GraphBuilder &builder) {
  Rewriter rewriter(std::move(bindings), root, builder);
  pdl::PatternOp op = pattern.op;
  for (Operation &step : op.getRewriter().getBodyRegion().getOps())
    if (!builder.hasFailed())
      rewriter.run(&step);
  if (!pattern.isInPlace &&
      rewriter.replacements.size() != root->getNumResults())
    builder.fail("the rewrite does not replace each result of its root");
  auto usesRoot = [&](Operation *created) {
    return llvm::is_contained(root->getUsers(), created);
  };
  if (llvm::any_of(builder.getCreated(), usesRoot) ||
      (!pattern.isInPlace &&
       llvm::equal(rewriter.replacements, root->getResults())))
    builder.fail("the replacement uses the op that it replaces");
  return rewriter.replacements;
}

SmallVector<Value> paddle::buildReplacement(const LoadedPattern &pattern,
                                            Bindings bindings, Operation *root,
                                            GraphBuilder &builder) {
  SmallVector<Value> replacements =
      buildValues(pattern, std::move(bindings), root, builder);
  for (auto [before, after] : llvm::zip(root->getResults(), replacements))
    if (!builder.hasFailed() && !isSameType(before, after, builder.getShapes()))
      builder.fail(llvm::formatv(
          "the replacement, a {0}, is not provably of the type {1}",
          after.getType(), before.getType()));
  if (!builder.hasFailed() && pattern.isBuiltin)
    checkWeightsStayShared(builder);
  if (!builder.hasFailed())
    checkHalfRange(builder);
  return replacements;
}

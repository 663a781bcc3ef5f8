#include "Rewriter.h"
#include "Folding.h"
#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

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
  void createUpstream(pdl::OperationOp step, OperationName name);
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

/// Whether GraphBuilder can give `name` its result type.
static bool isOurs(OperationName name) {
  return llvm::is_contained({"paddle", "onnx", "dygraph"},
                            name.getDialectNamespace());
}

/// An op of another dialect has the types that the pattern gives, or else those
/// that it infers, or else the root's.
void Rewriter::createUpstream(pdl::OperationOp step, OperationName name) {
  OperationState state(b.getLoc(), name);
  state.addOperands(getValues(step.getOperandValues()));
  for (auto [key, variable] : llvm::zip_equal(step.getAttributeValueNames(),
                                              step.getAttributeValues()))
    state.addAttribute(cast<StringAttr>(key),
                       std::get<Attribute>(*resolve(variable, bindings)));
  for (Value variable : step.getTypeValues()) {
    std::optional<Binding> given = resolve(variable, bindings);
    if (given && std::holds_alternative<Type>(*given))
      state.addTypes(std::get<Type>(*given));
    else if (given)
      state.addTypes(std::get<SmallVector<Type>>(*given));
  }
  // Creation would silently drop an attribute of the wrong kind.
  ScopedDiagnosticHandler capture(b.getContext(), [&](Diagnostic &diagnostic) {
    b.fail(name.getStringRef() + " " + diagnostic.str());
  });
  if (failed(name.verifyInherentAttrs(state.attributes,
                                      [&] { return emitError(b.getLoc()); })))
    return;
  if (state.types.empty() && name.hasInterface<InferTypeOpInterface>()) {
    // Inference reads properties, which only an op has.
    Operation *probe = Operation::create(state);
    if (failed(cast<InferTypeOpInterface>(probe).inferReturnTypes(
            b.getContext(), b.getLoc(), state.operands,
            probe->getRawDictionaryAttrs(), probe->getPropertiesStorage(),
            probe->getRegions(), state.types)))
      b.fail(name.getStringRef() + " cannot infer its type");
    probe->destroy();
  } else if (state.types.empty()) {
    state.addTypes(root->getResultTypes());
  }
  if (b.hasFailed())
    return;
  Operation *op = b.getBuilder().create(state);
  if (succeeded(b.adopt(op)))
    bindings[step] = op;
}

void Rewriter::create(pdl::OperationOp step) {
  OperationName name(*step.getOpName(), b.getContext());
  if (!isOurs(name) && !name.hasTrait<OpTrait::ConstantLike>())
    return createUpstream(step, name);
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
  if (shapes.haveSameType(before, after))
    return true;
  // The analysis does not know the dynamic sizes of an upstream op's result,
  // but an elementwise op has those of its operands.
  Value source = after;
  while (Operation *op = source.getDefiningOp()) {
    if (isOurs(op->getName()) || op->getNumOperands() == 0 ||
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

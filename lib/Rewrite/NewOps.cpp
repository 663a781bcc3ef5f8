// Creates the ops of a replacement, of whatever dialect or domain, and gives
// them their types.

#include "Pattern.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Format/Paddle/NativeOps.h"

#include <charconv>

using namespace mlir;
using namespace mlir::paddle;

static Operation *refuse(NativeCall &call, const Twine &reason) {
  call.builder->fail(reason);
  return nullptr;
}

/// Python's 1e-5, for the f32 that is nearest to it.
static double getShortestDecimal(float value) {
  std::array<char, 32> text{};
  double result = value;
  std::from_chars(text.begin(),
                  std::to_chars(text.begin(), text.end(), value).ptr, result);
  return result;
}

/// `value` with each number, bool or type in it as a `kind`, if that is exact.
static Attribute convertItems(Attribute value, Type kind) {
  if (auto list = dyn_cast<ArrayAttr>(value))
    return ArrayAttr::get(kind.getContext(),
                          llvm::map_to_vector(list, [&](Attribute item) {
                            return convertItems(item, kind);
                          }));
  std::optional<double> number = getNumber(value);
  if (isa<FloatType>(kind))
    return number ? FloatAttr::get(kind, *number) : value;
  std::optional<Dim> whole = toSize(value);
  if (auto type = dyn_cast<TypeAttr>(value))
    whole = onnx::getDataType(type.getValue());
  else if (!whole && number && std::abs(*number) < 0x1p53 &&
           *number == std::floor(*number))
    whole = static_cast<int64_t>(*number);
  return whole && (!kind.isInteger(1) || whole == 0 || whole == 1)
             ? IntegerAttr::get(kind, APInt(kind.getIntOrFloatBitWidth(),
                                            whole->getOffset(),
                                            /*isSigned=*/!kind.isInteger(1)))
             : value;
}

/// The first form of `value` that the op accepts for `key`, or else `value`.
static Attribute fitAttribute(OperationName op, StringAttr key,
                              Attribute value) {
  Builder b(op.getContext());
  auto usual = dyn_cast_if_present<FloatAttr>(getDefaultAttr(op, key));
  if (std::optional<double> number = getNumber(value); number && usual) {
    bool isPythonFloat = op.getDialectNamespace() == "dygraph" &&
                         cast<TypedAttr>(value).getType().isF32();
    return b.getFloatAttr(usual.getType(),
                          isPythonFloat
                              ? getShortestDecimal(static_cast<float>(*number))
                              : *number);
  }
  SmallVector<Attribute> forms = {value, b.getArrayAttr(value)};
  if (auto list = dyn_cast<ArrayAttr>(value); list && list.size() == 1)
    forms.push_back(list[0]);
  if (std::optional<Dim> code = toSize(value))
    if (Type type = onnx::getElementType(op.getContext(), code->getOffset()))
      forms.push_back(TypeAttr::get(type));
  ScopedDiagnosticHandler ignore(op.getContext(), [](Diagnostic &) {});
  for (Attribute form : forms) {
    for (Type kind :
         std::initializer_list<Type>{Type(), b.getI64Type(), b.getF32Type(),
                                     b.getF64Type(), b.getI1Type()}) {
      NamedAttrList list;
      list.set(key, kind ? convertItems(form, kind) : form);
      if (succeeded(op.verifyInherentAttrs(
              list, [&] { return emitError(b.getUnknownLoc()); })))
        return list.get(key);
    }
  }
  return value;
}

/// Drops the attributes that are left out, and refuses symbolic sizes.
static void checkAttributes(NewOp &op, GraphBuilder &b) {
  NamedAttrList kept;
  for (NamedAttribute attribute : op.attributes) {
    // Python's None leaves an attribute out, but a layer may be given it.
    if (isa<UnitAttr>(attribute.getValue()) && !op.name.starts_with("dygraph."))
      continue;
    if (attribute.getValue()
            .walk([](OpaqueAttr size) -> WalkResult {
              return failure(toSize(size).has_value());
            })
            .wasInterrupted())
      b.fail("the " + attribute.getName().getValue() + " of " + op.name +
             " would be a size that is only known at run time");
    kept.push_back(attribute);
  }
  op.attributes = kept;
}

/// For an op without inference: the types that are given, or else the root's.
static void guessTypes(NativeCall &call, const NewOp &wanted, Operation *op) {
  TypeRange roots = call.pass->root->getResultTypes();
  for (auto [i, result] : llvm::enumerate(op->getResults())) {
    if (i < wanted.types.size())
      result.setType(wanted.types[i]);
    else if (i < roots.size() && !isa<onnx::NoneOp>(op))
      result.setType(roots[i]);
    call.graph.markGuessed(result);
  }
}

/// A node has the meaning of the model's opset if the pattern matched nodes,
/// and else the newest; or failing that, of the nearest opset in which it is
/// valid. It is marked unless the model's opset gives it the same meaning.
static void chooseOpset(Operation *node, bool followsModel, GraphBuilder &b) {
  int64_t newest = onnx::getNewestOpset(),
          stated = std::min(onnx::getOpset(node), newest),
          first = followsModel ? stated : newest;
  auto order = llvm::to_vector(llvm::seq_inclusive(first, newest));
  llvm::append_range(order, llvm::reverse(llvm::seq(onnx::oldestOpset, first)));
  auto *meant = llvm::find_if(order, [&](int64_t opset) {
    return onnx::checkNode(node, opset).empty();
  });
  if (meant == order.end())
    return (void)b.fail(onnx::checkNode(node, first));
  int64_t lowest = stated;
  while (lowest < *meant && !onnx::checkPortable(node, *meant, lowest).empty())
    ++lowest;
  if (!onnx::checkPortable(node, *meant, lowest).empty())
    lowest = *meant;
  if (lowest != stated)
    node->setDiscardableAttr(onnx::opsetAttrName,
                             b.getBuilder().getI64IntegerAttr(lowest));
}

/// How many results a node has whether or not they are used.
static unsigned countRequiredResults(const NewOp &op) {
  if (op.name != "onnx.Split")
    return llvm::StringSwitch<unsigned>(op.name)
        .Case("onnx.TopK", 2)
        .Case("onnx.DynamicQuantizeLinear", 3)
        .Case("com.microsoft.EmbedLayerNormalization", 2)
        .Default(1);
  auto sizes = op.operands.size() > 1 && op.operands[1]
                   ? dyn_cast<RankedTensorType>(op.operands[1].getType())
                   : nullptr;
  auto listed = dyn_cast_if_present<ArrayAttr>(op.attributes.get("split"));
  int64_t count =
      toSize(op.attributes.get("num_outputs")).value_or(1).getOffset();
  if (listed || (sizes && sizes.hasStaticShape()))
    count = listed ? std::ssize(listed) : sizes.getNumElements();
  return std::clamp<int64_t>(count, 1, UINT16_MAX);
}

/// Verifies and infers a node that has been put in place.
static Operation *finishNode(NativeCall &call, const NewOp &wanted,
                             Operation *node) {
  GraphBuilder &b = *call.builder;
  if (failed(b.adopt(node)))
    return nullptr;
  if (!isa<onnx::NodeOp, onnx::NoneOp>(node) &&
      !node->hasAttr(onnx::opsetAttrName))
    chooseOpset(node, call.pass->pattern->namesOnnx, b);
  guessTypes(call, wanted, node);
  if (!b.hasFailed() && canExpandOnnx(node))
    if (std::string error = call.graph.addNode(node);
        !error.empty() && error != noConversion)
      b.fail("the new " + getOpName(node) + " does not fit: " + error);
  return b.hasFailed() ? nullptr : node;
}

static Operation *createNode(NativeCall &call, NewOp &op, OperationName name) {
  GraphBuilder &b = *call.builder;
  OpBuilder &builder = b.getBuilder();
  OperationState state(b.getLoc(), name, {}, {}, op.attributes);
  unsigned count = name.hasTrait<OpTrait::OneResult>()
                       ? 1
                       : std::max(op.results, countRequiredResults(op));
  state.types.assign(count, builder.getNoneType());
  state.addOperands(op.operands);
  if (state.operands.size() < onnx::getOperandCount(name))
    state.operands.resize(onnx::getOperandCount(name));
  for (Value &input : state.operands) {
    if (input)
      continue;
    input = onnx::NoneOp::create(builder, b.getLoc(), builder.getNoneType());
    (void)b.adopt(input.getDefiningOp());
  }
  ScopedDiagnosticHandler capture(b.getContext(), [&](Diagnostic &diagnostic) {
    b.fail(name.getStringRef() + " " + diagnostic.str());
  });
  // Creation would silently drop an attribute of the wrong kind.
  if (failed(name.verifyInherentAttrs(state.attributes,
                                      [&] { return emitError(b.getLoc()); })))
    return nullptr;
  return finishNode(call, op, builder.create(state));
}

/// ONNX has only f32 and i64.
static DictionaryAttr toNodeAttributes(ArrayRef<NamedAttribute> attributes,
                                       Builder &b) {
  NamedAttrList converted;
  for (NamedAttribute attribute : attributes) {
    Attribute value = attribute.getValue();
    bool isReal = value.walk([](FloatAttr) { return WalkResult::interrupt(); })
                      .wasInterrupted();
    converted.set(
        attribute.getName(),
        convertItems(value, isReal ? Type(b.getF32Type()) : b.getI64Type()));
  }
  return converted.getDictionary(b.getContext());
}

static Operation *createForeignNode(NativeCall &call, NewOp &op) {
  Builder b(call.getContext());
  auto [domain, type] = op.name.rsplit('.');
  if (!isQualifiedName(op.name))
    return refuse(call, "'" + op.name + "' is not of the form 'domain.Name'");
  NamedAttrList wrapper;
  wrapper.set("op_type", b.getStringAttr(type));
  if (domain != "onnx")
    wrapper.set("domain", b.getStringAttr(domain));
  if (!op.attributes.empty())
    wrapper.set("attrs", toNodeAttributes(op.attributes, b));
  op.attributes = wrapper;
  while (!op.operands.empty() && !op.operands.back())
    op.operands.pop_back();
  return createNode(
      call, op,
      OperationName(onnx::NodeOp::getOperationName(), b.getContext()));
}

/// An op of another dialect has the types that the pattern gives, or else those
/// that it infers, or else the root's.
static Operation *createUpstream(NativeCall &call, const NewOp &wanted,
                                 OperationName name) {
  GraphBuilder &b = *call.builder;
  OperationState state(b.getLoc(), name, wanted.operands, wanted.types,
                       wanted.attributes);
  // Creation would silently drop an attribute of the wrong kind.
  ScopedDiagnosticHandler capture(b.getContext(), [&](Diagnostic &diagnostic) {
    b.fail(name.getStringRef() + " " + diagnostic.str());
  });
  if (failed(name.verifyInherentAttrs(state.attributes,
                                      [&] { return emitError(b.getLoc()); })))
    return nullptr;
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
    state.addTypes(call.pass->root->getResultTypes());
  }
  if (b.hasFailed())
    return nullptr;
  Operation *op = b.getBuilder().create(state);
  return succeeded(b.adopt(op)) ? op : nullptr;
}

/// An op of the paddle or dygraph dialect.
static Operation *createTyped(NativeCall &call, const NewOp &wanted,
                              OperationName name) {
  SmallVector<Setting> settings;
  for (NamedAttribute attribute : wanted.attributes)
    settings.push_back({attribute.getName(), attribute.getValue()});
  unsigned count = name.hasTrait<OpTrait::OneResult>() ? 1
                   : name.hasTrait<OpTrait::NResults<2>::Impl>()
                       ? 2
                       : wanted.results;
  Value first =
      call.builder->createAll(name, wanted.operands, settings, count).front();
  if (first && !name.hasInterface<ShapeOpInterface>() &&
      isa<TensorType>(first.getType()))
    guessTypes(call, wanted, first.getDefiningOp());
  return first ? first.getDefiningOp() : nullptr;
}

Operation *paddle::createOp(NativeCall &call, NewOp op) {
  GraphBuilder &b = *call.builder;
  auto name = RegisteredOperationName::lookup(op.name, b.getContext());
  StringRef dialect = op.name.split('.').first;
  bool isUpstream =
      name && !llvm::is_contained({"paddle", "onnx", "dygraph"}, dialect);
  if (!isUpstream)
    checkAttributes(op, b);
  if (b.hasFailed())
    return nullptr;
  if (auto elements =
          dyn_cast_if_present<ElementsAttr>(op.attributes.get("value"));
      elements && name && name->hasTrait<OpTrait::ConstantLike>()) {
    Value constant = b.constant(elements);
    return constant ? constant.getDefiningOp() : nullptr;
  }
  if (name && !isUpstream)
    for (NamedAttribute attribute : NamedAttrList(op.attributes))
      op.attributes.set(
          attribute.getName(),
          fitAttribute(*name, attribute.getName(), attribute.getValue()));
  if (name && dialect == "onnx")
    return createNode(call, op, *name);
  if (!name && !isNativeOp(op.name))
    return createForeignNode(call, op);

  for (Value &operand : op.operands)
    if (operand && !onnx::isGiven(operand))
      operand = nullptr;
  while (!op.operands.empty() && !op.operands.back())
    op.operands.pop_back();
  if (!name)
    return buildNativeOp(b, op.name, op.operands,
                         op.attributes.getDictionary(b.getContext()),
                         op.results);
  if (llvm::is_contained(op.operands, Value()))
    return refuse(call, op.name + " lacks an operand");
  return isUpstream ? createUpstream(call, op, *name)
                    : createTyped(call, op, *name);
}

Operation *paddle::rebuildOp(NativeCall &call, Operation *op,
                             ArrayRef<Value> operands) {
  GraphBuilder &b = *call.builder;
  if (op->getNumRegions() > 0 || op->getNumResults() == 0)
    return refuse(call,
                  getOpName(op) +
                      " has a body or no result, so it cannot be rebuilt");
  if (!isa_and_present<onnx::OnnxDialect>(op->getDialect())) {
    Value first = b.rebuildAll(op, operands).front();
    return first ? first.getDefiningOp() : nullptr;
  }
  NewOp copy = {op->getName().getStringRef(), SmallVector<Value>(operands),
                op->getAttrDictionary(), op->getNumResults()};
  // The notes of the original, such as the names of its results, do not hold.
  for (NamedAttribute note : op->getDiscardableAttrs())
    copy.attributes.erase(note.getName());
  copy.attributes.set(onnx::opsetAttrName,
                      b.getBuilder().getI64IntegerAttr(onnx::getOpset(op)));
  Operation *node = createNode(call, copy, op->getName());
  if (node && !op->hasAttr(onnx::opsetAttrName))
    node->removeDiscardableAttr(onnx::opsetAttrName);
  return node;
}

Operation *paddle::wrapOps(NativeCall &call, StringRef name, ValueRange inputs,
                           ValueRange results, DictionaryAttr attributes) {
  GraphBuilder &b = *call.builder;
  NewOp wanted = {.name = name, .attributes = attributes};
  checkAttributes(wanted, b);
  if (name.starts_with("paddle.") || name.starts_with("onnx."))
    b.fail("'" + name + "' needs a domain of your own");
  FusedOp op = buildDefinedOp(b, name, inputs, results,
                              wanted.attributes.getDictionary(b.getContext()));
  // The copies of nodes have their types, but not yet their symbolic sizes.
  ScopedDiagnosticHandler capture(b.getContext(), [&](Diagnostic &diagnostic) {
    b.fail(diagnostic.str());
  });
  return op && succeeded(call.graph.addAll(op)) ? op : nullptr;
}

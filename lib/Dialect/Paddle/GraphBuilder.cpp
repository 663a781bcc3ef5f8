#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

Attribute GraphBuilder::toAttribute(OperationName op, const Setting &setting) {
  return std::visit(
      llvm::makeVisitor(
          [&](Attribute value) -> Attribute { return value; },
          [&](Type value) -> Attribute { return TypeAttr::get(value); },
          [&](bool value) -> Attribute { return builder.getBoolAttr(value); },
          [&](int64_t value) -> Attribute {
            return builder.getI64IntegerAttr(value);
          },
          [&](StringRef value) -> Attribute {
            return builder.getStringAttr(value);
          },
          [&](const SmallVector<int64_t> &value) -> Attribute {
            return builder.getI64ArrayAttr(value);
          },
          [&](double value) -> Attribute {
            auto declared = dyn_cast_if_present<FloatAttr>(
                getDefaultAttr(op, setting.name));
            return builder.getFloatAttr(
                declared ? declared.getType() : builder.getF32Type(), value);
          }),
      setting.value);
}

Operation *GraphBuilder::createUnchecked(OperationName name,
                                         ArrayRef<Value> operands,
                                         ArrayRef<Setting> settings,
                                         unsigned count) {
  bool isLayer = name.hasInterface<dygraph::ConstructorOpInterface>();
  if ((operands.empty() && !isLayer) || llvm::is_contained(operands, Value()))
    fail(name.stripDialect() + " lacks an operand");
  if (hasFailed())
    return nullptr;
  OperationState state(loc, name);
  state.addOperands(operands);
  state.types.assign(
      count, isLayer ? builder.getType<dygraph::LayerType>()
                     : Type(UnrankedTensorType::get(builder.getF32Type())));
  for (const Setting &setting : settings)
    if (Attribute value = toAttribute(name, setting))
      state.addAttribute(setting.name, value);
  {
    // Creation would silently drop an attribute of the wrong kind.
    ScopedDiagnosticHandler capture(getContext(), [&](Diagnostic &diagnostic) {
      fail(name.stripDialect() + " " + diagnostic.str());
    });
    if (failed(name.verifyInherentAttrs(state.attributes,
                                        [&] { return emitError(loc); })))
      return nullptr;
  }
  return builder.create(state);
}

Value GraphBuilder::create(OperationName name, ArrayRef<Value> operands,
                           ArrayRef<Setting> settings) {
  return createAll(name, operands, settings, 1).front();
}

SmallVector<Value> GraphBuilder::createAll(OperationName name,
                                           ArrayRef<Value> operands,
                                           ArrayRef<Setting> settings,
                                           unsigned count) {
  Operation *op = createUnchecked(name, operands, settings, count);
  if (!op || failed(adopt(op)))
    return SmallVector<Value>(count);
  return op->getResults();
}

Value GraphBuilder::rebuild(Operation *op, ArrayRef<Value> operands) {
  return rebuildAll(op, operands).front();
}

SmallVector<Value> GraphBuilder::rebuildAll(Operation *op,
                                            ArrayRef<Value> operands) {
  SmallVector<Setting> settings;
  for (NamedAttribute attribute : op->getAttrDictionary())
    settings.push_back({attribute.getName(), attribute.getValue()});
  return createAll(op->getName(), operands, settings, op->getNumResults());
}

SmallVector<Value> GraphBuilder::expand(StringRef name,
                                        ArrayRef<Value> operands,
                                        ArrayRef<Setting> settings,
                                        unsigned count) {
  OperationName composite(name, getContext());
  if (!composite.hasInterface<DecomposableOpInterface>())
    fail("there is no composite op '" + name + "'");
  size_t position = created.size();
  createAll(composite, operands, settings, count);
  if (hasFailed())
    return SmallVector<Value>(count);
  Operation *op = created[position];
  SmallVector<Value> results =
      cast<DecomposableOpInterface>(op).decompose(*this);
  created.erase(created.begin() + position);
  shapes.forget(op);
  op->erase();
  return results;
}

LogicalResult GraphBuilder::adopt(Operation *op) {
  created.push_back(op);
  auto shaped = dyn_cast<ShapeOpInterface>(op);
  if (shaped)
    for (Value result : op->getResults())
      result.setType(UnrankedTensorType::get(builder.getF32Type()));
  {
    ScopedDiagnosticHandler capture(
        getContext(), [&](Diagnostic &diagnostic) { fail(diagnostic.str()); });
    if (failed(op->getName().verifyInvariants(op)) ||
        (op->getNumRegions() > 0 &&
         failed(op->getName().verifyRegionInvariants(op))))
      return failure();
  }
  if (isa<IfOp, WhileOp, FusedOp>(op)) {
    shapes.forget(op);
    std::string message;
    op->walk<WalkOrder::PreOrder>([&](Operation *nested) -> WalkResult {
      if (failed(shapes.add(nested, message)))
        fail(message);
      else
        shapes.refineType(nested);
      return failure(hasFailed());
    });
  }
  if (!shaped)
    return failure(hasFailed());

  // The first inference only finds the element type; `add` reports any error.
  Inference in(shapes);
  if (succeeded(checkRanked(op->getName(), op->getOperands(), in)) &&
      succeeded(shaped.inferShape(in)))
    for (auto [result, type] : llvm::zip(op->getResults(), in.getResultTypes()))
      result.setType(type);
  std::string message;
  if (failed(shapes.add(op, message)))
    fail(message);
  return failure(hasFailed());
}

SmallVector<Value> GraphBuilder::fill(Block &block,
                                      function_ref<SmallVector<Value>()> body) {
  if (hasFailed())
    return {};
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&block);
  size_t outside = created.size();
  SmallVector<Value> values = body();
  created.truncate(outside);
  if (!llvm::all_of(values, [](Value value) {
        return value && isa<RankedTensorType>(value.getType());
      }))
    fail("a branch or loop must give tensors of known rank");
  if (!hasFailed())
    YieldOp::create(builder, loc, values);
  return values;
}

Value GraphBuilder::constant(ElementsAttr value) {
  if (hasFailed())
    return {};
  auto *dialect = getContext()->getLoadedDialect<PaddleDialect>();
  Operation *op =
      dialect->materializeConstant(builder, value, value.getType(), loc);
  return succeeded(adopt(op)) ? op->getResult(0) : Value();
}

Value GraphBuilder::constant(const HostTensor &value) {
  return constant(value.toAttribute(getTensorName(loc)));
}

Value GraphBuilder::full(ArrayRef<int64_t> shape, Type elementType,
                         Number value) {
  if (std::string excess = findShapeExcess(shape, elementType); !excess.empty())
    return fail("full would have " + excess);
  if (!getByteSize(shape, elementType))
    return fail("full cannot have the shape " + describeShape(shape));
  HostTensor tensor(RankedTensorType::get(shape, elementType),
                    /*splat=*/!llvm::is_contained(shape, 0));
  if (tensor.size() > 0)
    tensor.set(0, value);
  return constant(tensor);
}

Value GraphBuilder::scalar(double value, Value like) {
  if (!like)
    return {};
  Type type = getElementTypeOrSelf(like);
  return full({}, type, Number::get(value, type));
}

Value GraphBuilder::integers(ArrayRef<int64_t> values) {
  return constant(builder.getI64TensorAttr(values));
}

Value GraphBuilder::cast(Value x, Type elementType) {
  return x && getElementTypeOrSelf(x) == elementType
             ? x
             : create<CastOp>({x}, {{"dtype", elementType}});
}

Value GraphBuilder::reshape(Value x, ArrayRef<int64_t> shape) {
  return create<ReshapeOp>({x, integers(shape)});
}

Value GraphBuilder::transpose(Value x, ArrayRef<int64_t> perm) {
  return create<TransposeOp>({x}, {{"perm", SmallVector<int64_t>(perm)}});
}

Value GraphBuilder::slice(Value x, int64_t axis, int64_t start, int64_t end) {
  return create<SliceOp>({x, integers({start}), integers({end})},
                         {{"axes", SmallVector<int64_t>{axis}}});
}

Value GraphBuilder::size(Value x, int64_t axis) {
  return slice(create<ShapeOp>({x}), 0, axis,
               axis == -1 ? INT64_MAX : axis + 1);
}

Value GraphBuilder::alignAt(Value x, int64_t axis, int64_t rank) {
  if (!x || axis + getRank(x) >= rank)
    return x;
  return create<UnsqueezeOp>(
      {x}, {{"axis", llvm::to_vector(llvm::seq(getRank(x), rank - axis))}});
}

Value GraphBuilder::fail(const Twine &message) {
  if (error.empty())
    error = message.str();
  return {};
}

void GraphBuilder::rollBack() {
  // An op may have been adopted after one that uses it.
  for (Operation *op : created)
    op->dropAllUses();
  for (Operation *op : llvm::reverse(created)) {
    shapes.forget(op);
    op->erase();
  }
  created.clear();
  error.clear();
}

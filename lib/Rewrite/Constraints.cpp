// The native constraints that paddle.pdll declares. One that fails says what it
// found, for `--explain-misses`.

#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isConstant(Value value) {
  return value.getDefiningOp() &&
         value.getDefiningOp()->hasTrait<OpTrait::ConstantLike>();
}

static bool isWeight(NativeCall &call) {
  Value value = call.value(0);
  while (value.getDefiningOp<ViewOpInterface>())
    value = value.getDefiningOp()->getOperand(0);
  return isa<BlockArgument>(value) || isConstant(value) ||
         call.miss("the value is computed at run time");
}

static bool allElements(NativeCall &call,
                        function_ref<bool(double, Type)> holds,
                        StringRef problem) {
  std::optional<HostTensor> data = HostTensor::get(call.value(0));
  if (!data)
    return call.miss("the value is not constant");
  return llvm::all_of(llvm::seq(data->isSplat() ? 1 : data->size()),
                      [&](int64_t i) {
                        return holds(data->getReal(i),
                                     data->getType().getElementType());
                      }) ||
         call.miss(problem);
}

static bool isFinite(NativeCall &call) {
  return allElements(
      call, [](double value, Type) { return std::isfinite(value); },
      "an element is not finite");
}

static bool isInvertible(NativeCall &call) {
  return allElements(
      call,
      [](double value, Type type) {
        return isa<FloatType>(type) &&
               FloatAttr::get(type, 1 / value).getValue().isNormal();
      },
      "an element has no reciprocal in its type");
}

static bool scalarOf(NativeCall &call) {
  std::optional<HostTensor> data = HostTensor::get(call.value(0));
  if (!data || !data->isSplat())
    return call.miss("the value is not one constant throughout");
  call.result =
      Builder(call.value(0).getContext()).getF64FloatAttr(data->getReal(0));
  return true;
}

static bool areNear(NativeCall &call) {
  std::optional<double> a = getNumber(call.attribute(0)),
                        b = getNumber(call.attribute(1));
  return (a && b &&
          isNear(*a, *b, cast<TypedAttr>(call.attribute(0)).getType())) ||
         call.miss("the numbers are " + describeAttribute(call.attribute(0)) +
                   " and " + describeAttribute(call.attribute(1)));
}

static bool feedsRounding(Value value, unsigned depth) {
  return depth > 0 && llvm::any_of(value.getUsers(), [&](Operation *user) {
           if (!isa<ElementwiseOpInterface, ViewOpInterface, ConcatOp>(user))
             return false;
           return isa<FloorOp, CeilOp>(user) ||
                  !isa<FloatType>(getElementTypeOrSelf(user->getResult(0))) ||
                  feedsRounding(user->getResult(0), depth - 1);
         });
}

static std::string describeShapeOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? describeShape(type) : "unknown";
}

static bool hasRank(NativeCall &call) {
  auto type = dyn_cast<RankedTensorType>(call.value(0).getType());
  return (type && type.getRank() == getNumber(call.attribute(1))) ||
         call.miss("the shape is " + describeShapeOf(call.value(0)) +
                   ", not of rank " + describeAttribute(call.attribute(1)));
}

static bool hasShape(NativeCall &call) {
  auto type = dyn_cast<RankedTensorType>(call.value(0).getType());
  auto sizes = dyn_cast<ArrayAttr>(call.attribute(1));
  auto fits = [](int64_t size, Attribute expected) {
    return getNumber(expected) == -1 || getNumber(expected) == size;
  };
  return (type && sizes && llvm::equal(type.getShape(), sizes, fits)) ||
         call.miss("the shape is " + describeShapeOf(call.value(0)) + ", not " +
                   describeAttribute(call.attribute(1)));
}

static bool haveSameType(NativeCall &call) {
  return call.shapes.haveSameType(call.value(0), call.value(1)) ||
         call.miss(llvm::formatv("{0} and {1} are not provably the same",
                                 call.value(0).getType(),
                                 call.value(1).getType()));
}

static bool haveEqualSize(NativeCall &call) {
  auto getSize = [&](unsigned i) -> std::optional<Dim> {
    auto axis = dyn_cast<IntegerAttr>(call.attribute(i + 1));
    if (!axis || !isa<RankedTensorType>(call.value(i).getType()))
      return std::nullopt;
    Shape shape = call.shapes.getShape(call.value(i));
    auto resolved = static_cast<size_t>(
        resolveAxis(call.value(i), axis.getValue().getSExtValue()));
    return resolved < shape.size() ? std::optional(shape[resolved])
                                   : std::nullopt;
  };
  return (getSize(0) && getSize(0) == getSize(2)) ||
         call.miss("those sizes of " + describeShapeOf(call.value(0)) +
                   " and " + describeShapeOf(call.value(2)) +
                   " are not provably equal");
}

static bool broadcastsTo(NativeCall &call) {
  Value value = call.value(0), like = call.value(1);
  auto fits = [&] {
    Shape own = call.shapes.getShape(value), sizes = call.shapes.getShape(like);
    return own.size() <= sizes.size() &&
           llvm::equal(
               own, ArrayRef(sizes).take_back(own.size()),
               [](Dim size, Dim other) { return size == 1 || size == other; });
  };
  return (isa<RankedTensorType>(value.getType()) &&
          isa<RankedTensorType>(like.getType()) && fits()) ||
         call.miss("the shape " + describeShapeOf(value) + " may enlarge " +
                   describeShapeOf(like));
}

static bool usesLastAxis(NativeCall &call) {
  Operation *op = call.op(0);
  auto axis = dyn_cast_if_present<IntegerAttr>(getAttrOrDefault(op, "axis"));
  if (!axis || op->getNumOperands() == 0 ||
      !isa<RankedTensorType>(op->getOperand(0).getType()))
    return call.miss("the op has no axis");
  return resolveAxis(op->getOperand(0), axis.getInt()) ==
             getRank(op->getOperand(0)) - 1 ||
         call.miss("the axis is " + Twine(axis.getInt()) + ", not the last");
}

static bool firstOfTrailingAxes(NativeCall &call) {
  auto reduction = dyn_cast<ReduceOpInterface>(call.op(0));
  if (!reduction)
    return call.miss("the op is no reduction");
  SmallVector<bool> reduced = reduction.getReducedAxes();
  if (reduced.empty() || !llvm::is_sorted(reduced))
    return call.miss("the axes " +
                     describeAttribute(getEffectiveAttr(reduction, "axis")) +
                     " are not the trailing ones");
  call.result = Builder(reduction.getContext())
                    .getI64IntegerAttr(-llvm::count(reduced, true));
  return true;
}

static bool swapsLastAxes(NativeCall &call) {
  auto op = dyn_cast<TransposeOp>(call.op(0));
  if (!op || getRank(op) < 2)
    return call.miss("the op is no transpose of matrices");
  auto order = llvm::map_to_vector(
      op.getPerm(), [&](int64_t axis) { return resolveAxis(op, axis); });
  std::swap(order.end()[-2], order.back());
  return llvm::is_sorted(order) ||
         call.miss("the permutation is " + describeAttribute(op.getPermAttr()));
}

static bool keepsOrder(NativeCall &call) {
  auto op = dyn_cast<ViewOpInterface>(call.op(0));
  if (!op || !isa<RankedTensorType>(op->getResult(0).getType()))
    return call.miss("the op is no view", NativeCall::unrelated);
  if (isa<ReshapeOp, FlattenOp, SqueezeOp, UnsqueezeOp>(*op))
    return true;
  Layout source = Layout::dense(call.shapes.getShape(op->getOperand(0)));
  std::optional<Layout> view = op.getView(source, call.shapes);
  return (view && view->offset == 0 && view->isRowMajor() &&
          view->getCount() == source.getCount()) ||
         call.miss("the op moves, drops or repeats elements",
                   NativeCall::unrelated);
}

static bool isLosslessCast(NativeCall &call) {
  auto op = dyn_cast<CastOp>(call.op(0));
  if (!op)
    return call.miss("the op is no cast");
  Type from = getElementTypeOrSelf(op.getX()), to = op.getDtype();
  auto real = dyn_cast<FloatType>(to);
  unsigned bits = from.getIntOrFloatBitWidth();
  bool holds = false;
  if (auto source = dyn_cast<FloatType>(from))
    holds = real && APFloat::isRepresentableBy(source.getFloatSemantics(),
                                               real.getFloatSemantics());
  else if (real)
    holds = bits <= real.getFPMantissaWidth();
  else
    holds = bits < to.getIntOrFloatBitWidth() &&
            (bits == 1 || from.isUnsignedInteger() || !to.isUnsignedInteger());
  return holds ||
         call.miss(llvm::formatv("{0} does not hold every {1}", to, from));
}

static bool combinedPaddings(NativeCall &call) {
  auto pad = dyn_cast<PadOp>(call.op(0));
  auto conv = dyn_cast<Conv2dOp>(call.op(1));
  if (!pad || !conv || getRank(pad) != 4)
    return call.miss("the ops are not a pad and a convolution");
  SmallVector<int64_t> added = pad.getPaddings(), total = conv.getPaddings();
  if (llvm::any_of(ArrayRef(added).take_front(4),
                   [](int64_t amount) { return amount != 0; }))
    return call.miss("the batch or the channels are padded");
  for (auto [amount, more] :
       llvm::zip_equal(total, ArrayRef(added).drop_front(4)))
    amount += more;
  call.result = Builder(conv.getContext()).getI64ArrayAttr(total);
  return true;
}

static bool defaultValuedAttrs(NativeCall &call) {
  Operation *op = call.op(0);
  if (!llvm::is_contained({"paddle", "dygraph"},
                          op->getName().getDialectNamespace()))
    return call.miss("the op is of another dialect", NativeCall::unrelated);
  SmallVector<StringRef> names;
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    StringRef name = attribute.getName();
    if (attribute.getValue() == getDefaultAttr(op->getName(), name) &&
        !llvm::is_contained(call.pass->keptAttrs, name) &&
        !llvm::is_contained(call.pass->keptAttrs,
                            (getTensorName(op->getLoc()) + ":" + name).str()))
      names.push_back(name);
  }
  if (names.empty())
    return call.miss("no attribute equals its default", NativeCall::unrelated);
  call.result = Builder(op->getContext()).getStrArrayAttr(names);
  return true;
}

/// The ops that follow `value` through elementwise ones include a transpose.
static bool feedsTranspose(Value value) {
  constexpr size_t maxOps = 32;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size() && i < maxOps; ++i) {
    for (Operation *user : reached[i].getUsers()) {
      if (isa<TransposeOp>(user))
        return true;
      if (isa<ElementwiseOpInterface>(user))
        reached.insert(user->getResult(0));
    }
  }
  return false;
}

/// A node is elementwise if it becomes such ops alone, on all of its inputs.
static bool isElementwise(NativeCall &call) {
  Operation *op = call.op(0);
  bool holds = isa<ElementwiseOpInterface>(op);
  if (op->getNumResults() == 1 && op->getNumOperands() > 0 &&
      canExpandOnnx(op)) {
    OpBuilder builder(op);
    GraphBuilder b(builder, call.shapes, op->getLoc());
    call.graph.getExpander().expand(op, b);
    auto isScalar = [](Operation *step) {
      return step->hasTrait<OpTrait::ConstantLike>() &&
             getRank(step->getResult(0)) == 0;
    };
    holds =
        !b.hasFailed() &&
        llvm::any_of(b.getCreated(), llvm::IsaPred<ElementwiseOpInterface>) &&
        llvm::all_of(b.getCreated(), [&](Operation *step) {
          return isa<ElementwiseOpInterface>(step) || isScalar(step);
        });
    b.rollBack();
  }
  return holds ||
         call.miss("the op is " + getOpName(op), NativeCall::unrelated);
}

/// The bounds of a slice along one axis, counted from the front and clamped.
static bool rangeOf(NativeCall &call) {
  auto slice = dyn_cast<SliceOp>(call.op(0));
  if (!slice || slice.getAxes().size() != 1)
    return call.miss("the op is no slice along one axis");
  int64_t axis = resolveAxis(slice.getX(), slice.getAxes().front());
  // With one unit stride, the view's offset and stride are a start and a step.
  Shape shape = call.shapes.getShape(slice.getX());
  Layout probe = {shape, Shape(shape.size(), 0), 0};
  probe.strides[axis] = 1;
  std::optional<Layout> view = slice.getView(probe, call.shapes);
  if (!view)
    return call.miss("the bounds are not known");
  Dim step = slice.getSteps().empty() ? 1 : slice.getSteps().front();
  Shape range = {axis, view->offset, view->sizes[axis], step};
  call.result = ArrayAttr::get(call.getContext(),
                               llvm::map_to_vector(range, [&](Dim size) {
                                 return toAttribute(size, call.getContext());
                               }));
  return true;
}

Natives paddle::listConstraints() {
  return {
      {"IsConstant",
       {"v:",
        [](NativeCall &call) {
          return isConstant(call.value(0)) ||
                 call.miss("the value is not constant", NativeCall::different);
        }}},
      {"AreConstant",
       {"V:",
        [](NativeCall &call) {
          return llvm::all_of(call.values(0), isConstant) ||
                 call.miss("a value is not constant");
        }}},
      {"AfterOthers",
       {"o:",
        [](NativeCall &call) { return !call.pass->sweeps.deferIfFirst(); }}},
      {"IsWeight", {"v:", isWeight}},
      {"IsSplat",
       {"v:",
        [](NativeCall &call) {
          return call.value(0).getDefiningOp<FullOp>() ||
                 call.miss("the value is not one constant throughout");
        }}},
      {"IsFloat",
       {"v:",
        [](NativeCall &call) {
          return isa<FloatType>(getElementTypeOrSelf(call.value(0))) ||
                 call.miss("the elements are no floats");
        }}},
      {"IsFinite", {"v:", isFinite}},
      {"IsInvertible", {"v:", isInvertible}},
      {"ScalarOf", {"v:a", scalarOf}},
      {"IsNear", {"aa:", areNear}},
      {"HasOneUse",
       {"v:",
        [](NativeCall &call) {
          return call.value(0).hasOneUse() ||
                 call.miss("the value has other uses");
        }}},
      {"FeedsRounding",
       {"v:",
        [](NativeCall &call) {
          return feedsRounding(call.value(0), /*depth=*/6) ||
                 call.miss("nothing rounds the value");
        }}},
      {"HasRank", {"va:", hasRank}},
      {"HasShape", {"va:", hasShape}},
      {"HaveSameType", {"vv:", haveSameType}},
      {"HaveEqualSize", {"vava:", haveEqualSize}},
      {"BroadcastsTo", {"vv:", broadcastsTo}},
      {"UsesLastAxis", {"o:", usesLastAxis}},
      {"FirstOfTrailingAxes", {"o:a", firstOfTrailingAxes}},
      {"SwapsLastAxes", {"o:", swapsLastAxes}},
      {"KeepsOrder", {"o:", keepsOrder}},
      {"IsLosslessCast", {"o:", isLosslessCast}},
      {"IsConvolution",
       {"o:",
        [](NativeCall &call) {
          return isa<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(
                     call.op(0)) ||
                 call.miss("the op is no convolution", NativeCall::unrelated);
        }}},
      {"CombinedPaddings", {"oo:a", combinedPaddings}},
      {"DefaultValuedAttrs", {"o:a", defaultValuedAttrs}},
      {"IsElementwise", {"o:", isElementwise}},
      {"RangeOf", {"o:a", rangeOf}},
      {"FeedsTranspose",
       {"v:",
        [](NativeCall &call) {
          return feedsTranspose(call.value(0)) ||
                 call.miss("no transpose follows", NativeCall::unrelated);
        }}},
  };
}

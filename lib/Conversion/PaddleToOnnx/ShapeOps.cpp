// Writes the ops that make, move and measure tensors, and control flow.

#include "Writer.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

static Value writeFull(FullOp op, Writer &w) {
  ShapedType type = op.getType();
  if (type.getNumElements() <= freeElements || (w.isFixed && w.opset < 8))
    return onnx::ConstantOp::create(w.b.getBuilder(), op.getLoc(), type,
                                    op.getValue());
  Attribute one =
      cast<DenseElementsAttr>(op.getValue()).resizeSplat(type.clone({1}));
  Value sizes = w.b.integers(type.getShape());
  if (w.opset < 9 || type.getElementType().isBF16())
    return w.node("Expand", {w.b.constant(cast<ElementsAttr>(one)), sizes});
  return w.node("ConstantOfShape", {sizes}, {{"value", one}},
                type.getElementType());
}

/// A constant shape for Reshape, where 0 copies a size and -1 is inferred. On
/// an empty tensor the two together fail, and a -1 on another axis than in
/// `asked` gives another shape. So a -1 stays where it is, or stands alone.
static std::optional<Ints>
findConstantShape(ArrayRef<Dim> from, ArrayRef<Dim> to, ArrayRef<Dim> asked) {
  Ints shape;
  for (auto [axis, size] : llvm::enumerate(to)) {
    bool isCopy = axis < from.size() && from[axis] == size;
    if (size == 0 && !isCopy)
      return std::nullopt;
    shape.push_back(size.isConstant() ? size.getOffset() : isCopy ? 0 : -1);
  }
  bool isAlone =
      !llvm::is_contained(shape, 0) && !llvm::is_contained(asked, -1);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == -1 && !isAlone && (asked.empty() || asked[axis] != -1))
      return std::nullopt;
  if (llvm::count(shape, -1) > 1)
    return std::nullopt;
  return shape;
}

/// A reshape in which 0 means 0.
static Value reshapeExactly(Writer &w, Value x, Value sizes, int64_t rank) {
  if (w.opset >= 14 || !w.isFixed)
    return w.node("Reshape", {x, sizes}, {{"allowzero", 1}});
  // Here a 0 copies, so an empty input first gets a 0 on the same axes.
  Ints column(rank, 1);
  column.front() = -1;
  Value zeros =
      w.cast(w.cast(sizes, getBoolType(x)), getElementTypeOrSelf(sizes));
  return w.node(
      "Reshape",
      {w.node("Expand", {w.node("Reshape", {x, w.b.integers(column)}), zeros}),
       sizes});
}

static Value writeReshape(ReshapeOp op, Writer &w) {
  Value x = op.getX();
  Shape from = w.getShape(x),
        target = w.b.getShapes().getElements(op.getShape());
  if (std::optional<Ints> shape =
          findConstantShape(from, w.getShape(op), target))
    return w.node("Reshape", {x, w.b.integers(*shape)});
  bool mayBeMisread = false;
  for (auto [axis, size] : llvm::enumerate(target))
    mayBeMisread |= op.getAllowZero() && size != -1 &&
                    !(size - 1).isNonNegative() &&
                    (axis >= from.size() || from[axis] != size);
  Value sizes = w.sizes(op.getShape());
  return mayBeMisread ? reshapeExactly(w, x, sizes, getRank(op))
                      : w.node("Reshape", {x, sizes});
}

static Value writeFlatten(FlattenOp op, Writer &w) {
  Expr x = w.wrap(op.getX());
  if (std::optional<Ints> shape =
          findConstantShape(w.getShape(x), w.getShape(op), /*asked=*/{}))
    return w.node("Reshape", {x, w.b.integers(*shape)});
  int64_t first = x.axis(op.getStartAxis()), end = x.axis(op.getStopAxis()) + 1;
  if (getRank(op) == 2)
    return w.node("Flatten", {x}, {{"axis", first == 0 ? end : 1}});
  return x.reshape(
      join({x.sizes(0, first), {x.count(first, end)}, x.sizes(end)}));
}

static Value writeSqueeze(SqueezeOp op, Writer &w) {
  Expr x = w.wrap(op.getX());
  if (Value window = writeLineWindow(op, w))
    return window;
  Ints axes = resolveAxes(x, op.getAxis());
  if (!op.getType().hasRank()) {
    // Which axes go is decided at run time.
    SmallVector<double> others(x.rank(), 1);
    for (int64_t axis : axes)
      others[axis] = 0;
    Expr shape = x.apply<ShapeOp>();
    Expr stays = ~equal(shape, 1) | Expr::vector(w.b, others, getBoolType(x));
    return w.node("Reshape", {x, w.node("Compress", {shape, stays})});
  }
  Shape shape = w.getShape(x);
  if (op.getIfOne())
    llvm::erase_if(axes, [&](int64_t axis) { return shape[axis] != 1; });
  llvm::sort(axes);
  return axes.empty() ? Value(x) : w.nodeWithList("Squeeze", x, "axes", axes);
}

static Value writeUnsqueeze(UnsqueezeOp op, Writer &w) {
  Ints axes = resolveAxes(op, op.getAxis());
  llvm::sort(axes);
  return axes.empty() ? op.getX()
                      : w.nodeWithList("Unsqueeze", op.getX(), "axes", axes);
}

static Value writeTranspose(TransposeOp op, Writer &w) {
  Value x = op.getX();
  Ints perm = resolveAxes(x, op.getPerm());
  for (TransposeOp inner; (inner = x.getDefiningOp<TransposeOp>());
       x = inner.getX())
    for (int64_t &axis : perm)
      axis = resolveAxis(x, inner.getPerm()[axis]);
  return llvm::is_sorted(perm) ? x : w.node("Transpose", {x}, {{"perm", perm}});
}

static Value writeExpand(ExpandOp op, Writer &w) {
  Shape target = w.b.getShapes().getElements(op.getShape());
  if (std::optional<Ints> known = getConstants(target)) {
    std::ranges::replace(*known, -1, 1);
    return w.node("Expand", {op.getX(), w.b.integers(*known)});
  }
  Value sizes = w.sizes(op.getShape());
  // Paddle's -1 is ONNX's 1.
  if (!llvm::all_of(target, [](Dim size) { return size.isNonNegative(); }))
    sizes = w.node("Abs", sizes);
  return w.node("Expand", {op.getX(), sizes});
}

static bool hasUnitSteps(SliceOp op) {
  return llvm::all_of(op.getSteps(), [](int64_t step) { return step == 1; });
}

static Value writeSlice(SliceOp op, Writer &w) {
  ShapeAnalysis &shapes = w.b.getShapes();
  Ints axes = resolveAxes(op.getX(), op.getAxes());
  if (axes.empty())
    return op.getX();
  std::optional<Ints> starts = getConstants(shapes.getElements(op.getStarts())),
                      ends = getConstants(shapes.getElements(op.getEnds()));
  if (w.opset < 10 && starts && ends && hasUnitSteps(op))
    return w.node("Slice", {op.getX()},
                  {{"starts", *starts}, {"ends", *ends}, {"axes", axes}});
  w.require(10, "a slice with steps or computed bounds");
  // Going backward, onnxruntime reads the largest integer as "to the start".
  Expr end = w.wrap(w.sizes(op.getEnds()));
  if (llvm::any_of(op.getSteps(), [](int64_t step) { return step < 0; }))
    end = min(end, INT32_MAX - 1);
  return w.node("Slice",
                {op.getX(), w.sizes(op.getStarts()), end, w.b.integers(axes),
                 hasUnitSteps(op) ? Value() : w.b.integers(op.getSteps())});
}

void to_onnx::writeSplits(Value x, Writer &w) {
  Shape shape = w.getShape(x);
  Block *block = w.b.getBuilder().getInsertionBlock();
  // By axis and start.
  std::map<std::pair<int64_t, int64_t>, SliceOp> slices;
  for (Operation *user : x.getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice || slice.getX() != x || slice->getBlock() != block ||
        slice->use_empty() || slice.getAxes().size() != 1 ||
        !hasUnitSteps(slice))
      continue;
    if (Dim start = w.b.getShapes().getElements(slice.getStarts())[0];
        start.isConstant())
      slices.try_emplace(
          {resolveAxis(x, slice.getAxes()[0]), start.getOffset()}, slice);
  }
  for (auto [axis, size] : llvm::enumerate(shape)) {
    SmallVector<SliceOp> parts;
    Ints sizes;
    for (int64_t start = 0; size.isConstant() && start < size.getOffset();
         start += sizes.back()) {
      auto next = slices.find({axis, start});
      if (next == slices.end() ||
          w.getShape(next->second)[axis].getStatic() < 1)
        break;
      sizes.push_back(
          w.getShape(parts.emplace_back(next->second))[axis].getOffset());
    }
    if (parts.size() < 2 || size != llvm::sum_of(sizes))
      continue;
    OpBuilder builder(*llvm::min_element(
        parts, [](SliceOp a, SliceOp b) { return a->isBeforeInBlock(b); }));
    GraphBuilder b(builder, w.b.getShapes(), parts.front().getLoc());
    SmallVector<Setting> settings = {{"axis", static_cast<int64_t>(axis)}};
    if (w.opset < 13)
      settings.push_back({"split", sizes});
    SmallVector<Value> results =
        Writer(b, w.opset, w.isFixed)
            .node("Split", {x, w.opset < 13 ? Value() : b.integers(sizes)},
                  settings,
                  llvm::map_to_vector(parts, [](SliceOp part) -> Type {
                    return part.getType();
                  }));
    if (b.hasFailed() || onnx::getOpType(results[0].getDefiningOp()) != "Split")
      return b.rollBack();
    results[0].getDefiningOp()->setDiscardableAttr(
        onnx::outputsAttrName,
        builder.getStrArrayAttr(llvm::map_to_vector(
            parts, [](SliceOp part) { return getTensorName(part.getLoc()); })));
    for (auto [part, result] : llvm::zip_equal(parts, results))
      part.replaceAllUsesWith(result);
  }
}

static Value writePad(PadOp op, Writer &w) {
  Ints paddings = op.getPaddings(), pads;
  for (size_t side : {0, 1})
    for (size_t i = side; i < paddings.size(); i += 2)
      pads.push_back(paddings[i]);
  if (w.opset < 11)
    return w.node("Pad", {op.getX()},
                  {{"pads", pads}, {"value", op.getValue()}});
  return w.node("Pad", {op.getX(), w.b.integers(pads),
                        w.b.scalar(op.getValue(), op.getX())});
}

SmallVector<Value> to_onnx::writeControlFlow(Operation *op, Writer &w) {
  OpBuilder &builder = w.b.getBuilder();
  Location loc = op->getLoc();
  SmallVector<Value> inputs = op->getOperands();
  SmallVector<StringRef> names = {"then_branch", "else_branch"};
  // Earlier opsets want the same sizes in both branches and in every turn.
  bool isStatic = llvm::all_of(op->getResultTypes(), [](Type type) {
    return cast<ShapedType>(type).hasStaticShape();
  });
  bool differs = llvm::any_of(op->getRegions(), [&](Region &region) {
    return getYielded(region).getTypes() != op->getResultTypes();
  });
  if (!isStatic && (!w.isFixed || differs))
    w.require(11, "a branch or loop with dynamic sizes");
  if (isa<WhileOp>(op)) {
    names = {"body"};
    inputs.insert(inputs.begin(),
                  onnx::NoneOp::create(builder, loc, builder.getNoneType()));
    Block &body = op->getRegion(0).front();
    body.insertArgument(0U, op->getOperand(0).getType(), loc);
    body.insertArgument(0U, RankedTensorType::get({}, builder.getI64Type()),
                        loc);
  }
  auto node = onnx::NodeOp::create(
      builder, loc, op->getResultTypes(), inputs,
      builder.getStringAttr(isa<WhileOp>(op) ? "Loop" : "If"), nullptr, nullptr,
      builder.getStrArrayAttr(names), names.size());
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), node.getGraphs())) {
    w.b.getShapes().forget(from);
    to.takeBody(from);
    Operation *yield = to.front().getTerminator();
    OpBuilder inner(yield);
    onnx::YieldOp::create(inner, loc, yield->getOperands());
    yield->erase();
  }
  return w.adopt(node);
}

template <typename OpType>
static Value writeDraw(OpType op, Writer &w) {
  SmallVector<Setting> settings;
  if (op.getSeed())
    settings.push_back({"seed", static_cast<double>(*op.getSeed())});
  if (op.getRepeats())
    w.loss = "in Paddle an op with a seed gives the same numbers on every "
             "run, and in ONNX it does not";
  Value like =
      w.b.create<ExpandOp>({w.b.full({}, op.getDtype(), {}), op.getShape()});
  return w.node(isa<UniformOp>(op) ? "RandomUniformLike" : "RandomNormalLike",
                {like}, settings, op.getDtype());
}

void to_onnx::addShapeHandlers(Handlers &handlers) {
  handlers.add<UniformOp>(writeDraw<UniformOp>);
  handlers.add<GaussianOp>(writeDraw<GaussianOp>);
  handlers.add<ArangeOp>([](ArangeOp op, Writer &w) {
    return w.node("Range", {w.scalar(op.getStart()), w.scalar(op.getEnd()),
                            w.scalar(op.getStep())});
  });
  handlers.add<ConcatOp>([](ConcatOp op, Writer &w) {
    return w.node("Concat", llvm::to_vector(op->getOperands()),
                  {{"axis", resolveAxis(op, op.getAxis())}});
  });
  handlers.add<ExpandOp>(writeExpand);
  handlers.add<FlattenOp>(writeFlatten);
  handlers.add<FullOp>(writeFull);
  handlers.add<PadOp>(writePad);
  handlers.add<ReshapeOp>(writeReshape);
  handlers.add<ShapeOp>(
      [](ShapeOp op, Writer &w) { return w.node("Shape", {op.getX()}); });
  handlers.add<SliceOp>(writeSlice);
  handlers.add<SqueezeOp>(writeSqueeze);
  handlers.add<TransposeOp>(writeTranspose);
  handlers.add<UnsqueezeOp>(writeUnsqueeze);
}

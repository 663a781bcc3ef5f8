// Writes the ops that move elements or deal in sizes.

#include "OpWriter.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

/// These ops have a second output, which only training needs.
static NativeOp viewOp(OpWriter &w, StringRef type, Type result) {
  NativeOp native(w, type);
  native.input("X", w.operand(0)).output("Out", result);
  if (!w.isPir)
    native.unused({"XShape"}, w.operand(0).type());
  return native;
}

static Ints resolveAxes(Value x, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) { return resolveAxis(x, axis); });
}

/// Paddle takes a 0 for a size if the input is empty, and else for a copy.
static Expr spell(ReshapeOp op, OpWriter &w) {
  Ints shape(w.getType().getShape());
  Expr sizes = w.wrap(op.getShape());
  if (w.getType().getNumDynamicDims() <= !llvm::is_contained(shape, 0)) {
    std::ranges::replace(shape, ShapedType::kDynamic, -1);
    sizes = w.wrap(w.integers(shape));
  }
  return viewOp(w, "reshape2", w.getType())
      .sizes("Shape", "shape", sizes)
      .create();
}

static Expr spell(FlattenOp op, OpWriter &w) {
  return viewOp(w, "flatten_contiguous_range", w.getType())
      .integer("start_axis", op.getStartAxis())
      .integer("stop_axis", op.getStopAxis())
      .create();
}

/// An open rank is declared as Paddle declares it, without the dynamic axes.
static Expr spell(SqueezeOp op, OpWriter &w) {
  Ints axes = resolveAxes(op.getX(), op.getAxis()), shape;
  if (axes.empty())
    return w.operand(0);
  auto input = cast<ShapedType>(op.getX().getType());
  for (auto [axis, size] : llvm::enumerate(input.getShape()))
    if (size > 1 || !llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
  return viewOp(w, "squeeze2", input.clone(shape))
      .integers("axes", axes)
      .create();
}

static Expr spell(UnsqueezeOp op, OpWriter &w) {
  Ints axes = resolveAxes(op, op.getAxis());
  llvm::sort(axes);
  return axes.empty() ? w.operand(0)
                      : viewOp(w, "unsqueeze2", w.getType())
                            .integers("axes", axes)
                            .create();
}

static Expr spell(TransposeOp op, OpWriter &w) {
  return viewOp(w, "transpose2", w.getType())
      .integers("axis", resolveAxes(op.getX(), op.getPerm()))
      .create();
}

/// Paddle keeps an axis only for a size of -1, and needs a size for every axis.
static Expr spell(ExpandOp op, OpWriter &w) {
  Expr x = w.operand(0), listed = w.wrap(op.getShape()).flatten();
  Shape target = w.getShapes().getElements(op.getShape()),
        input = w.getShapes().getShape(op.getX()),
        result = w.getShapes().getShape(op);
  if (input == result)
    return x;
  Exprs sizes;
  for (int64_t back = std::ssize(result); back > 0; --back) {
    Dim size = result.end()[-back],
        own = back <= x.rank() ? input.end()[-back] : 1;
    if (size.isConstant() || size == own) {
      sizes.push_back(size.isConstant() ? static_cast<double>(size.getOffset())
                                        : -1);
      continue;
    }
    Expr given = listed.at(0, std::ssize(target) - back);
    if (own != 1)
      sizes.push_back(where(equal(given, 1), -1, given));
    else
      sizes.push_back(
          target.end()[-back].isNonNegative() ? given : given.apply<AbsOp>());
  }
  return w.unary("expand_v2")
      .sizes("Shape", "shape", Expr::list(w, sizes))
      .create();
}

static Expr spell(SliceOp op, OpWriter &w) {
  Ints axes = resolveAxes(op.getX(), op.getAxes()), steps = op.getSteps();
  if (axes.empty())
    return w.operand(0);
  bool isStrided = llvm::any_of(steps, [](int64_t step) { return step != 1; });
  NativeOp native = w.native(isStrided ? "strided_slice" : "slice");
  if (isStrided)
    native.integers("strides", steps);
  bool isFixed =
      getKnownIntegers(w.operand(1)) && getKnownIntegers(w.operand(2));
  return native.input("Input", w.operand(0))
      .integers("axes", axes)
      .sizes("StartsTensor", "starts", w.operand(1))
      .sizes("EndsTensor", "ends", w.operand(2))
      .integers("infer_flags", Ints(axes.size(), isFixed ? 1 : -1))
      .integers("decrease_axis", {})
      .create();
}

static Expr spell(SetValueOp op, OpWriter &w) {
  Expr x = w.operand(0), value = w.operand(1);
  Ints axes = resolveAxes(op.getX(), op.getAxes()), steps = op.getSteps();
  steps.resize(axes.size(), 1);
  if (axes.empty())
    return value.expand(x.sizes());
  value = value.unsqueeze(llvm::to_vector(llvm::seq(x.rank() - value.rank())));
  auto longs = [](ArrayRef<int64_t> values) { return values.vec(); };
  NativeOp native = w.native("set_value");
  native.input("Input", x).input("ValueTensor", value);
  for (auto [slot, name, bounds] :
       {std::tuple("StartsTensorList", "starts", w.operand(2)),
        std::tuple("EndsTensorList", "ends", w.operand(3))}) {
    SmallVector<Value> list;
    if (std::optional<Ints> known = getKnownIntegers(bounds))
      native.attr(name, longs(*known));
    else
      for (int64_t i = 0; i < std::ssize(axes); ++i)
        list.push_back(w.slice(bounds.flatten(), 0, i, i + 1));
    if (!list.empty())
      native.input(slot, list);
  }
  return native.attr("axes", longs(axes))
      .attr("steps", longs(steps))
      .attr("decrease_axes", longs({}))
      .attr("none_axes", longs({}))
      .dtype("dtype", x.type())
      .create();
}

static Expr spell(ShapeOp op, OpWriter &w) {
  if (std::optional<Ints> known = getKnownIntegers(w.wrap(op)))
    return w.wrap(w.integers(*known));
  return NativeOp(w, "shape")
      .input("Input", w.operand(0))
      .output("Out", w.getType().clone(w.getBuilder().getI32Type()))
      .create()
      .toI64();
}

static Expr spell(ConcatOp op, OpWriter &w) {
  return w.native("concat")
      .input("X", llvm::to_vector(op.getInputs()))
      .integer("axis", resolveAxis(op, op.getAxis()))
      .create();
}

/// Paddle refuses a range that runs against its step, which is empty here.
static Expr spell(ArangeOp, OpWriter &w) {
  Expr start = w.operand(0).flatten(), end = w.operand(1).flatten(),
       step = w.operand(2).flatten();
  std::optional<double> known = getKnownNumber(step);
  end = !known       ? where(step < 0, min(start, end), max(start, end))
        : *known < 0 ? min(start, end)
                     : max(start, end);
  NativeOp native = w.native("range");
  if (w.isPir)
    native.dtype("dtype", start.type());
  return native.input("Start", start)
      .input("End", end)
      .input("Step", step)
      .create();
}

static Expr spell(PadOp op, OpWriter &w) {
  return w.unary("pad")
      .integers("paddings", op.getPaddings())
      .real("pad_value", op.getValue())
      .create();
}

/// Paddle can say only that every run repeats, and takes a seed of 0 for none.
template <typename OpType>
static NativeOp spellDraw(OpType op, OpWriter &w, StringRef type) {
  NativeOp native = w.native(type);
  native.sizes("ShapeTensor", "shape", w.operand(0).flatten())
      .dtype("dtype", op.getDtype())
      .integer("seed", op.getRepeats() ? op.getSeed().value_or(0) : 0);
  return native;
}

static Expr spell(UniformOp op, OpWriter &w) {
  return spellDraw(op, w, "uniform_random")
      .real("min", 0)
      .real("max", 1)
      .create();
}

static Expr spell(GaussianOp op, OpWriter &w) {
  return spellDraw(op, w, "gaussian_random")
      .real("mean", 0)
      .real("std", 1)
      .create();
}

Value paddle::spellShapeOp(OpWriter &w) {
  return llvm::TypeSwitch<Operation *, Value>(w.op)
      .Case<ReshapeOp, FlattenOp, SqueezeOp, UnsqueezeOp, TransposeOp, ExpandOp,
            SliceOp, SetValueOp, ShapeOp, ConcatOp, ArangeOp, PadOp, UniformOp,
            GaussianOp>([&](auto op) -> Value { return spell(op, w); })
      .Default(Value());
}

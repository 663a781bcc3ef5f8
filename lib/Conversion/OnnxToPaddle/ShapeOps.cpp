// Adapters for the ONNX ops that make, move and measure tensors.

#include "Adapters.h"

using namespace mlir;
using namespace mlir::paddle;

static Value convertShape(onnx::ShapeOp op, GraphBuilder &b) {
  Value shape = b.create<ShapeOp>({op.getX()});
  if (op.getStart() == 0 && !op.getEnd())
    return shape;
  return b.slice(shape, 0, op.getStart(),
                 op.getEnd().value_or(getRank(op.getX())));
}

static Value convertFlatten(onnx::FlattenOp op, GraphBuilder &b) {
  Value x = op.getX();
  int64_t rank = getRank(x), axis = resolveAxis(x, op.getAxis());
  if (axis < 0 || axis > rank)
    return b.fail("its axis is out of range");
  x = axis == rank ? b.create<UnsqueezeOp>({x}, {{"axis", Ints{-1}}})
                   : b.create<FlattenOp>({x}, {{"start_axis", axis}});
  if (axis == 0)
    return b.create<UnsqueezeOp>({x}, {{"axis", Ints{0}}});
  return axis == 1 ? x : b.create<FlattenOp>({x}, {{"stop_axis", axis - 1}});
}

static Value convertSqueeze(onnx::SqueezeOp op, GraphBuilder &b) {
  Ints axes = getList(b, op.getAxesInput(), op.getAxes(), "axes");
  if (!axes.empty())
    return b.create<SqueezeOp>({op.getX()}, {{"axis", axes}});
  if (!cast<ShapedType>(op.getX().getType()).hasStaticShape())
    return b.fail("without axes it needs a static shape");
  return b.create<SqueezeOp>(
      {op.getX()}, {{"axis", llvm::to_vector(llvm::seq(getRank(op.getX())))},
                    {"if_one", true}});
}

static Value convertUnsqueeze(onnx::UnsqueezeOp op, GraphBuilder &b) {
  return b.create<UnsqueezeOp>(
      {op.getX()},
      {{"axis", getList(b, op.getAxesInput(), op.getAxes(), "axes")}});
}

static Value convertTranspose(onnx::TransposeOp op, GraphBuilder &b) {
  return b.transpose(op.getX(),
                     op.getPerm().value_or(llvm::to_vector(
                         llvm::reverse(llvm::seq(getRank(op.getX()))))));
}

static Value convertConstantOfShape(onnx::ConstantOfShapeOp op,
                                    GraphBuilder &b) {
  std::optional<HostTensor> value = HostTensor::get(op.getValueAttr());
  if (value && value->size() != 1)
    return b.fail("its value must have one element");
  Value element =
      value ? b.full({}, value->getType().getElementType(), (*value)[0])
            : b.full({}, b.getBuilder().getF32Type(), {});
  return b.create<ExpandOp>({element, op.getShape()});
}

static Value convertSlice(onnx::SliceOp op, GraphBuilder &b) {
  Value starts = op.getStartsInput(), ends = op.getEndsInput();
  if (!isGiven(starts)) {
    starts = b.integers(op.getStarts().value_or(Ints()));
    ends = b.integers(op.getEnds().value_or(Ints()));
  }
  Ints axes = getList(b, op.getAxesInput(), op.getAxes(), "axes");
  if (axes.empty() && starts && ShapeAnalysis::hasElements(starts))
    axes = llvm::to_vector(
        llvm::seq(cast<ShapedType>(starts.getType()).getNumElements()));
  return b.create<SliceOp>(
      {op.getX(), starts, ends},
      {{"axes", axes}, {"steps", getList(b, op.getSteps(), {}, "steps")}});
}

static SmallVector<Value> convertSplit(onnx::SplitOp op, GraphBuilder &b) {
  auto type = cast<ShapedType>(op.getX().getType());
  int64_t axis = resolveAxis(op.getX(), op.getAxis()),
          count = op.getNumResults();
  if (axis < 0 || axis >= type.getRank() || type.isDynamicDim(axis))
    return {b.fail("its axis is out of range or of dynamic size")};
  int64_t size = type.getDimSize(axis);
  Ints sections = getList(b, op.getSplitInput(), op.getSplit(), "split");
  if (sections.empty()) {
    sections.assign(count, llvm::divideCeilSigned(size, count));
    if (op.getNumOutputs())
      sections.back() -= llvm::sum_of(sections) - size;
  }
  if (std::ssize(sections) != count ||
      !llvm::all_of(sections, llvm::isUInt<48>) ||
      llvm::sum_of(sections) != size)
    return {b.fail("it cannot cut size " + Twine(size) + " into these " +
                   Twine(count) + " parts")};
  SmallVector<Value> parts;
  int64_t end = 0;
  for (int64_t section : sections) {
    end += section;
    parts.push_back(b.slice(op.getX(), axis, end - section, end));
  }
  return parts;
}

static Value convertPad(onnx::PadOp op, GraphBuilder &b) {
  if (op.getMode() != "constant")
    return b.fail("mode '" + op.getMode() + "' is not supported");
  double value = op.getValue();
  if (isGiven(op.getValueInput()))
    if (auto constant = requireConstant(b, op.getValueInput(), "value");
        constant && constant->size() > 0)
      value = constant->getReal(0);
  Value x = op.getX();
  Ints pads = getList(b, op.getPadsInput(), op.getPads(), "pads");
  Ints axes =
      getList(b, op.getAxes(), llvm::to_vector(llvm::seq(getRank(x))), "axes");
  Ints paddings(2 * getRank(x));
  for (auto [i, listed] : llvm::enumerate(axes)) {
    int64_t axis = resolveAxis(x, listed);
    if (pads.size() != 2 * axes.size() || axis < 0 || axis >= getRank(x))
      return b.fail("its pads do not fit its axes");
    paddings[2 * axis] = pads[i];
    paddings[2 * axis + 1] = pads[axes.size() + i];
  }
  return b.create<PadOp>({x}, {{"paddings", paddings}, {"value", value}});
}

void paddle::addShapeAdapters(Adapters &adapters) {
  adapters.add(convertConstantOfShape);
  adapters.add(convertFlatten);
  adapters.add(convertPad);
  adapters.add(convertShape);
  adapters.add(convertSlice);
  adapters.add(convertSplit);
  adapters.add(convertSqueeze);
  adapters.add(convertTranspose);
  adapters.add(convertUnsqueeze);
}

// Adapters for ONNX's convolutions, pools and resizes.

#include "Adapters.h"

using namespace mlir;
using namespace mlir::paddle;

template <typename OpType>
static SmallVector<Setting> getSteps(OpType op, GraphBuilder &b) {
  Ints pads = op.getPads().value_or(Ints(4));
  if (getRank(op.getX()) != 4 || pads.size() != 4) {
    b.fail("only 2-D windows are supported");
    return {};
  }
  SmallVector<Setting> settings = {
      {"strides", op.getStrides().value_or(Ints{1, 1})}};
  if (op.getAutoPad() == "NOTSET")
    settings.push_back({"paddings", Ints{pads[0], pads[2], pads[1], pads[3]}});
  else if (op.getAutoPad() != "VALID")
    settings.push_back(
        {"padding_algorithm",
         StringRef(op.getAutoPad() == "SAME_UPPER" ? "SAME" : "SAME_LOWER")});
  return settings;
}

template <typename To, typename From>
static Value buildConv(From op, GraphBuilder &b, ArrayRef<Setting> more) {
  SmallVector<Setting> settings = getSteps(op, b);
  settings.append({{"dilations", op.getDilations().value_or(Ints{1, 1})},
                   {"groups", op.getGroup()}});
  llvm::append_range(settings, more);
  SmallVector<Value> operands = {op.getX(), op.getW()};
  if (isGiven(op.getB()))
    operands.push_back(op.getB());
  Value result = b.create<To>(operands, settings);
  std::optional<Ints> kernel = op.getKernelShape();
  if (result && kernel &&
      ArrayRef(*kernel) !=
          cast<ShapedType>(op.getW().getType()).getShape().drop_front(2))
    return b.fail("its kernel_shape is not that of its weights");
  return result;
}

static Value convertConv(onnx::ConvOp op, GraphBuilder &b) {
  return buildConv<Conv2dOp>(op, b, {});
}

static Value convertConvTranspose(onnx::ConvTransposeOp op, GraphBuilder &b) {
  if (op.getOutputShape() || op.getAutoPad().starts_with("SAME"))
    return b.fail("output_shape and SAME padding are not supported");
  return buildConv<Conv2dTransposeOp>(
      op, b, {{"output_padding", op.getOutputPadding().value_or(Ints{0, 0})}});
}

template <typename OpType>
static Value buildPool(OpType op, GraphBuilder &b, StringRef type,
                       bool exclusive) {
  SmallVector<Setting> settings = getSteps(op, b);
  if (op.getDilations().value_or(Ints{1, 1}) != Ints{1, 1})
    return b.fail("dilations are not supported");
  settings.append({{"pooling_type", type},
                   {"kernel_size", op.getKernelShape().value_or(Ints())},
                   {"exclusive", exclusive}});
  if (op.getCeilMode())
    settings.append({{"ceil_mode", true}, {"trim_last_window", true}});
  return b.create<Pool2dOp>({op.getX()}, settings);
}

static Value convertMaxPool(onnx::MaxPoolOp op, GraphBuilder &b) {
  return buildPool(op, b, "max", true);
}

static Value convertAveragePool(onnx::AveragePoolOp op, GraphBuilder &b) {
  return buildPool(op, b, "avg", op.getCountIncludePad() == 0);
}

template <typename From, typename To>
static Value convertGlobalPool(From op, GraphBuilder &b) {
  if (getRank(op.getX()) < 3)
    return b.fail("it needs an input of rank 3 or more");
  return b.create<To>(
      {op.getX()},
      {{"axis", llvm::to_vector(llvm::seq<int64_t>(2, getRank(op.getX())))},
       {"keepdim", true}});
}

static bool isEmpty(Value input) {
  return !isGiven(input) ||
         llvm::is_contained(cast<ShapedType>(input.getType()).getShape(), 0);
}

static Value convertResize(onnx::ResizeOp op, GraphBuilder &b) {
  Value x = op.getX();
  bool isNearest = op.getMode() == "nearest";
  if (getRank(x) != 4 || (!isNearest && op.getMode() != "linear") ||
      op.getAntialias() || op.getAxes() ||
      op.getKeepAspectRatioPolicy() != "stretch")
    return b.fail(
        "only plain nearest and linear resizing of NCHW images is supported");
  if (onnx::getOpset(op) < 11 && isNearest)
    return b.fail("nearest resizing before opset 11 is not supported");
  SmallVector<Setting> settings = {
      {"divide_by_scale", true},
      {"coordinate_mode", onnx::getOpset(op) < 11
                              ? StringRef("asymmetric")
                              : op.getCoordinateTransformationMode()}};
  if (isNearest)
    settings.push_back({"rounding", op.getNearestMode()});

  SmallVector<Value> operands = {x};
  if (isEmpty(op.getSizes())) {
    std::optional<HostTensor> scales =
        requireConstant(b, op.getScales(), "scales");
    if (!scales || scales->size() != 4 || scales->getReal(0) != 1 ||
        scales->getReal(1) != 1)
      return b.fail("only height and width can be scaled");
    settings.push_back(
        {"scale", Attribute(b.getBuilder().getF32ArrayAttr(
                      {static_cast<float>(scales->getReal(2)),
                       static_cast<float>(scales->getReal(3))}))});
  } else {
    Shape sizes = ShapeAnalysis::hasElements(op.getSizes())
                      ? b.getShapes().getElements(op.getSizes())
                      : Shape();
    Shape input = b.getShapes().getShape(x);
    if (sizes.size() != 4 || sizes[0] != input[0] || sizes[1] != input[1])
      return b.fail("its sizes must provably keep the batch and channels");
    operands.push_back(b.slice(op.getSizes(), 0, 2, 4));
  }
  return isNearest ? b.create<NearestInterpOp>(operands, settings)
                   : b.create<BilinearInterpOp>(operands, settings);
}

void paddle::addWindowAdapters(Adapters &adapters) {
  adapters.add(convertAveragePool);
  adapters.add(convertConv);
  adapters.add(convertConvTranspose);
  adapters.add(convertGlobalPool<onnx::GlobalAveragePoolOp, MeanOp>);
  adapters.add(convertGlobalPool<onnx::GlobalMaxPoolOp, MaxOp>);
  adapters.add(convertMaxPool);
  adapters.add(convertResize);
}

#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

using namespace mlir;
using namespace mlir::paddle;

bool WindowAxis::staysInside() const {
  if (padBefore != 0)
    return false;
  int64_t span = (kernel - 1) * dilation + 1;
  return (input - ((output - 1) * stride + span)).isNonNegative() ||
         (span == 1 && output == Dim::ceilDiv(input, stride));
}

static LogicalResult checkList(Inference &in, StringRef name,
                               ArrayRef<int64_t> values, size_t count,
                               int64_t least) {
  if (values.size() == count && llvm::all_of(values, [&](int64_t value) {
        return value >= least && value < (1 << 24);
      }))
    return success();
  return in.fail("needs " + Twine(count) + " " + name + " of at least " +
                 Twine(least));
}

template <size_t Axes, typename Adaptor>
static LogicalResult checkSteps(Adaptor op, Inference &in) {
  if (getRank(op.getX()) != Axes + 2)
    return in.fail("takes an input of rank " + Twine(Axes + 2) + ", not " +
                   Twine(getRank(op.getX())));
  return success(
      succeeded(checkList(in, "strides", op.getStrides(), Axes, 1)) &&
      succeeded(checkList(in, "paddings", op.getPaddings(), 2 * Axes, 0)) &&
      succeeded(checkList(in, "dilations", op.getDilations(), Axes, 1)));
}

/// A window whose outputs are still to be found.
template <size_t Axes, typename Adaptor>
static auto makeWindow(Adaptor op, ArrayRef<Dim> input,
                       ArrayRef<int64_t> kernel) {
  SmallVector<int64_t> paddings = op.getPaddings(), strides = op.getStrides(),
                       dilations = op.getDilations();
  std::array<WindowAxis, Axes> window;
  for (size_t i = 0; i < Axes; ++i)
    window[i] = {input[2 + i], 0,          paddings[2 * i], paddings[2 * i + 1],
                 kernel[i],    strides[i], dilations[i]};
  return window;
}

/// How far the window can move.
static Dim getTravel(const WindowAxis &axis) {
  return axis.input + axis.padBefore + axis.padAfter -
         ((axis.kernel - 1) * axis.dilation + 1);
}

static void slide(WindowAxis &axis, StringRef algorithm,
                  bool ceilMode = false) {
  if (algorithm != "EXPLICIT") {
    axis.padBefore = axis.padAfter = 0;
    axis.output = Dim::ceilDiv(axis.input, axis.stride);
    Dim total = Dim::max((axis.output - 1) * axis.stride - getTravel(axis), 0);
    axis.padBefore = Dim::floorDiv(algorithm == "SAME" ? total : total + 1, 2);
    axis.padAfter = total - axis.padBefore;
    return;
  }
  // Paddle and onnxruntime round toward zero, so a window that overhangs by
  // less than a stride still counts once.
  Dim travel = getTravel(axis) + (ceilMode ? axis.stride - 1 : 0);
  bool mayOverhang =
      axis.stride > 1 && !(travel - axis.input + 1).isNonNegative();
  axis.output =
      Dim::floorDiv(mayOverhang ? Dim::max(travel, 0) : travel, axis.stride) +
      1;
}

static void requireRoom(ArrayRef<WindowAxis> window, Inference &in) {
  constexpr std::array names = {"depth", "height", "width"};
  for (auto [name, axis] :
       llvm::zip(ArrayRef(names).take_back(window.size()), window))
    in.requireAtLeast(
        axis.input,
        Dim::max(axis.input - getTravel(axis) - (axis.stride - 1), 1),
        Twine("has an input of ") + name + " {0}, but needs at least {1}");
}

static ArrayRef<int64_t> getFilterShape(Value filter) {
  return cast<ShapedType>(filter.getType()).getShape();
}

static LogicalResult setWindowResult(Value x, Dim channels,
                                     ArrayRef<WindowAxis> window,
                                     Inference &in) {
  Shape result = {in.getShape(x)[0], channels};
  for (const WindowAxis &axis : window)
    result.push_back(axis.output);
  return in.setResult(result, x);
}

template <size_t Axes, typename Adaptor>
static LogicalResult checkConv(Adaptor op, Inference &in) {
  if (failed(checkSteps<Axes>(op, in)) ||
      failed(checkList(in, "static filter sizes",
                       getFilterShape(op.getFilter()), Axes + 2, 1)))
    return failure();
  int64_t groups = op.getGroups(), channels = getFilterShape(op.getFilter())[0];
  if (groups < 1 || channels % groups != 0)
    return in.fail("has " + Twine(groups) +
                   " groups, which do not divide its filter's " +
                   Twine(channels) + " channels");
  return success();
}

template <typename Adaptor>
static LogicalResult finishConv(Adaptor op, ArrayRef<WindowAxis> window,
                                int64_t inputs, int64_t outputs,
                                Inference &in) {
  Shape input = in.getShape(op.getX());
  in.requireEqual(
      input[1], inputs,
      "has an input of {0} channels, but its filter and groups take {1}");
  if (op.getBias() && in.getShape(op.getBias()) != Shape{outputs})
    return in.fail("needs a bias of shape " + Twine(outputs));
  return setWindowResult(op.getX(), outputs, window, in);
}

template <size_t Axes, typename Adaptor>
static auto getConvWindow(Adaptor op, ArrayRef<Dim> input) {
  auto window =
      makeWindow<Axes>(op, input, getFilterShape(op.getFilter()).drop_front(2));
  for (WindowAxis &axis : window)
    slide(axis, op.getPaddingAlgorithm());
  return window;
}

template <size_t Axes, typename Adaptor>
static LogicalResult inferConv(Adaptor op, Inference &in) {
  if (failed(checkConv<Axes>(op, in)))
    return failure();
  auto window = getConvWindow<Axes>(op, in.getShape(op.getX()));
  requireRoom(window, in);
  ArrayRef<int64_t> filter = getFilterShape(op.getFilter());
  return finishConv(op, window, filter[1] * op.getGroups(), filter[0], in);
}

LogicalResult Conv2dIntegerOp::infer(Adaptor op, Inference &in) {
  if (failed(checkConv<2>(op, in)))
    return failure();
  if (getRank(op.getXZero()) != 0)
    return in.fail("needs one zero point for all of its input");
  Shape input = in.getShape(op.getX()), filter = in.getShape(op.getFilter());
  in.requireBroadcast(in.getShape(op.getFilterZero()), filter, "a zero point");
  Window window = getConvWindow<2>(op, input);
  requireRoom(window, in);
  in.requireEqual(
      input[1], filter[1] * op.getGroups(),
      "has an input of {0} channels, but its filter and groups take {1}");
  return in.setResult({input[0], filter[0], window[0].output, window[1].output},
                      IntegerType::get(op.getX().getContext(), 32));
}

Window Conv2dIntegerOp::getWindow(ShapeAnalysis &shapes) {
  return getConvWindow<2>(Adaptor(*this), shapes.getShape(getX()));
}

/// Here the window slides over the output: tap k of input i goes to output
/// i * stride + k * dilation - padBefore.
template <size_t Axes, typename Adaptor>
static auto getTransposedWindow(Adaptor op, ArrayRef<Dim> input) {
  auto window =
      makeWindow<Axes>(op, input, getFilterShape(op.getFilter()).drop_front(2));
  for (auto [axis, extra] : llvm::zip(window, op.getOutputPadding()))
    axis.output = (axis.input - 1) * axis.stride +
                  (axis.kernel - 1) * axis.dilation + 1 + extra -
                  axis.padBefore - axis.padAfter;
  return window;
}

template <size_t Axes, typename Adaptor>
static LogicalResult inferTransposed(Adaptor op, Inference &in) {
  if (failed(checkConv<Axes>(op, in)) ||
      failed(checkList(in, "output paddings", op.getOutputPadding(), Axes, 0)))
    return failure();
  auto window = getTransposedWindow<Axes>(op, in.getShape(op.getX()));
  for (const WindowAxis &axis : window)
    in.requireAtLeast(axis.input, 1, "has an empty input");
  ArrayRef<int64_t> filter = getFilterShape(op.getFilter());
  return finishConv(op, window, filter[0], filter[1] * op.getGroups(), in);
}

template <size_t Axes, typename Adaptor>
static auto getPoolWindow(Adaptor op, ArrayRef<Dim> input) {
  auto window = makeWindow<Axes>(op, input, op.getKernelSize());
  for (WindowAxis &axis : window) {
    if (op.getAdaptive()) {
      axis.output = axis.kernel;
      continue;
    }
    slide(axis, op.getPaddingAlgorithm(), op.getCeilMode());
    if (op.getCeilMode() && op.getTrimLastWindow())
      axis.output = Dim::min(
          axis.output, Dim::ceilDiv(axis.input + axis.padBefore, axis.stride));
  }
  return window;
}

template <size_t Axes, typename Adaptor>
static LogicalResult inferPool(Adaptor op, Inference &in) {
  if (failed(checkSteps<Axes>(op, in)) ||
      failed(checkList(in, "kernel sizes", op.getKernelSize(), Axes, 1)))
    return failure();
  Shape input = in.getShape(op.getX());
  auto window = getPoolWindow<Axes>(op, input);
  if (!op.getAdaptive())
    requireRoom(window, in);
  return setWindowResult(op.getX(), input[1], window, in);
}

static LogicalResult inferInterp(Value x, Value size,
                                 std::optional<SmallVector<float>> scale,
                                 Inference &in) {
  Shape result = in.getShape(x);
  if (result.size() != 4)
    return in.fail("takes an input of rank 4, not " + Twine(result.size()));
  if (!size && !scale)
    return in.fail("needs a size or a scale");
  if (scale && (scale->size() != 2 || !llvm::all_of(*scale, [](float f) {
                  return f > 0 && std::isfinite(f);
                })))
    return in.fail("needs 2 positive scales");
  Shape target;
  if (!size && scale) {
    target = {Dim::scale(result[2], scale->front()),
              Dim::scale(result[3], scale->back())};
  } else {
    FailureOr<Shape> elements = in.getElements(size, "size");
    if (failed(elements) || elements->size() != 2)
      return in.fail("needs a size of 2 elements");
    target = *elements;
  }
  for (int i = 0; i < 2; ++i)
    in.requireAtLeast(std::exchange(result[2 + i], target[i]), 1,
                      "has an empty input");
  return in.setResult(result, x);
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Window.cpp.inc"

void PaddleDialect::addWindowOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Window.cpp.inc"
      >();
}

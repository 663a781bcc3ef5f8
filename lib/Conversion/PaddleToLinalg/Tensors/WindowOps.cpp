// Convolutions and pools as named ops. Those have no padding of their own, so
// their input is padded first.

#include "../Generator.h"
#include "TensorBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::paddle;

/// A constant bound on how far the last window reaches past the padding.
/// Padding more than is read does no harm, and keeps the amounts static.
static int64_t getOverhang(const WindowAxis &axis, bool ceilMode) {
  int64_t span = (axis.kernel - 1) * axis.dilation + 1;
  Dim padding = axis.padBefore + axis.padAfter;
  Dim exact = (axis.output - 1) * axis.stride + span - axis.input - padding;
  if (exact.isConstant())
    return std::max<int64_t>(exact.getOffset(), 0);
  // Only SAME gives dynamic padding, and it covers every window.
  if (!padding.isConstant())
    return 0;
  // Without ceil_mode, only an input that is smaller than the window overhangs.
  return ceilMode ? axis.stride - 1
                  : std::clamp<int64_t>(span - 1 - padding.getOffset(), 0,
                                        axis.stride - 1);
}

/// Drops the last rows and columns if no window reaches them. IREE needs that
/// where an axis has one output.
static SizedTensor trimImage(SizedTensor x, ArrayRef<WindowAxis> window,
                             TensorBuilder &t) {
  auto type = cast<RankedTensorType>(x.value.getType());
  if (!type.hasStaticShape())
    return x;
  SmallVector<int64_t> sizes(type.getShape());
  for (auto [size, axis] : llvm::zip(llvm::drop_begin(sizes, 2), window))
    if (axis.output == 1)
      size = std::min(size, (axis.kernel - 1) * axis.dilation + 1);
  if (ArrayRef(sizes) == type.getShape())
    return x;
  SmallVector<OpFoldResult> zeros(sizes.size(), t.b.getIndexAttr(0)),
      ones(sizes.size(), t.b.getIndexAttr(1));
  x.value = tensor::ExtractSliceOp::create(
      t.b, x.value, zeros, getAsIndexOpFoldResult(t.b.getContext(), sizes),
      ones);
  x.shape.assign(sizes.begin(), sizes.end());
  return x;
}

static SizedTensor padImage(const SizedTensor &x, ArrayRef<WindowAxis> window,
                            bool ceilMode, double value, TensorBuilder &t) {
  Shape before = {0, 0}, after = {0, 0};
  for (const WindowAxis &axis : window) {
    before.push_back(axis.padBefore);
    after.push_back(axis.padAfter + getOverhang(axis, ceilMode));
  }
  return trimImage(t.pad(x, before, after, value), window, t);
}

template <typename OpType>
static SizedTensor slide(const SizedTensor &x, const SizedTensor &filter,
                         SizedTensor init, ArrayRef<WindowAxis> window,
                         TensorBuilder &t) {
  SmallVector<int64_t> strides, dilations;
  for (const WindowAxis &axis : window) {
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
  }
  init.value =
      OpType::create(t.b, TypeRange(init.value.getType()),
                     ValueRange{x.value, filter.value}, ValueRange(init.value),
                     t.b.getI64TensorAttr(strides),
                     t.b.getI64TensorAttr(dilations))
          .getResult(0);
  return init;
}

/// Makes `axis` two axes, the first of them for the groups.
static Shape splitGroups(Shape shape, int64_t axis, int64_t groups) {
  shape[axis] = Dim::floorDiv(shape[axis], groups);
  shape.insert(shape.begin() + axis, groups);
  return shape;
}

template <typename DenseOp, typename DepthwiseOp, typename OpType>
static std::optional<SizedTensor> convertConv(OpType op, TensorBuilder &t) {
  auto window = op.getWindow(t.shapes);
  SizedTensor x = t.lookup(op.getX()), filter = t.lookup(op.getFilter());
  int64_t groups = op.getGroups();
  bool isDepthwise = filter.shape[0] == groups && filter.shape[1] == 1;
  if (groups > 1 && !isDepthwise && window.size() != 2)
    return std::nullopt;

  Shape input = x.shape, shape = t.shapes.getShape(op);
  input[1] = filter.shape[1] * groups;
  x = padImage(t.assume(x.value, input, x.elementType), window,
               /*ceilMode=*/false, 0, t);
  if (groups == 1)
    return slide<DenseOp>(x, filter, t.fill(shape, x.elementType, {}), window,
                          t);
  if (isDepthwise) {
    Shape taps = filter.shape;
    taps.erase(taps.begin() + 1);
    filter = t.reshape(filter, taps);
    return slide<DepthwiseOp>(x, filter, t.fill(shape, x.elementType, {}),
                              window, t);
  }
  x = t.reshape(x, splitGroups(x.shape, 1, groups));
  filter = t.reshape(filter, splitGroups(filter.shape, 0, groups));
  SizedTensor zeros = t.fill(splitGroups(shape, 1, groups), x.elementType, {});
  return t.reshape(
      slide<linalg::Conv2DNgchwGfchwOp>(x, filter, zeros, window, t), shape);
}

/// An adaptive pool is an ordinary one if its cells divide the input.
static bool makeRegular(WindowAxis &axis) {
  int64_t input = axis.input.getOffset(), cells = axis.output.getOffset();
  if (!axis.input.isConstant() || input == 0 || input % cells != 0)
    return false;
  axis = {input, cells, 0, 0, input / cells, input / cells, 1};
  return true;
}

/// The largest element or the sum of each window of a padded image.
static SizedTensor reduceWindows(SizedTensor x, ArrayRef<WindowAxis> window,
                                 bool isMax, double start, TensorBuilder &t) {
  // In three dimensions, linalg only has pools with the channels last.
  bool isVolume = window.size() == 3;
  Shape shape = {x.shape[0]}, kernel;
  for (const WindowAxis &axis : window) {
    shape.push_back(axis.output);
    kernel.push_back(axis.kernel);
  }
  shape.insert(isVolume ? shape.end() : shape.begin() + 1, x.shape[1]);
  if (isVolume)
    x = t.transpose(x, {0, 2, 3, 4, 1});
  SizedTensor taps = t.empty(kernel, x.elementType),
              init = t.fill(shape, x.elementType, {.real = start});
  if (!isVolume)
    return isMax ? slide<linalg::PoolingNchwMaxOp>(x, taps, init, window, t)
                 : slide<linalg::PoolingNchwSumOp>(x, taps, init, window, t);
  return t.transpose(
      isMax ? slide<linalg::PoolingNdhwcMaxOp>(x, taps, init, window, t)
            : slide<linalg::PoolingNdhwcSumOp>(x, taps, init, window, t),
      {0, 4, 1, 2, 3});
}

template <typename OpType>
static std::optional<SizedTensor> convertPool(OpType op, TensorBuilder &t) {
  auto window = op.getWindow(t.shapes);
  if (op.getAdaptive() && !llvm::all_of(window, makeRegular))
    return std::nullopt;
  SizedTensor x = t.lookup(op.getX());
  Formula element = Formula::input(0, x.elementType);
  bool isMax = op.getPoolingType() == "max";
  double start = isMax ? getPoolFloor(x.elementType) : 0;
  // Our max pool passes over a NaN, and linalg's would return it.
  if (isMax)
    x = t.map(select(isNan(element), start, element), x, x.shape);
  SizedTensor pooled = reduceWindows(
      padImage(x, window, op.getCeilMode(), start, t), window, isMax, start, t);
  if (isMax)
    return pooled;

  double taps = 1;
  bool countsAllTaps = true;
  for (const WindowAxis &axis : window) {
    taps *= static_cast<double>(axis.kernel);
    bool skipsPadding =
        op.getExclusive() && axis.padBefore + axis.padAfter != 0;
    countsAllTaps &= !skipsPadding && getOverhang(axis, op.getCeilMode()) == 0;
  }
  if (countsAllTaps)
    return t.map(element / taps, pooled, pooled.shape);
  Shape plane = pooled.shape;
  plane[0] = plane[1] = 1;
  SizedTensor counts = t.generate(plane, [&](Generator &g) {
    g.generate([&](const Generator::Indices &at) {
      return generatePoolCount(op, t.shapes, g, at);
    });
  });
  return t.map(element / Formula::input(1, x.elementType), {pooled, counts},
               pooled.shape);
}

std::optional<SizedTensor> paddle::convertWindowOp(Operation *op,
                                                   TensorBuilder &t) {
  return llvm::TypeSwitch<Operation *, std::optional<SizedTensor>>(op)
      .Case([&](Conv2dOp conv) {
        return convertConv<linalg::Conv2DNchwFchwOp,
                           linalg::DepthwiseConv2DNchwChwOp>(conv, t);
      })
      .Case([&](Conv3dOp conv) {
        return convertConv<linalg::Conv3DNcdhwFcdhwOp,
                           linalg::DepthwiseConv3DNcdhwCdhwOp>(conv, t);
      })
      .Case<Pool2dOp, Pool3dOp>([&](auto pool) { return convertPool(pool, t); })
      .Default([](Operation *) { return std::nullopt; });
}

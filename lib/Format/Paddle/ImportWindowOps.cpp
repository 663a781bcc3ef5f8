// Convolutions, pools and resizes.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

namespace {
struct Steps {
  Ints strides, paddings;
  bool padsSame = false;

  SmallVector<Setting> getSettings() const {
    SmallVector<Setting> settings = {{"strides", strides},
                                     {"paddings", paddings}};
    if (padsSame)
      settings.push_back({"padding_algorithm", StringRef("SAME")});
    return settings;
  }
};
} // namespace

/// A file has one padding for each axis, or one before and one after it.
static Steps readSteps(OpReader &op, size_t axes) {
  Steps steps = {op.getInts("strides", Ints(axes, 1)), {}};
  Ints listed = op.getInts("paddings", Ints(axes, 0));
  for (int64_t padding : listed)
    steps.paddings.append(listed.size() == axes ? 2 : 1, padding);
  std::string algorithm = op.getString("padding_algorithm", "EXPLICIT");
  steps.padsSame = algorithm == "SAME";
  if (steps.padsSame || algorithm == "VALID")
    steps.paddings.assign(2 * axes, 0);
  else if (algorithm != "EXPLICIT")
    op.refuse("padding_algorithm '" + algorithm + "'");
  return steps;
}

static Expr buildWindow(OpReader &op, WindowKind kind, size_t axes,
                        ArrayRef<Value> operands, ArrayRef<Setting> settings) {
  if (!op.hasFailed() &&
      op.wrap(operands.front()).rank() != static_cast<int64_t>(axes) + 2)
    op.reject("needs an input of rank " + Twine(axes + 2));
  return op.wrap(op.hasFailed() ? Value()
                                : buildWindowOp(op, kind, operands, settings));
}

static void appendFilterSettings(OpReader &op, size_t axes, bool padsSame,
                                 SmallVector<Setting> &settings) {
  // Paddle drops the dilation when it pads SAME.
  Ints dilations = op.getInts("dilations", Ints(axes, 1));
  settings.append({{"dilations", padsSame ? Ints(axes, 1) : dilations},
                   {"groups", op.getInt("groups", 1)}});
}

template <size_t axes>
static void importConv(OpReader &op) {
  Steps steps = readSteps(op, axes);
  SmallVector<Setting> settings = steps.getSettings();
  appendFilterSettings(op, axes, steps.padsSame, settings);
  op.output(
      "Output",
      withChannelsFirst(op, op.input("Input"), "data_format", [&](auto &x) {
        return buildWindow(op, WindowKind::Conv, axes, {x, op.input("Filter")},
                           settings);
      }));
}

/// SAME paddings and an `output_size` may depend on the input's size, so they
/// cut a result that is large enough.
template <size_t axes>
static Expr buildConvTranspose(OpReader &op, const Expr &x) {
  Steps steps = readSteps(op, axes);
  bool padsSame = std::exchange(steps.padsSame, false);
  Expr filter = op.input("Filter");
  Exprs sizes = op.unpack(op.sizes({}, "output_size"));
  Ints extra = op.getInts("output_padding");
  if (steps.strides.size() != axes || llvm::is_contained(steps.strides, 0) ||
      (!sizes.empty() && sizes.size() != axes))
    return op.reject("needs a stride and a size for each spatial axis");
  if (!sizes.empty())
    extra = llvm::map_to_vector(steps.strides,
                                [](int64_t stride) { return stride - 1; });
  SmallVector<Setting> settings = steps.getSettings();
  appendFilterSettings(op, axes, padsSame, settings);
  if (!extra.empty())
    settings.push_back({"output_padding", extra});
  Expr y =
      buildWindow(op, WindowKind::ConvTranspose, axes, {x, filter}, settings);
  for (size_t i = 0; i < axes && (padsSame || !sizes.empty()); ++i) {
    auto axis = static_cast<int64_t>(i) + 2;
    Expr total = op.literal(0);
    if (padsSame)
      total = max(filter.size(axis) - 1 -
                      remainder(x.size(axis) - 1, whole(steps.strides[i])),
                  Expr(0));
    Expr start = floorDivide(total, 2),
         size = sizes.empty() ? y.size(axis) - total : sizes[i];
    y = y.slice(axis, start, size + start).unflatten(axis, size);
  }
  return op.has("Bias") ? y + op.input("Bias").alignAt(1, y.rank()) : y;
}

template <size_t axes>
static void importConvTranspose(OpReader &op) {
  auto build = [&](const Expr &x) { return buildConvTranspose<axes>(op, x); };
  Expr x = op.input("Input");
  // Paddle's kernel knows channels last only as "NHWC", even in three axes.
  op.output("Output", op.getString("data_format", "NCHW") == "NDHWC"
                          ? build(x)
                          : withChannelsFirst(op, x, "data_format", build));
}

static SmallVector<Setting> readPool(OpReader &op, size_t axes, bool isMax) {
  SmallVector<Setting> settings = readSteps(op, axes).getSettings();
  bool global = op.getBool("global_pooling", false),
       adaptive = op.getBool("adaptive", false) || global;
  settings.append({{"ceil_mode", op.getBool("ceil_mode", false)},
                   {"exclusive", op.getBool("exclusive", true)}});
  if (adaptive)
    settings = {{"adaptive", true}};
  op.ignore({"ksize"});
  settings.append(
      {{"kernel_size", global ? Ints(axes, 1) : op.getInts("ksize")},
       {"pooling_type", StringRef(isMax ? "max" : "avg")}});
  return settings;
}

/// Whether Paddle may give the pool a last window that lies outside the input.
static bool addsWindowOutside(OpReader &op) {
  if (!op.getBool("ceil_mode", false) || op.getBool("adaptive", false) ||
      op.getBool("global_pooling", false) ||
      op.getString("padding_algorithm", "") != "SAME")
    return false;
  return llvm::any_of(
      llvm::zip(op.getInts("strides"), op.getInts("ksize")),
      [](auto pair) { return std::get<0>(pair) > std::get<1>(pair); });
}

template <size_t axes>
static void importPool(OpReader &op) {
  std::string type = op.getString("pooling_type", "");
  if (type != "max" && type != "avg")
    op.refuse("pooling_type '" + type + "'");
  if (addsWindowOutside(op))
    op.refuse("ceil_mode, SAME padding and a stride above the kernel size");
  op.output(
      "Out", withChannelsFirst(op, op.input("X"), "data_format", [&](auto &x) {
        Expr y = buildWindow(op, WindowKind::Pool, axes, {x},
                             readPool(op, axes, type == "max"));
        return y ? y * getPaddleAverageFactor(Value(y).getDefiningOp(), y) : y;
      }));
}

template <size_t axes>
static void importPoolWithIndex(OpReader &op) {
  Expr x = op.input("X");
  SmallVector<Setting> settings = readPool(op, axes, /*isMax=*/true);
  Expr y = buildWindow(op, WindowKind::Pool, axes, {x}, settings);
  op.output("Out", y);
  if (!op.hasFailed())
    op.sideOutput("Mask", [&] {
      // A window that holds only padding gives the lowest number, found
      // nowhere.
      double lowest = x.type().isF64() ? -DBL_MAX : -FLT_MAX;
      return where(lowest < y, op.wrap(buildMaxPoolIndices(op, x, settings)),
                   -1)
          .cast(op.getI32());
    });
}

static Expr buildInterp(OpReader &op, const Expr &x, StringRef mode) {
  op.ignore({"interp_method", "out_d", "out_h", "out_w", "Scale", "scale"});
  int64_t axes = x.rank() - 2;
  if (axes < 1 || axes > 3)
    return op.reject("needs an input of rank 3 to 5");
  PaddleResizeOptions options = {.mode = mode,
                                 .alignCorners =
                                     op.getBool("align_corners", true),
                                 .halfPixel = op.getInt("align_mode", 1) == 0};
  SmallVector<double> &scales = options.scales;
  if (!op.has("SizeTensor"))
    scales = op.getReals("scale", {"Scale"});
  if (llvm::any_of(scales, [](double scale) { return scale <= 0; }))
    scales.clear();
  if (scales.size() == 1)
    scales.resize(axes, scales.front());
  if (op.has("SizeTensor") || op.has("OutSize")) {
    options.size = op.sizes({"SizeTensor", "OutSize"}, "");
  } else if (scales.empty()) {
    Ints fixed = {op.getInt("out_d", -1), op.getInt("out_h", -1),
                  op.getInt("out_w", -1)};
    options.size = op.integers(ArrayRef(fixed).take_back(axes));
  }
  return op.wrap(op.hasFailed() ? Value() : buildPaddleResize(op, x, options));
}

static auto interp(StringRef mode) {
  return [=](OpReader &op) {
    op.output("Out",
              withChannelsFirst(op, op.input("X"), "data_layout", [&](auto &x) {
                return buildInterp(op, x, mode);
              }));
  };
}

void paddle::addWindowImporters(OpImporters &importers) {
  importers["conv2d"] = importers["depthwise_conv2d"] = importConv<2>;
  importers["conv3d"] = importConv<3>;
  importers["conv2d_transpose"] = importers["depthwise_conv2d_transpose"] =
      importConvTranspose<2>;
  importers["conv3d_transpose"] = importConvTranspose<3>;
  importers["max_pool2d_with_index"] = importPoolWithIndex<2>;
  importers["max_pool3d_with_index"] = importPoolWithIndex<3>;
  importers["pool2d"] = importPool<2>;
  importers["pool3d"] = importPool<3>;
  importers["bicubic_interp_v2"] = interp("cubic");
  importers["bilinear_interp"] = importers["bilinear_interp_v2"] =
      importers["linear_interp_v2"] = importers["trilinear_interp_v2"] =
          interp("linear");
  importers["nearest_interp"] = importers["nearest_interp_v2"] =
      interp("nearest");
}

// Convolutions, pools and resizes of a ProgramDesc.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

/// Runs `build` on the input as NCHW, and gives the result the file's layout.
static Value withChannelsFirst(OpReader &op, StringRef slot,
                               StringRef formatAttr,
                               function_ref<Value(Value)> build) {
  std::string format = op.getString(formatAttr, "NCHW");
  if (format == "NHWC")
    return op.transpose(build(op.transpose(op.input(slot), {0, 3, 1, 2})),
                        {0, 2, 3, 1});
  if (format != "NCHW" && format != "AnyLayout")
    op.refuse(formatAttr + " '" + format + "'");
  return build(op.input(slot));
}

static bool padsSame(OpReader &op) {
  return op.getString("padding_algorithm", "") == "SAME";
}

static SmallVector<Setting> readSteps(OpReader &op) {
  Ints paddings = op.getInts("paddings", {0, 0});
  if (paddings.size() == 2)
    paddings = {paddings[0], paddings[0], paddings[1], paddings[1]};
  std::string algorithm = op.getString("padding_algorithm", "EXPLICIT");
  if (algorithm == "SAME" || algorithm == "VALID")
    paddings.assign(4, 0);
  else if (algorithm != "EXPLICIT")
    op.refuse("padding_algorithm '" + algorithm + "'");
  SmallVector<Setting> settings = {{"strides", op.getInts("strides", {1, 1})},
                                   {"paddings", paddings}};
  if (algorithm == "SAME")
    settings.push_back({"padding_algorithm", StringRef("SAME")});
  return settings;
}

template <typename OpType>
static void importConv(OpReader &op) {
  SmallVector<Setting> settings = readSteps(op);
  // Paddle drops the dilation when it pads SAME.
  Ints dilations = op.getInts("dilations", {1, 1});
  settings.append({{"dilations", padsSame(op) ? Ints{1, 1} : dilations},
                   {"groups", op.getInt("groups", 1)}});
  if (std::is_same_v<OpType, Conv2dTransposeOp>) {
    if (padsSame(op) || !op.getInts("output_size").empty())
      op.refuse(padsSame(op) ? "SAME padding" : "an output_size");
    if (Ints extra = op.getInts("output_padding"); !extra.empty())
      settings.push_back({"output_padding", extra});
  }
  op.output("Output",
            withChannelsFirst(op, "Input", "data_format", [&](Value x) {
              return op.create<OpType>({x, op.input("Filter")}, settings);
            }));
}

static void importPool(OpReader &op) {
  SmallVector<Setting> settings = readSteps(op);
  bool global = op.getBool("global_pooling", false),
       adaptive = op.getBool("adaptive", false) || global;
  settings.append({{"ceil_mode", op.getBool("ceil_mode", false)},
                   {"exclusive", op.getBool("exclusive", true)}});
  if (adaptive)
    settings = {{"adaptive", true}};
  Ints kernel = op.getInts("ksize");
  std::string type = op.getString("pooling_type", "");
  settings.append({{"kernel_size", global ? Ints{1, 1} : kernel},
                   {"pooling_type", StringRef(type)}});
  op.output("Out", withChannelsFirst(op, "X", "data_format", [&](Value x) {
              return op.create<Pool2dOp>({x}, settings);
            }));
}

template <typename OpType>
static void importInterp(OpReader &op) {
  constexpr bool isNearest = std::is_same_v<OpType, NearestInterpOp>;
  op.ignore({"out_d", "interp_method"});
  bool corners = op.getBool("align_corners", true),
       halfPixel = op.getInt("align_mode", 1) == 0 && !isNearest;
  SmallVector<Setting> settings = {
      {"coordinate_mode", StringRef(corners     ? "align_corners"
                                    : halfPixel ? "pytorch_half_pixel"
                                                : "asymmetric")}};
  if (isNearest && corners)
    settings.push_back({"rounding", StringRef("round_prefer_ceil")});

  auto scale = llvm::to_vector_of<float>(op.getReals("scale"));
  Ints fixed = {op.getInt("out_h", -1), op.getInt("out_w", -1)};
  bool hasSize = op.has("SizeTensor") || op.has("OutSize");
  // Paddle would take the size from one and the coordinates from the other.
  if (op.has("OutSize") && !op.has("SizeTensor") && !scale.empty())
    op.refuse("both OutSize and a scale");
  Value size;
  if (hasSize)
    size = op.sizes({"SizeTensor", "OutSize"}, "");
  else if (scale.empty())
    size = op.integers(fixed);
  else
    settings.push_back(
        {"scale", Attribute(op.getBuilder().getF32ArrayAttr(scale))});
  op.output("Out", withChannelsFirst(op, "X", "data_layout", [&](Value x) {
              return size ? op.create<OpType>({x, size}, settings)
                          : op.create<OpType>({x}, settings);
            }));
}

void paddle::addWindowImporters(OpImporters &importers) {
  importers["conv2d"] = importers["depthwise_conv2d"] = importConv<Conv2dOp>;
  importers["conv2d_transpose"] = importers["depthwise_conv2d_transpose"] =
      importConv<Conv2dTransposeOp>;
  importers["pool2d"] = importPool;
  importers["nearest_interp_v2"] = importInterp<NearestInterpOp>;
  importers["bilinear_interp_v2"] = importInterp<BilinearInterpOp>;
}

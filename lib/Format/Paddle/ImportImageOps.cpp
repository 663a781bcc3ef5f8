// Ops that pad, rearrange and sample images.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

static PadMode readPadMode(OpReader &op) {
  std::string name = op.getString("mode", "constant");
  auto mode = llvm::StringSwitch<std::optional<PadMode>>(name)
                  .Case("constant", PadMode::Constant)
                  .Case("reflect", PadMode::Reflect)
                  .Cases({"replicate", "edge"}, PadMode::Replicate)
                  .Case("circular", PadMode::Circular)
                  .Default(std::nullopt);
  if (!mode)
    op.refuse("mode '" + name + "'");
  return mode.value_or(PadMode::Constant);
}

/// `order` says where the file lists each amount of the spatial axes.
static auto imagePad(Ints order, StringRef valueName) {
  return [order = std::move(order), valueName](OpReader &op) {
    Exprs listed = op.unpack(op.sizes({"Paddings"}, "paddings")), amounts(4, 0);
    if (listed.size() != order.size())
      return (void)op.reject("needs " + Twine(order.size()) + " paddings");
    for (int64_t position : order)
      amounts.push_back(listed[position]);
    op.output("Out",
              withChannelsFirst(op, op.input("X"), "data_format", [&](auto &x) {
                return buildPadThenCut(x, Expr::list(op, amounts),
                                       readPadMode(op),
                                       op.number({}, valueName, 0));
              }));
  };
}

static auto image(Expr (*build)(OpReader &, const Expr &)) {
  return [build](OpReader &op) {
    op.output("Out", withChannelsFirst(op, op.input("X"), "data_format",
                                       [&](auto &x) { return build(op, x); }));
  };
}

static Expr buildPixelShuffle(OpReader &op, const Expr &x) {
  return x.expandOp("paddle.pixel_shuffle", {},
                    {{"factor", op.getInt("upscale_factor", 1)}});
}

static Expr buildPixelUnshuffle(OpReader &op, const Expr &x) {
  return x.expandOp("paddle.pixel_unshuffle", {},
                    {{"factor", op.getInt("downscale_factor", 1)}});
}

static Expr buildChannelShuffle(OpReader &op, const Expr &x) {
  int64_t groups = op.getInt(op.hasAttr("group") ? "group" : "groups", 1);
  return x.expandOp("paddle.channel_shuffle", {}, {{"groups", groups}});
}

/// The first share of the channels comes from the frame before, and the second
/// from the frame after.
static Expr buildTemporalShift(OpReader &op, const Expr &x) {
  Expr frames = whole(op.getInt("seg_num", 1));
  double share = op.getReal("shift_ratio", 0.25);
  Expr first = (x.size(1).cast(op.getF32()) * share).toI64(),
       second = (x.size(1).cast(op.getF32()) * (2 * share)).toI64();
  Expr padded = buildPad(
      x.unflatten(0, {floorDivide(x.size(0), frames), frames}),
      Expr::list(op, {0, 0, 1, 1, 0, 0, 0, 0, 0, 0}), PadMode::Constant);
  return concat({padded.slice(1, 0, frames).slice(2, 0, first),
                 padded.slice(1, 2, frames + 2).slice(2, first, second),
                 padded.slice(1, 1, frames + 1).slice(2, second, INT32_MAX)},
                2)
      .reshape(x.sizes());
}

static void importUnfold(OpReader &op) {
  Ints kernel = op.getInts("kernel_sizes"), strides = op.getInts("strides"),
       pads = op.getInts("paddings"), dilations = op.getInts("dilations");
  if (kernel.size() != 2 || strides.size() != 2 || pads.size() != 4 ||
      dilations.size() != 2 || strides[0] < 1 || strides[1] < 1)
    return (void)op.reject("needs two sizes, positive strides and dilations, "
                           "and four paddings");
  // A window may overhang by less than a stride, and then reads zeros.
  Expr x = op.input("X").apply<PadOp>(
      {}, {{"paddings", Ints{0, 0, 0, 0, pads[0], pads[2] + strides[0] - 1,
                             pads[1], pads[3] + strides[1] - 1}}});
  for (int64_t i : {1, 0}) {
    Expr taps = whole(kernel[i]), stride = whole(strides[i]),
         dilation = whole(dilations[i]);
    Expr travel = x.size(i + 2) - (taps - 1) * dilation - stride,
         places = floorDivide(max(travel, Expr(0)), stride) + 1;
    x = x.gather((op.iota(taps) * dilation).unsqueeze(1) +
                     op.iota(places) * stride,
                 i + 2);
  }
  op.output("Y", x.transpose({0, 1, 2, 4, 3, 5}).flatten(4, 5).flatten(1, 3));
}

static void importAffineGrid(OpReader &op) {
  Expr theta = op.input("Theta");
  Exprs sizes = op.unpack(op.sizes({"OutputShape"}, "output_shape"));
  bool corners = op.getBool("align_corners", true);
  int64_t axes = std::ssize(sizes) - 2;
  if (axes != 2 && axes != 3)
    return (void)op.reject("needs an output shape of 4 or 5 sizes");
  auto column = [&](int64_t index) {
    return theta.at(2, index).unsqueeze(
        llvm::to_vector(llvm::seq<int64_t>(1, axes + 1)));
  };
  Expr grid = column(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    Expr size = sizes[axis + 2], index = theta.like(op.iota(size));
    Expr unit =
        corners ? index * 2 / (size - 1) - 1 : (index * 2 + 1) / size - 1;
    grid = grid + unit.alignAt(axis + 1, axes + 2) * column(axes - 1 - axis);
  }
  op.output("Output", grid);
}

static void importGridSample(OpReader &op) {
  using Options = GridSampleOptions;
  std::string mode = op.getString("mode", "bilinear"),
              padding = op.getString("padding_mode", "zeros");
  if (mode != "bilinear" && mode != "nearest")
    op.refuse("mode '" + mode + "'");
  if (!llvm::is_contained({"zeros", "border", "reflection"}, padding))
    op.refuse("padding_mode '" + padding + "'");
  op.output(
      "Output",
      buildGridSample(op.input("X"), op.input("Grid"),
                      {mode == "nearest" ? Options::Nearest : Options::Linear,
                       padding == "zeros"    ? Options::Zeros
                       : padding == "border" ? Options::Border
                                             : Options::Reflection,
                       op.getBool("align_corners", true),
                       /*padsFirst=*/true}));
}

static void importRoiAlign(OpReader &op) {
  Expr boxes = op.input("ROIs");
  if (!op.has("RoisNum"))
    op.refuse("no RoisNum");
  if (!isa<FloatType>(boxes.type()))
    op.refuse("integer operands");
  op.output("Out", buildRoiAlign(op.input("X"), boxes,
                                 findImages(op.input("RoisNum"), boxes.size(0)),
                                 {op.getInt("pooled_height", 1),
                                  op.getInt("pooled_width", 1),
                                  op.getInt("sampling_ratio", -1),
                                  op.getReal("spatial_scale", 1),
                                  op.getBool("aligned", false)}));
}

static void importDeformableConv(OpReader &op) {
  op.ignore({"im2col_step"});
  op.output("Output",
            buildDeformableConv(
                op.input("Input"), op.input("Filter"), op.input("Offset"),
                op.optional("Mask"),
                {op.getInts("strides", {1, 1}), op.getInts("paddings", {0, 0}),
                 op.getInts("dilations", {1, 1}), op.getInt("groups", 1),
                 op.getInt("deformable_groups", 1)}));
}

void paddle::addImageImporters(OpImporters &importers) {
  importers["affine_grid"] = importAffineGrid;
  importers["channel_shuffle"] = importers["shuffle_channel"] =
      image(buildChannelShuffle);
  importers["deformable_conv"] = importers["deformable_conv_v1"] =
      importDeformableConv;
  importers["grid_sampler"] = importGridSample;
  importers["pad2d"] = imagePad({0, 1, 2, 3}, "pad_value");
  importers["pad3d"] = imagePad({4, 5, 2, 3, 0, 1}, "value");
  importers["pixel_shuffle"] = image(buildPixelShuffle);
  importers["pixel_unshuffle"] = image(buildPixelUnshuffle);
  importers["roi_align"] = importRoiAlign;
  importers["temporal_shift"] = image(buildTemporalShift);
  importers["unfold"] = importUnfold;
  importers["pad"] = [](OpReader &op) {
    op.output("Out",
              buildPad(op.input("X"), op.sizes({}, "paddings"),
                       PadMode::Constant, op.number({}, "pad_value", 0)));
  };
}

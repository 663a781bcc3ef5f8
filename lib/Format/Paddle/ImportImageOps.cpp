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
  auto countChannels = [&](double part) {
    if (std::optional<double> all = x.size(1).getLiteral())
      return op.literal(
          std::trunc(static_cast<float>(*all) * static_cast<float>(part)));
    return (x.size(1).cast(op.getF32()) * part).toI64();
  };
  Expr first = countChannels(share), second = countChannels(2 * share);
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

/// Adds each column to the pixels that `unfold` takes it from.
static void importFold(OpReader &op) {
  Ints sizes = op.getInts("output_sizes"), kernel = op.getInts("kernel_sizes"),
       strides = op.getInts("strides"), pads = op.getInts("paddings"),
       dilations = op.getInts("dilations");
  auto isPair = [](const Ints &list) {
    return list.size() == 2 && list[0] > 0 && list[1] > 0;
  };
  Expr x = op.input("X");
  if (!isPair(sizes) || !isPair(kernel) || !isPair(strides) ||
      !isPair(dilations) || pads.size() != 4 || x.rank() != 3)
    return (void)op.reject("needs an input of rank 3, two positive sizes, "
                           "strides and dilations, and four paddings");
  // For each axis, its padded size and the pixel of each [tap, place].
  Exprs padded, pixels;
  for (int64_t i : {0, 1}) {
    Expr taps = whole(kernel[i]), stride = whole(strides[i]),
         dilation = whole(dilations[i]);
    Expr size = whole(sizes[i]) + whole(pads[i]) + whole(pads[i + 2]),
         reach = (taps - 1) * dilation + 1;
    // A window may overhang by less than a stride.
    padded.push_back(max(size, reach));
    pixels.push_back(
        (op.iota(taps) * dilation).unsqueeze(1) +
        op.iota(floorDivide(max(size - reach, Expr(0)), stride) + 1) * stride);
  }
  Expr index =
      (pixels[0].unsqueeze({1, 3}) * padded[1] + pixels[1].unsqueeze({0, 2}))
          .reshape({-1, 1});
  Expr images = x.size(0),
       channels = floorDivide(x.size(1), whole(kernel[0]) * whole(kernel[1]));
  Expr columns = x.reshape({images, channels, index.size(0)}).moveAxis(2, 0);
  Expr sums =
      x.like(0)
          .expand({padded[0] * padded[1], images, channels})
          .apply<ScatterNdOp>({index, columns}, {{"reduce", StringRef("add")}});
  op.output("Y",
            sums.moveAxis(0, 2)
                .unflatten(2, padded)
                .slice(2, whole(pads[0]), whole(pads[0]) + whole(sizes[0]))
                .slice(3, whole(pads[1]), whole(pads[1]) + whole(sizes[1])));
}

/// Puts each element where its index says, in an image of zeros.
template <int64_t axes>
static void importUnpool(OpReader &op) {
  op.ignore({"unpooling_type", "data_format"});
  Expr x = op.input("X");
  Ints kernel = op.getInts("ksize"),
       strides = op.getInts("strides", Ints(axes, 1)),
       pads = op.getInts("paddings", Ints(axes, 0));
  Exprs sizes = op.unpack(op.sizes({}, "output_size"));
  if (sizes.empty())
    sizes.assign(axes, 0);
  if (x.rank() != axes + 2 || kernel.size() != axes || strides.size() != axes ||
      pads.size() != axes || sizes.size() != axes)
    return (void)op.reject("needs an input of rank " + Twine(axes + 2) +
                           ", and sizes for each spatial axis");
  for (int64_t i = 0; i < axes; ++i)
    if (sizes[i].getLiteral().value_or(1) <= 0)
      sizes[i] = (x.size(i + 2) - 1) * whole(strides[i]) + whole(kernel[i]) -
                 whole(pads[i]) * 2;
  Expr zeros = x.like(0).expand(join({x.sizes(0, 2), sizes}));
  op.output("Out", zeros.flatten(2)
                       .apply<PutAlongAxisOp>(
                           {op.input("Indices").flatten(2), x.flatten(2)},
                           {{"axis", int64_t{2}}})
                       .reshape(zeros.sizes()));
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
  importers["fold"] = importFold;
  importers["grid_sampler"] = importGridSample;
  importers["pad2d"] = imagePad({0, 1, 2, 3}, "pad_value");
  importers["pad3d"] = imagePad({4, 5, 2, 3, 0, 1}, "value");
  importers["pixel_shuffle"] = image(buildPixelShuffle);
  importers["pixel_unshuffle"] = image(buildPixelUnshuffle);
  importers["roi_align"] = importRoiAlign;
  importers["temporal_shift"] = image(buildTemporalShift);
  importers["unfold"] = importUnfold;
  importers["unpool"] = importUnpool<2>;
  importers["unpool3d"] = importUnpool<3>;
  importers["pad"] = [](OpReader &op) {
    op.output("Out",
              buildPad(op.input("X"), op.sizes({}, "paddings"),
                       PadMode::Constant, op.number({}, "pad_value", 0)));
  };
}

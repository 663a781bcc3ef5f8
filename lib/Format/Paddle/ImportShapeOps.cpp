// Ops that move and measure tensors.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

namespace {
/// The operands and attributes of `paddle.slice`.
struct Range {
  Expr starts, ends;
  SmallVector<Setting> settings;
};
} // namespace

static Range readRange(OpReader &op, const Expr &x, ArrayRef<int64_t> dropped,
                       const Ints &steps) {
  op.ignore({"infer_flags"});
  Ints axes = op.getInts("axes");
  Range range = {op.sizes({"StartsTensor", "StartsTensorList"}, "starts"),
                 op.sizes({"EndsTensor", "EndsTensorList"}, "ends"),
                 {{"axes", axes}}};
  if (llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    range.settings.push_back({"steps", steps});
  // A range that runs backward from before the first element is empty.
  if (llvm::any_of(steps, [](int64_t step) { return step < 0; })) {
    Exprs starts = op.unpack(range.starts), ends = op.unpack(range.ends);
    for (auto [axis, step, start, end] : llvm::zip(axes, steps, starts, ends))
      if (step < 0 && start.getLiteral().value_or(-2) < -1)
        end = where(start + x.size(axis) < 0, INT32_MAX, end);
    range.ends = Expr::list(op, ends);
  }
  if (dropped.empty() || op.hasFailed() ||
      !ShapeAnalysis::hasElements(range.starts))
    return range;
  // x[i] is written as the range from i to i + 1, even if i is -1.
  Shape starts = op.getShapes().getElements(range.starts);
  SmallVector<double> extra(starts.size());
  for (auto [amount, axis, start] : llvm::zip(extra, axes, starts))
    if (llvm::is_contained(dropped, axis) &&
        (start.isConstant() ? start == -1 : !start.isNonNegative()))
      amount = 1;
  if (llvm::is_contained(extra, 1))
    range.ends = where(equal(range.starts, -1) & equal(range.ends, 0) &
                           Expr::vector(op, extra, op.getI1()),
                       INT32_MAX, range.ends);
  return range;
}

static void importSlice(OpReader &op) {
  Expr x = op.input("Input");
  Ints dropped = op.getInts("decrease_axis");
  Range range = readRange(
      op, x, dropped,
      op.fixedInts({"StridesTensor", "StridesTensorList"}, "strides"));
  // Unlike slice, strided_slice gives a single element the shape [1].
  if (op.getType() == "strided_slice" && !dropped.empty() &&
      std::ssize(dropped) == x.rank())
    dropped.pop_back();
  op.output("Out", x.apply<SliceOp>({range.starts, range.ends}, range.settings)
                       .squeeze(dropped));
}

/// The value broadcasts against the range as indexing shows it: without the
/// axes of single indices, and with one for each `None`.
static void importSetValue(OpReader &op) {
  op.ignore({"dtype", "shape", "values", "bool_values", "int32_values",
             "int64_values", "fp16_values", "fp32_values", "fp64_values"});
  Expr x = op.input("Input");
  Expr value = op.has("ValueTensor")
                   ? x.like(op.input("ValueTensor"))
                   : op.getValues(op.getInts("shape"), x.type());
  Ints dropped = op.getInts("decrease_axes"), added = op.getInts("none_axes");
  Range range =
      readRange(op, x, dropped, op.fixedInts({"StepsTensorList"}, "steps"));
  // Paddle counts `none_axes` among the axes that are not dropped.
  int64_t extra =
      value.rank() - (x.rank() - std::ssize(dropped) + std::ssize(added));
  Ints leading = llvm::to_vector(llvm::seq(std::abs(extra)));
  value = extra > 0 ? value.squeeze(leading) : value.unsqueeze(leading);
  for (auto [i, axis] : llvm::enumerate(added))
    axis +=
        static_cast<int64_t>(i) -
        llvm::count_if(dropped, [&, at = axis](int64_t d) { return d < at; });
  value = value.squeeze(added).unsqueeze(dropped);
  op.output("Out", x.apply<SetValueOp>({value, range.starts, range.ends},
                                       range.settings));
}

static void importCrop(OpReader &op) {
  Expr x = op.input("X");
  Exprs sizes = op.unpack(op.sizes({"ShapeTensor", "Shape"}, "shape")),
        offsets = op.unpack(op.sizes({"OffsetsTensor", "Offsets"}, "offsets"));
  offsets.resize(sizes.size(), 0);
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    // A size of -1 reaches to the end.
    Expr size = sizes[axis], end = offsets[axis] + size;
    if (!size.getLiteral())
      end = where(equal(size, -1), x.size(axis), end);
    x = x.slice(axis, offsets[axis], size.getLiteral() == -1 ? INT32_MAX : end);
  }
  op.output("Out", x);
}

/// Paddle keeps a listed axis whose size is not 1, so a dynamic size leaves the
/// rank open. An output can be so; any other user needs the axis gone.
static void importSqueeze(OpReader &op) {
  Expr x = op.input("X");
  Ints listed = op.getInts("axes"), axes;
  bool listsNone = listed.empty(), isOpen = false;
  if (listsNone || x.rank() == 0)
    listed = llvm::to_vector(llvm::seq(x.rank()));
  for (int64_t axis : listed) {
    std::optional<double> size = x.size(axis).getLiteral();
    isOpen |= !size;
    if (size.value_or(1) == 1 && !llvm::is_contained(axes, x.axis(axis)))
      axes.push_back(x.axis(axis));
  }
  bool staysOpen = isOpen && op.scope.feedsOnlyOutputs();
  if (isOpen && listsNone && !staysOpen)
    op.refuse("no axes on an input of dynamic shape");
  op.output("Out",
            x.apply<SqueezeOp>({}, {{"axis", axes}, {"if_one", staysOpen}}));
}

/// Each axis refers to the result of inserting the ones before it.
static void importUnsqueeze(OpReader &op) {
  Expr x = op.input("X");
  for (int64_t axis : op.fixedInts({"AxesTensorList", "AxesTensor"}, "axes"))
    x = x.unsqueeze(axis);
  op.output("Out", x);
}

/// Gives the rest of `size` to a section that turns out to be -1 at run time.
static void resolveOpenRest(OpReader &op, Exprs &sections, const Expr &size) {
  Expr rest = size - 1;
  for (const Expr &section : sections)
    rest = rest - section;
  for (Expr &section : sections) {
    if (section.getLiteral() || op.hasFailed())
      continue;
    if (!op.getShapes().getElements(section).front().isNonNegative())
      section = where(equal(section, -1), rest, section);
  }
}

static void importSplit(OpReader &op) {
  Expr x = op.input("X");
  int64_t axis = x.axis(op.fixedInt({"AxisTensor"}, "axis", 0)),
          count = op.getInt("num", 0);
  Exprs sections = op.unpack(op.sizes({"SectionsTensorList"}, "sections"));
  Expr size = x.size(axis), total = op.literal(0);
  if (sections.empty() && count == op.countOutputs("Out") && count > 0)
    sections.assign(count, floorDivide(size, whole(count)));
  auto isRest = [](const Expr &section) { return section.getLiteral() == -1; };
  if (op.has("SectionsTensorList") && llvm::none_of(sections, isRest))
    resolveOpenRest(op, sections, size);
  for (const Expr &section : sections)
    total = isRest(section) ? total : section + total;
  if (Expr *rest = llvm::find_if(sections, isRest); rest != sections.end())
    *rest = size - std::exchange(total, size);
  else if (!size.getLiteral() || !total.getLiteral())
    x = x.unflatten(axis, total); // Checks the total at run time.
  if ((size - total).getLiteral().value_or(0) != 0 ||
      llvm::any_of(sections, [](const Expr &section) {
        return section.getLiteral().value_or(0) < 0;
      }))
    op.reject("has sections that do not add up to the size of its axis");
  Exprs parts;
  Expr start = op.literal(0);
  for (const Expr &section : sections) {
    parts.push_back(x.slice(axis, start, section + start));
    start = section + start;
  }
  op.outputs("Out", parts);
}

static auto unstacking(StringRef slot) {
  return [slot](OpReader &op) {
    op.ignore({"num"});
    Expr x = op.input("X");
    int64_t axis = op.getInt("axis", 0), count = op.countOutputs(slot);
    if (x.size(axis).getLiteral() != count)
      x = x.unflatten(axis, whole(count));
    op.outputs(slot, llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
                 return x.at(axis, i);
               }));
  };
}

static void outputBroadcast(OpReader &op, const Exprs &inputs) {
  Expr all = inputs.front();
  for (const Expr &input : inputs)
    all = all.expand(input.apply<ShapeOp>());
  op.outputs("Out", llvm::map_to_vector(inputs, [&](const Expr &input) {
               return input.expand(all.apply<ShapeOp>());
             }));
}

static void importMeshgrid(OpReader &op) {
  Exprs inputs = op.someInputs("X");
  for (auto [axis, input] : llvm::enumerate(inputs))
    input =
        input.flatten().alignAt(static_cast<int64_t>(axis), std::ssize(inputs));
  outputBroadcast(op, inputs);
}

static void importRoll(OpReader &op) {
  Expr x = op.input("X");
  Exprs shifts = op.unpack(op.sizes({"ShiftsTensor"}, "shifts"));
  Ints axes = op.getInts("axis");
  bool isFlat = axes.empty();
  Expr result = isFlat ? x.flatten() : x;
  if (isFlat)
    axes = {0};
  if (axes.size() != shifts.size())
    op.reject("needs a shift for each axis");
  for (auto [axis, shift] : llvm::zip(axes, shifts))
    result = result.expandOp("paddle.roll", {Expr::list(op, shift)},
                             {{"axis", axis}});
  op.output("Out", isFlat ? result.reshape(x.sizes()) : result);
}

Expr paddle::findImages(const Expr &counts, const Expr &total) {
  Expr ends = counts.toI64().apply<CumSumOp>();
  return (ends <= Expr::iota(counts.getBuilder(), total).unsqueeze(1))
      .toI64()
      .sum(1);
}

static void importRepeat(OpReader &op) {
  op.ignore({"output_size", "Repeats"});
  Expr x = op.input("X");
  int64_t axis = x.axis(op.getInt("dim", 0));
  if (op.has("RepeatsTensor")) {
    Expr counts = op.input("RepeatsTensor").toI64().expand(x.size(axis));
    return op.output("Out",
                     x.gather(findImages(counts, counts.apply<SumOp>()), axis));
  }
  Exprs target(x.rank() + 1, 1);
  target[axis + (x.rank() > 0)] = whole(op.getInt("Repeats", 0));
  op.output("Out",
            x.unsqueeze(axis + 1).expand(target).flatten(axis, axis + 1));
}

static auto triangle(std::optional<bool> isLower) {
  return [isLower](OpReader &op) {
    op.output("Out",
              buildTriangle(op.input("X"), whole(op.getInt("diagonal", 0)),
                            isLower ? !*isLower : !op.getBool("lower", false)));
  };
}

void paddle::addShapeImporters(OpImporters &importers) {
  importers["crop_tensor"] = importCrop;
  importers["meshgrid"] = importMeshgrid;
  importers["repeat_interleave"] = importRepeat;
  importers["roll"] = importRoll;
  importers["set_value"] = importSetValue;
  importers["slice"] = importers["strided_slice"] = importSlice;
  importers["split"] = importSplit;
  importers["squeeze"] = importers["squeeze2"] = importSqueeze;
  importers["tril"] = triangle(true);
  importers["triu"] = triangle(false);
  importers["tril_triu"] = triangle(std::nullopt);
  importers["unbind"] = unstacking("Out");
  importers["unsqueeze"] = importers["unsqueeze2"] = importUnsqueeze;
  importers["unstack"] = unstacking("Y");
  importers["broadcast_tensors"] = [](OpReader &op) {
    outputBroadcast(op, op.someInputs("X"));
  };
  importers["concat"] = [](OpReader &op) {
    op.output("Out", op.create<ConcatOp>(
                         llvm::to_vector_of<Value>(op.inputs("X")),
                         {{"axis", op.fixedInt({"AxisTensor"}, "axis", 0)}}));
  };
  importers["expand"] = [](OpReader &op) {
    op.output("Out", buildTile(op.input("X"),
                               op.sizes({"ExpandTimes", "expand_times_tensor"},
                                        "expand_times")));
  };
  importers["expand_as_v2"] = [](OpReader &op) {
    Expr target = op.sizes({}, "target_shape");
    for (StringRef slot : {"Y", "target_tensor"})
      if (op.has(slot))
        target = op.input(slot).apply<ShapeOp>();
    op.output("Out", op.input("X").expand(target));
  };
  importers["expand_v2"] = [](OpReader &op) {
    op.output("Out", op.input("X").expand(
                         op.sizes({"Shape", "expand_shapes_tensor"}, "shape")));
  };
  importers["flatten"] = importers["flatten2"] = [](OpReader &op) {
    Expr x = op.input("X");
    int64_t axis = op.getInt("axis", 1);
    op.output("Out", x.reshape({x.count(0, axis), x.count(axis)}));
  };
  importers["flatten_contiguous_range"] = [](OpReader &op) {
    op.output("Out", op.input("X").apply<FlattenOp>(
                         {}, {{"start_axis", op.getInt("start_axis", 1)},
                              {"stop_axis", op.getInt("stop_axis", 1)}}));
  };
  importers["flip"] = importers["reverse"] = [](OpReader &op) {
    op.output("Out", buildFlip(op.input("X"), op.getInts("axis")));
  };
  importers["is_empty"] = [](OpReader &op) {
    op.output("Out", equal(op.input("X").count(), 0));
  };
  importers["reshape"] = importers["reshape2"] = [](OpReader &op) {
    op.output("Out", op.input("X").apply<ReshapeOp>(
                         {op.sizes({"ShapeTensor", "Shape"}, "shape")}));
  };
  importers["shape"] = [](OpReader &op) {
    op.output("Out", op.input("Input").apply<ShapeOp>().cast(op.getI32()));
  };
  importers["shape64"] = [](OpReader &op) {
    op.output("out", op.input("input").apply<ShapeOp>());
  };
  importers["size"] = [](OpReader &op) {
    op.output("Out", op.input("Input").count().toI64());
  };
  importers["stack"] = [](OpReader &op) {
    op.output("Y", stack(op.someInputs("X"), op.getInt("axis", 0)));
  };
  importers["tile"] = [](OpReader &op) {
    op.output("Out", buildTile(op.input("X"),
                               op.sizes({"RepeatTimes", "repeat_times_tensor"},
                                        "repeat_times")));
  };
  importers["transpose"] = importers["transpose2"] = [](OpReader &op) {
    op.ignore({"data_format"});
    op.output("Out", op.transpose(op.input("X"), op.getInts("axis")));
  };
}

// The ops of a ProgramDesc that make, move and measure tensors.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

static void importFillConstant(OpReader &op) {
  Type type = op.getDtype("dtype");
  if (!type)
    type = op.getBuilder().getF32Type();
  // Paddle reads the text as a double, where the float attribute may have
  // rounded or overflowed.
  double real = op.getReal("value", 0);
  std::string text = op.getString("str_value", "");
  if (!text.empty() && StringRef(text).getAsDouble(real))
    op.fail("fill_constant has the str_value '" + text +
            "', which is no number");
  Number value = Number::get(real, type);

  if (!op.has("ShapeTensor") && !op.has("ShapeTensorList") &&
      !op.has("ValueTensor"))
    return op.output("Out", op.full(op.getInts("shape"), type, value));
  Value element = op.has("ValueTensor")
                      ? op.cast(op.reshape(op.input("ValueTensor"), {}), type)
                      : op.full({}, type, value);
  op.output("Out", op.create<ExpandOp>(
                       {element, op.sizes({"ShapeTensor", "ShapeTensorList"},
                                          "shape")}));
}

static void importSlice(OpReader &op) {
  op.ignore({"infer_flags"});
  Value result = op.create<SliceOp>(
      {op.input("Input"),
       op.sizes({"StartsTensor", "StartsTensorList"}, "starts"),
       op.sizes({"EndsTensor", "EndsTensorList"}, "ends")},
      {{"axes", op.getInts("axes")}});
  Ints dropped = op.getInts("decrease_axis");
  op.output("Out", dropped.empty()
                       ? result
                       : op.create<SqueezeOp>({result}, {{"axis", dropped}}));
}

/// Paddle keeps a listed axis whose size is not 1, so a dynamic size leaves the
/// rank open. An output can be so; any other user needs the axis gone.
static void importSqueeze(OpReader &op) {
  Value x = op.input("X");
  Ints axes = op.getInts("axes");
  if (!x)
    return;
  ArrayRef<int64_t> shape = cast<ShapedType>(x.getType()).getShape();
  bool listsNone = axes.empty();
  if (listsNone)
    axes = llvm::to_vector(llvm::seq(getRank(x)));
  bool isOpen = false;
  llvm::erase_if(axes, [&](int64_t axis) {
    axis = resolveAxis(x, axis);
    if (axis < 0 || axis >= getRank(x))
      return false;
    isOpen |= ShapedType::isDynamic(shape[axis]);
    return ShapedType::isStatic(shape[axis]) && shape[axis] != 1;
  });
  if (isOpen && listsNone && !op.feedsOnlyOutputs())
    op.refuse("no axes on an input of dynamic shape");
  op.output("Out", op.create<SqueezeOp>(
                       {x}, {{"axis", axes},
                             {"if_one", isOpen && op.feedsOnlyOutputs()}}));
}

/// Each axis refers to the result of inserting the ones before it.
static void importUnsqueeze(OpReader &op) {
  Value x = op.input("X");
  for (int64_t axis : op.getInts("axes"))
    x = op.create<UnsqueezeOp>({x}, {{"axis", Ints{axis}}});
  op.output("Out", x);
}

static void importStack(OpReader &op) {
  int64_t axis = op.getInt("axis", 0);
  SmallVector<Value> parts = op.inputs("X");
  for (Value &part : parts)
    part = op.create<UnsqueezeOp>({part}, {{"axis", Ints{axis}}});
  op.output("Y", op.create<ConcatOp>(parts, {{"axis", axis}}));
}

static void importSplit(OpReader &op) {
  Value x = op.input("X");
  int64_t axis = op.getInt("axis", 0), count = op.getInt("num", 0);
  Ints sections = op.getInts("sections");
  if (!x)
    return;
  axis = resolveAxis(x, axis);
  if (axis < 0 || axis >= getRank(x) ||
      cast<ShapedType>(x.getType()).isDynamicDim(axis))
    return (void)op.refuse("an axis that is out of range or of dynamic size");
  int64_t size = cast<ShapedType>(x.getType()).getDimSize(axis);
  if (count > 0 && count <= size)
    sections.assign(count, size / count);
  if (auto *rest = llvm::find(sections, -1); rest != sections.end())
    *rest = size - (llvm::sum_of(sections) + 1);
  if (llvm::sum_of(sections) != size ||
      llvm::any_of(sections, [](int64_t section) { return section < 0; }))
    op.fail("split has sections that do not add up to " + Twine(size));
  SmallVector<Value> parts;
  int64_t start = 0;
  for (int64_t section : sections) {
    parts.push_back(op.slice(x, axis, start, start + section));
    start += section;
  }
  op.output("Out", parts);
}

static void importEmbedding(OpReader &op) {
  op.ignore({"is_sparse", "is_distributed", "remote_prefetch"});
  Value ids = op.input("Ids"), rows = op.create<GatherOp>({op.input("W"), ids});
  if (int64_t padding = op.getInt("padding_idx", -1); padding != -1 && rows) {
    Value isPadding =
        op.create<EqualOp>({ids, op.scalar(static_cast<double>(padding), ids)});
    rows = op.create<WhereOp>(
        {op.alignAt(isPadding, 0, getRank(rows)), op.scalar(0, rows), rows});
  }
  op.output("Out", rows);
}

void paddle::addShapeImporters(OpImporters &importers) {
  importers["fill_constant"] = importFillConstant;
  importers["lookup_table_v2"] = importEmbedding;
  importers["slice"] = importSlice;
  importers["split"] = importSplit;
  importers["squeeze2"] = importSqueeze;
  importers["stack"] = importStack;
  importers["unsqueeze2"] = importUnsqueeze;
  importers["concat"] = [](OpReader &op) {
    op.output("Out", op.create<ConcatOp>(op.inputs("X"),
                                         {{"axis", op.getInt("axis", 0)}}));
  };
  importers["expand_v2"] = [](OpReader &op) {
    op.output("Out",
              op.create<ExpandOp>(
                  {op.input("X"),
                   op.sizes({"Shape", "expand_shapes_tensor"}, "shape")}));
  };
  importers["flatten_contiguous_range"] = [](OpReader &op) {
    op.output("Out",
              op.create<FlattenOp>({op.input("X")},
                                   {{"start_axis", op.getInt("start_axis", 1)},
                                    {"stop_axis", op.getInt("stop_axis", 1)}}));
  };
  importers["reshape2"] = [](OpReader &op) {
    op.output("Out", op.create<ReshapeOp>(
                         {op.input("X"),
                          op.sizes({"ShapeTensor", "Shape"}, "shape")}));
  };
  importers["shape"] = [](OpReader &op) {
    op.output("Out", op.cast(op.create<ShapeOp>({op.input("Input")}),
                             op.getBuilder().getI32Type()));
  };
  importers["transpose2"] = [](OpReader &op) {
    op.ignore({"data_format"});
    op.output("Out", op.transpose(op.input("X"), op.getInts("axis")));
  };
}

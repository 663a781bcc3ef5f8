// Adapters for the ONNX ops that make, move and measure tensors.

#include "Node.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static Expr convertShape(Node &n) {
  Expr shape = n[0].apply<ShapeOp>();
  if (n.getInt("start") == 0 && !n.has("end"))
    return shape;
  return shape.wrap(
      n.b.slice(shape, 0, n.getInt("start"), n.getInt("end", n[0].rank())));
}

static Expr convertSize(Node &n) {
  Expr count = n[0].count();
  n.isExpansion = !count.getLiteral();
  return Expr::list(n.b, {count}).squeeze({0});
}

static Expr convertFlatten(Node &n) {
  Expr x = n[0];
  int64_t rank = x.rank(), axis = resolveAxis(x, n.getInt("axis"));
  if (axis < 0 || axis > rank)
    return n.fail("its axis is out of range");
  if (axis != 1 && axis != rank - 1) {
    Expr rows = x.count(0, axis), columns = x.count(axis);
    n.isExpansion = !rows.getLiteral() && !columns.getLiteral();
    return x.reshape({rows, columns});
  }
  x = axis == rank ? x.unsqueeze({-1})
                   : x.apply<FlattenOp>({}, {{"start_axis", axis}});
  if (axis == 0)
    return x.unsqueeze({0});
  return axis == 1 ? x : x.apply<FlattenOp>({}, {{"stop_axis", axis - 1}});
}

/// Marks the inputs of the model whose elements a size depends on.
static void wantStatic(Dim size) {
  for (const Dim::Term &term : size.getTerms()) {
    for (const DimAtom *atom : term.factors) {
      if (atom->kind == DimAtom::Element)
        wantConstant(atom->source);
      else if (atom->readsData)
        llvm::for_each(atom->operands, wantStatic);
    }
  }
}

static Expr convertSqueeze(Node &n) {
  Ints axes = n.getList(1, "axes");
  if (!axes.empty())
    return n[0].apply<SqueezeOp>({}, {{"axis", axes}});
  // The runtime gives an output its rank.
  n.isExpansion =
      !cast<ShapedType>(n.op->getOperand(0).getType()).hasStaticShape();
  if (n.isExpansion &&
      (n.op->use_empty() ||
       !llvm::all_of(n.op->getUsers(), llvm::IsaPred<func::ReturnOp>))) {
    llvm::for_each(n.b.getShapes().getShape(n[0]), wantStatic);
    return n.fail("without axes it needs a static shape" + needsShapesHint);
  }
  return n[0].apply<SqueezeOp>(
      {}, {{"axis", range(0, n[0].rank())}, {"if_one", true}});
}

static Expr convertTranspose(Node &n) {
  Ints reversed = range(0, n[0].rank());
  std::ranges::reverse(reversed);
  return {n.b, n.b.transpose(n[0], n.getInts("perm", reversed))};
}

static Expr convertConstantOfShape(Node &n) {
  std::optional<HostTensor> value =
      HostTensor::get(onnx::getNodeAttr(n.op, "value"));
  if (value && value->size() != 1)
    return n.fail("its value must have one element");
  Value element =
      value ? n.b.full({}, value->getType().getElementType(), (*value)[0])
            : n.b.full({}, n.getF32(), {});
  return {n.b, n.b.create<ExpandOp>({element, n[0]})};
}

/// For steps that only run time knows.
static Expr sliceByGather(Node &n, ArrayRef<int64_t> axes) {
  n.isExpansion = true;
  Exprs starts = n.getSizes(1), ends = n.getSizes(2), steps = n.getSizes(4);
  if (!llvm::all_equal({axes.size(), starts.size(), ends.size(), steps.size()}))
    return n.fail("its starts, ends and steps do not fit its axes");
  Expr x = n[0];
  for (auto [i, axis] : llvm::enumerate(axes)) {
    auto read = [&](unsigned input) {
      return n[input].flatten().at(0, static_cast<int64_t>(i)).toI64();
    };
    Expr size = x.size(axis).toI64(), step = read(4), back = (step < 0).toI64();
    auto resolve = [&](const Expr &bound, const Expr &lowest) {
      return clamp(where(bound < 0, bound + size, bound), lowest, size - back);
    };
    Expr end = read(2), largest(n.b, n.b.integers({INT32_MAX, INT64_MAX}));
    end = where((step < 0) & equal(end, largest).reduce<AnyOp>(0), -1,
                resolve(end, 0 - back));
    x = x.gather(buildArange(resolve(read(1), 0), end, step), axis);
  }
  return x;
}

static Expr convertSlice(Node &n) {
  Value starts = n.has(1) ? Value(n[1]) : n.b.integers(n.getInts("starts")),
        ends = n.has(2) ? Value(n[2]) : n.b.integers(n.getInts("ends"));
  Ints axes = n.getList(3, "axes");
  if (axes.empty() && starts && ShapeAnalysis::hasElements(starts))
    axes = range(0, cast<ShapedType>(starts.getType()).getNumElements());
  if (n.has(4) && !evaluateChain(n[4], n.b.getShapes())) {
    wantConstant(n[4]);
    return sliceByGather(n, axes);
  }
  Ints steps = n.getList(4, "steps");
  // Going backward, onnxruntime reads the largest integer as "to the start",
  // where the specification would give nothing.
  if (std::optional<HostTensor> constant =
          ends ? HostTensor::get(ends) : std::nullopt;
      constant && constant->size() == std::ssize(steps)) {
    Ints given = constant->getIntegers(), meant = given;
    for (auto [end, step] : llvm::zip(meant, steps))
      if (step < 0 && (end == INT32_MAX || end == INT64_MAX))
        end = INT64_MIN;
    if (meant != given)
      ends = n.b.integers(meant);
  }
  return n[0].apply<SliceOp>({starts, ends},
                             {{"axes", axes}, {"steps", steps}});
}

Exprs from_onnx::buildSplit(Node &n, Expr x, int64_t axis,
                            ArrayRef<Expr> sections) {
  Expr size = x.size(axis), total = 0;
  bool isValid = true;
  for (const Expr &section : sections) {
    total = total + section;
    isValid &= section.getLiteral().value_or(0) >= 0;
  }
  n.isExpansion = !size.getLiteral() || !total.getLiteral();
  if (!isValid || (!n.isExpansion && size.getLiteral() != total.getLiteral()))
    return {n.fail(
        "it cannot cut size " +
        (size.getLiteral() ? std::to_string(n.getStatic(size, "")) : "?") +
        " into these " + Twine(sections.size()) + " parts")};
  // The reshape fails at run time unless the parts cover the axis.
  if (n.isExpansion)
    x = x.reshape(join({x.sizes(0, axis), {total}, x.sizes(axis + 1)}));
  Exprs parts;
  Expr start = 0;
  for (const Expr &section : sections) {
    Expr end = start + section;
    parts.push_back(x.slice(axis, std::exchange(start, end), end));
  }
  return parts;
}

static Exprs convertSplit(Node &n) {
  int64_t axis = n[0].axis(n.getInt("axis")), count = n.op->getNumResults();
  Expr size = n[0].size(axis);
  Exprs sections = n.has(1)
                       ? n.getSizes(1)
                       : llvm::map_to_vector<4>(n.getInts("split"), toExpr);
  if (sections.empty()) {
    sections.assign(count,
                    floorDivide(size + toExpr(count - 1), toExpr(count)));
    if (n.has("num_outputs"))
      sections.back() = size - sections.front() * toExpr(count - 1);
  }
  if (std::ssize(sections) != count)
    return {n.fail("it has " + Twine(count) + " outputs for " +
                   Twine(sections.size()) + " parts")};
  return buildSplit(n, n[0], axis, sections);
}

static Expr convertPad(Node &n) {
  Expr x = n[0];
  auto mode = static_cast<PadMode>(
      n.choose("mode", {"constant", "reflect", "edge", "wrap"}));
  Exprs pads = n.has(1) ? n.getSizes(1)
                        : llvm::map_to_vector<4>(n.getInts("pads"), toExpr);
  Ints axes = n.getList(3, "axes", range(0, x.rank()));
  if (pads.size() != 2 * axes.size())
    return n.fail("its pads do not fit its axes");
  Exprs amounts(2 * x.rank(), 0);
  for (auto [i, listed] : llvm::enumerate(axes)) {
    int64_t axis = x.axis(listed);
    if (n.b.hasFailed())
      return x;
    amounts[2 * axis] = pads[i];
    amounts[2 * axis + 1] = pads[axes.size() + i];
  }
  bool hasValue = n.has(2) && n[2].count().getLiteral() != 0.0;
  std::optional<HostTensor> value =
      hasValue ? evaluateChain(n[2], n.b.getShapes()) : std::nullopt;
  Ints fixed;
  for (const Expr &amount : amounts)
    fixed.push_back(static_cast<int64_t>(amount.getLiteral().value_or(-1)));
  // The op's value is a double, which holds no larger integer exactly.
  double filler = value ? value->getReal(0) : n.getFloat("value");
  if (mode == PadMode::Constant && hasValue == value.has_value() &&
      llvm::all_of(fixed, llvm::isUInt<31>) &&
      (isa<FloatType>(x.type()) || (filler >= 0 && filler < 0x1p53)))
    return x.apply<PadOp>({}, {{"paddings", fixed}, {"value", filler}});
  n.isExpansion = true;
  return buildPad(x, Expr::list(n.b, amounts), mode,
                  hasValue ? n.scalar(2) : Expr(filler));
}

static Expr convertCenterCropPad(Node &n) {
  Expr x = n[0];
  Ints axes = n.getInts("axes", range(0, x.rank()));
  Exprs sizes = n.getSizes(1), amounts(2 * x.rank(), 0);
  if (sizes.size() != axes.size())
    return n.fail("its shape does not fit its axes");
  for (auto [listed, size] : llvm::zip_equal(axes, sizes)) {
    int64_t axis = x.axis(listed);
    if (n.b.hasFailed())
      return x;
    // An odd extra is padded or cut at the end.
    Expr growth = size - x.size(axis);
    amounts[2 * axis] =
        floorDivide(max(growth, 0), 2) - floorDivide(max(0 - growth, 0), 2);
    amounts[2 * axis + 1] = growth - amounts[2 * axis];
  }
  return buildPad(x, Expr::list(n.b, amounts), PadMode::Constant);
}

static Expr moveBlocks(Node &n, bool toSpace) {
  bool depthFirst = n.choose("mode", {"DCR", "CRD"}) == 0;
  if (!n.requireRank(0, {4}) || n.getInt("blocksize") < 1)
    return n.fail("its blocksize must be positive");
  return n[0].expandOp(
      toSpace ? "paddle.pixel_shuffle" : "paddle.pixel_unshuffle", {},
      {{"factor", n.getInt("blocksize")}, {"pixels_first", depthFirst}});
}

/// onnxruntime counts in f64, which for f32 bounds may give another count.
static Expr convertRange(Node &n) {
  Expr start = n.wide(0), limit = n.wide(1), step = n.wide(2);
  if (!isa<FloatType>(start.type()))
    return buildArange(start, limit, step);
  Type f64 = n.b.getBuilder().getF64Type();
  Expr count = (limit.cast(f64) - start.cast(f64)) / step.cast(f64);
  return n.narrow(buildSteps(start, step, count.reshape({}).apply<CeilOp>()));
}

static Expr convertEyeLike(Node &n) {
  n.requireRank(0, {2});
  return equal(n.iota(n[0].size(0)).unsqueeze({1}) + toExpr(n.getInt("k")),
               n.iota(n[0].size(1)))
      .cast(n.getType("dtype", n[0].type()));
}

void from_onnx::addShapeAdapters(Adapters &adapters) {
  adapters.add("ConstantOfShape", convertConstantOfShape);
  adapters.add("Flatten", convertFlatten);
  adapters.add("Pad", convertPad);
  adapters.add("Shape", convertShape);
  adapters.add("Size", convertSize);
  adapters.add("Slice", convertSlice);
  adapters.add("Split", convertSplit);
  adapters.add("Squeeze", convertSqueeze);
  adapters.add("Transpose", convertTranspose);
  adapters.add("Unsqueeze", [](Node &n) {
    return n[0].apply<UnsqueezeOp>({}, {{"axis", n.getList(1, "axes")}});
  });

  adapters.addExpansion("CenterCropPad", convertCenterCropPad);
  adapters.addExpansion(
      "DepthToSpace", [](Node &n) { return moveBlocks(n, /*toSpace=*/true); });
  adapters.addExpansion("EyeLike", convertEyeLike);
  adapters.addExpansion("Range", convertRange);
  adapters.addExpansion(
      "SpaceToDepth", [](Node &n) { return moveBlocks(n, /*toSpace=*/false); });
  adapters.addExpansion("Tile", [](Node &n) {
    // Sizes are not traced through floats, but such a chain may be constant.
    std::optional<HostTensor> known = evaluateChain(n[1], n.b.getShapes());
    return buildTile(n[0], known ? n[1].wrap(n.b.constant(*known)) : n[1]);
  });
  adapters.addExpansion("Trilu", [](Node &n) {
    return buildTriangle(n[0], n.has(1) ? n.scalar(1) : Expr(0),
                         n.getInt("upper") != 0);
  });
}

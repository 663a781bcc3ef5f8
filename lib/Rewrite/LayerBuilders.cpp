// The native builders that dygraph.pdll declares.

#include "LayerArguments.h"
#include "Natives.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Recurrent.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

static Ints spreadInts(GraphBuilder &b, Attribute attribute, size_t count) {
  SmallVector<Attribute> items = spread(attribute, count);
  if (llvm::all_of(items, llvm::IsaPred<IntegerAttr>))
    return getInts(b.getBuilder().getArrayAttr(items));
  b.fail("this layer is supported with integers in place of " +
         describeAttribute(attribute));
  return Ints(count);
}

static size_t countSpatialAxes(Value x) {
  return std::max<int64_t>(getRank(x) - 2, 0);
}

static Value argumentOr(NativeCall &call, GraphBuilder &) {
  Value found = findArgument(call.op(0), getInteger(call, 1));
  return found ? found : call.value(2);
}

static Attribute orElse(NativeCall &call, GraphBuilder &) {
  return call.attribute(isa<UnitAttr>(call.attribute(0)) ? 1 : 0);
}

static Attribute integerTimes(NativeCall &call, GraphBuilder &b) {
  if (!isa<IntegerAttr>(call.attribute(0)))
    b.fail("it needs one integer, not " + describeAttribute(call.attribute(0)));
  return b.getBuilder().getI64IntegerAttr(getInteger(call, 0) *
                                          getInteger(call, 1));
}

static bool setAttrs(NativeCall &call) {
  Operation *op = call.op(0);
  auto values = dyn_cast<DictionaryAttr>(call.attribute(1));
  NamedAttrList list(values);
  if (!values || failed(op->getName().verifyInherentAttrs(
                     list, [&] { return op->emitOpError(); })))
    return false;
  for (NamedAttribute value : values)
    op->setAttr(value.getName(), value.getValue());
  return true;
}

static SmallVector<Value> addedMask(NativeCall &call, GraphBuilder &b) {
  Value mask = findArgument(call.op(0), getInteger(call, 1));
  if (!mask)
    return {};
  Expr floats = Expr(b, mask).cast(getElementTypeOrSelf(call.value(2)));
  return {getElementTypeOrSelf(mask).isInteger() ? (floats - 1) * 1e9 : floats};
}

template <bool ToFront>
static Value moveChannels(NativeCall &call, GraphBuilder &b) {
  auto format = dyn_cast_if_present<StringAttr>(
      getEffectiveAttr(call.op(1), "data_format"));
  Expr x(b, call.value(0));
  if (!format || format.getValue().starts_with("NC") || x.rank() <= 2)
    return x;
  return ToFront ? x.moveAxis(-1, 1) : x.moveAxis(1, -1);
}

static Value asImage(NativeCall &call, GraphBuilder &b) {
  Expr x(b, call.value(0));
  return x.rank() == 3 ? x.unsqueeze({2}) : x;
}

static Value withRankOf(NativeCall &call, GraphBuilder &b) {
  Expr image(b, call.value(0));
  return getRank(call.value(1)) == 3 ? image.squeeze({2}) : image;
}

static Attribute perAxis(NativeCall &call, GraphBuilder &b) {
  if (isa<UnitAttr>(call.attribute(0)))
    return call.attribute(0);
  size_t count = countSpatialAxes(call.value(1));
  SmallVector<Attribute> items = spread(call.attribute(0), count);
  if (items.size() != count)
    b.fail("it has " + Twine(items.size()) + " sizes for an input with " +
           Twine(count) + " spatial axes");
  if (count == 1)
    items.insert(items.begin(), call.attribute(2));
  for (Attribute &item : items)
    if (auto real = dyn_cast<FloatAttr>(item))
      item = b.getBuilder().getF32FloatAttr(
          static_cast<float>(real.getValueAsDouble()));
  return b.getBuilder().getArrayAttr(items);
}

static Attribute paddings(NativeCall &call, GraphBuilder &b) {
  size_t count = countSpatialAxes(call.value(1));
  Ints given = call.attribute(0) == b.getBuilder().getStringAttr("VALID")
                   ? Ints(count)
                   : spreadInts(b, call.attribute(0), count);
  // A 1-D layer runs on an image of height 1, whose height is not padded.
  Ints sides(count == 1 ? 2 : 0);
  // There is either one amount for each axis, or one for each side.
  for (int64_t amount : given)
    sides.append(given.size() == count ? 2 : 1, amount);
  return b.getBuilder().getI64ArrayAttr(sides);
}

static Attribute asPadding(NativeCall &call, GraphBuilder &b) {
  Ints sides = spreadInts(b, call.attribute(0), 4);
  if (sides.size() == 4 && sides[0] == sides[1] && sides[2] == sides[3])
    sides = {sides[0], sides[2]};
  return b.getBuilder().getI64ArrayAttr(sides);
}

static Value padSpace(NativeCall &call, GraphBuilder &b) {
  size_t count = countSpatialAxes(call.value(0));
  Ints given = spreadInts(b, call.attribute(1), 2 * count), amounts(4);
  auto name = dyn_cast<StringAttr>(call.attribute(2));
  if (!name || given.size() != 2 * count || count == 0)
    return b.fail("it needs two amounts for each spatial axis");
  // The layer lists the last axis first, and leaves out the batch and the
  // channels, whose four amounts stay 0.
  for (size_t i = count; i-- > 0;)
    amounts.append({given[2 * i], given[2 * i + 1]});
  return buildPadThenCut({b, call.value(0)}, {b, b.integers(amounts)},
                         llvm::StringSwitch<PadMode>(name)
                             .Case("reflect", PadMode::Reflect)
                             .Case("replicate", PadMode::Replicate)
                             .Case("circular", PadMode::Circular)
                             .Default(PadMode::Constant),
                         getNumber(call.attribute(3)).value_or(0));
}

static SmallVector<Value> targetSize(NativeCall &call, GraphBuilder &b) {
  size_t count = countSpatialAxes(call.value(2));
  Value size = findArgument(call.op(0), 1);
  if (!size && isa<UnitAttr>(call.attribute(1)))
    return {};
  if (!size)
    size = b.integers(spreadInts(b, call.attribute(1), count));
  return {count == 1 ? Expr::list(b, {1, {b, size}}) : size};
}

static Value resize(NativeCall &call, GraphBuilder &b) {
  auto mode = dyn_cast<StringAttr>(call.attribute(3)),
       coordinates = dyn_cast<StringAttr>(call.attribute(4));
  if (!mode || !coordinates)
    return b.fail("Resize takes the names of its modes");
  ResizeOptions options = {.mode = mode, .coordinateMode = coordinates};
  if (!call.values(1).empty())
    options.size = call.values(1).front();
  else
    for (Attribute scale : spread(call.attribute(2), 0))
      options.scales.push_back(
          static_cast<float>(getNumber(scale).value_or(0)));
  Value result = buildResize(b, call.value(0), options);
  if (!result || mode != "cubic" || coordinates == "align_corners")
    return result;
  // Paddle centres its filter outside the image on an axis that shrinks to 1.
  Shape sizes = call.shapes.getShape(result);
  for (auto [i, size] : llvm::enumerate(ArrayRef(sizes).drop_front(2)))
    if (!(size - 2).isNonNegative() &&
        (options.scales.empty() || options.scales[i] < 2))
      return b.fail("a bicubic resize must provably give sizes of 2 or more");
  return result;
}

static Value upsampled(NativeCall &call, GraphBuilder &b) {
  Operation *layer = findArgument(call.op(0), 0)
                         ? call.op(0)->getOperand(0).getDefiningOp()
                         : nullptr;
  if (!layer || !declaresAttr(layer->getName(), "align_mode"))
    return b.fail("Upsampled takes a call of Upsample");
  auto get = [&](StringRef name) { return getEffectiveAttr(layer, name); };
  auto isGiven = [](Attribute value) { return value && !isa<UnitAttr>(value); };
  StringRef mode = cast<StringAttr>(get("mode"));
  PaddleResizeOptions options = {
      .mode = llvm::StringSwitch<StringRef>(mode)
                  .Case("nearest", "nearest")
                  .Case("bicubic", "cubic")
                  .Default("linear"),
      .size = findArgument(call.op(0), 1),
      .alignCorners = cast<BoolAttr>(get("align_corners")).getValue(),
      .halfPixel = getNumber(get("align_mode")) == 0};
  if (mode == "nearest" && options.alignCorners)
    return b.fail("Paddle takes no align_corners in the mode nearest");
  size_t count = countSpatialAxes(call.value(1));
  if (!options.size && isGiven(get("size")))
    options.size = b.integers(spreadInts(b, get("size"), count));
  if (!options.size && isGiven(get("scale_factor")))
    for (Attribute scale : spread(get("scale_factor"), count))
      options.scales.push_back(getNumber(scale).value_or(0));
  return b.hasFailed() ? Value() : buildPaddleResize(b, call.value(1), options);
}

static Value asPaddlePools(NativeCall &call, GraphBuilder &b) {
  Expr pooled(b, call.value(0));
  Operation *pool = call.value(0).getDefiningOp();
  return pool ? pooled * getPaddleAverageFactor(pool, pooled) : pooled;
}

static Value alongChannels(NativeCall &call, GraphBuilder &b) {
  Value vector = call.value(0);
  return Dim::product(call.shapes.getShape(vector)) == 1
             ? b.reshape(vector, {})
             : b.alignAt(vector, 1, getRank(call.value(1)));
}

static Value reshaped(NativeCall &call, GraphBuilder &b) {
  Ints sizes = spreadInts(b, call.attribute(1), 1);
  Value x = call.value(0);
  return llvm::equal(cast<ShapedType>(x.getType()).getShape(), sizes)
             ? x
             : b.reshape(x, sizes);
}

static Attribute trailingAxes(NativeCall &call, GraphBuilder &b) {
  return b.getBuilder().getI64IntegerAttr(
      -std::ssize(spread(call.attribute(0), 1)));
}

static Value splitHeads(NativeCall &call, GraphBuilder &b) {
  return getRank(call.value(0)) == 3
             ? b.reshape(call.value(0), {0, 0, getInteger(call, 1), -1})
             : b.fail("it takes inputs of rank 3");
}

static Value logSoftmax(NativeCall &call, GraphBuilder &b) {
  return buildLogSoftmax({b, call.value(0)}, getInteger(call, 1));
}

static SmallVector<Value> recurrent(NativeCall &call, GraphBuilder &b) {
  auto mode = dyn_cast<StringAttr>(call.attribute(1));
  Value x = findArgument(call.op(0), 0);
  Operation *layer = x ? call.op(0)->getOperand(0).getDefiningOp() : nullptr;
  if (!mode || !layer || !declaresAttr(layer->getName(), "time_major"))
    return {b.fail("Recurrent takes a call of a recurrent layer")};
  bool isLstm = mode == "LSTM";
  auto orient = [&](Value sequence) {
    return cast<BoolAttr>(getEffectiveAttr(layer, "time_major")).getValue()
               ? sequence
               : b.transpose(sequence, {1, 0, 2});
  };
  SmallVector<Value> weights(layer->getOperands());
  bool isBidirectional =
      cast<StringAttr>(getEffectiveAttr(layer, "direction")) != "forward";
  if (std::ssize(weights) / (isBidirectional ? 8 : 4) !=
      cast<IntegerAttr>(getEffectiveAttr(layer, "num_layers")).getInt())
    return {b.fail("it needs four weights for each layer and direction")};
  RecurrentResults results =
      buildRecurrent(b, {.mode = mode,
                         .x = orient(x),
                         .weights = weights,
                         .bidirectional = isBidirectional,
                         .hidden = findArgument(call.op(0), 1),
                         .cell = isLstm ? findArgument(call.op(0), 2) : Value(),
                         .lengths = findArgument(call.op(0), isLstm ? 3 : 2)});
  SmallVector<Value> all = {orient(results.output), results.hidden};
  if (isLstm)
    all.push_back(results.cell);
  return all;
}

static Value steps(NativeCall &call, GraphBuilder &b) {
  SmallVector<Attribute> boundaries = spread(call.attribute(1), 1),
                         values = spread(call.attribute(2), 1);
  if (values.size() <= boundaries.size())
    return b.fail("it needs more values than boundaries");
  Expr x(b, call.value(0));
  auto number = [&](Attribute item) {
    return x.wrap(b.scalar(getNumber(item).value_or(NAN), x));
  };
  Expr result = number(values.back()).expand(x.sizes());
  for (size_t i = boundaries.size(); i-- > 0;)
    result = where(x < number(boundaries[i]), number(values[i]), result);
  return result;
}

Natives paddle::listLayerBuilders() {
  return {
      {"ArgumentOr", {"oav:v", building<argumentOr>}},
      {"Or", {"aa:a", building<orElse>}},
      {"IntegerTimes", {"aa:a", building<integerTimes>}},
      {"SetAttrs", {"oa:", setAttrs}},
      {"AddedMask", {"oav:V", building<addedMask>}},
      {"ChannelsFirst", {"vo:v", building<moveChannels<true>>}},
      {"InFormatOf", {"vo:v", building<moveChannels<false>>}},
      {"AsImage", {"v:v", building<asImage>}},
      {"WithRankOf", {"vv:v", building<withRankOf>}},
      {"PerAxis", {"ava:a", building<perAxis>}},
      {"Paddings", {"av:a", building<paddings>}},
      {"AsPadding", {"a:a", building<asPadding>}},
      {"PadSpace", {"vaaa:v", building<padSpace>}},
      {"TargetSize", {"oav:V", building<targetSize>}},
      {"Resize", {"vVaaa:v", building<resize>}},
      {"Upsampled", {"ov:v", building<upsampled>}},
      {"AsPaddlePools", {"v:v", building<asPaddlePools>}},
      {"AlongChannels", {"vv:v", building<alongChannels>}},
      {"Reshaped", {"va:v", building<reshaped>}},
      {"TrailingAxes", {"a:a", building<trailingAxes>}},
      {"SplitHeads", {"va:v", building<splitHeads>}},
      {"LogSoftmax", {"va:v", building<logSoftmax>}},
      {"Recurrent", {"oa:V", building<recurrent>}},
      {"Steps", {"vaa:v", building<steps>}},
  };
}

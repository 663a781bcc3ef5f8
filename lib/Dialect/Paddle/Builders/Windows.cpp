#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

void paddle::addRowAxis(MutableArrayRef<Setting> settings) {
  for (Setting &setting : settings)
    if (auto *list = std::get_if<Ints>(&setting.value))
      list->insert(list->begin(), setting.name == "paddings" ? 2 : 1,
                   setting.name.contains("padding") ? 0 : 1);
}

/// A line is an image of one row.
static Value buildOnLine(GraphBuilder &b, WindowKind kind,
                         ArrayRef<Value> lines, ArrayRef<Setting> given) {
  SmallVector<Setting> settings(given);
  SmallVector<Value> operands(lines);
  for (Value &operand : MutableArrayRef(operands).take_front(2))
    operand = b.create<UnsqueezeOp>({operand}, {{"axis", Ints{2}}});
  addRowAxis(settings);
  return b.create<SqueezeOp>({buildWindowOp(b, kind, operands, settings)},
                             {{"axis", Ints{2}}});
}

template <typename T>
static T getSetting(ArrayRef<Setting> settings, StringRef name, T fallback) {
  for (const Setting &setting : settings)
    if (const auto *value = std::get_if<T>(&setting.value);
        value && setting.name == name)
      return *value;
  return fallback;
}

/// A convolution whose filter has sizes that only run time knows, as the
/// product of the filter with a copy of each window.
static Value buildConvByGather(GraphBuilder &b, ArrayRef<Value> operands,
                               ArrayRef<Setting> settings) {
  Expr x(b, operands[0]), filter(b, operands[1]);
  size_t axes = x.rank() - 2;
  Ints strides = getSetting(settings, "strides", Ints(axes, 1)),
       dilations = getSetting(settings, "dilations", Ints(axes, 1)),
       paddings = getSetting(settings, "paddings", Ints(2 * axes, 0));
  StringRef algorithm =
      getSetting(settings, "padding_algorithm", StringRef("EXPLICIT"));
  auto groups = static_cast<double>(getSetting<int64_t>(settings, "groups", 1));
  auto isPositive = [](int64_t step) { return step > 0; };
  if (filter.rank() != x.rank() || strides.size() != axes ||
      dilations.size() != axes || paddings.size() != 2 * axes || groups < 1 ||
      !llvm::all_of(strides, isPositive) ||
      !llvm::all_of(dilations, isPositive))
    return b.fail("a convolution needs a filter size, a positive stride and "
                  "dilation, and two paddings for each spatial axis");

  Exprs amounts(4, 0), places, indices;
  for (size_t i = 0; i < axes; ++i) {
    auto axis = static_cast<int64_t>(i) + 2;
    auto stride = static_cast<double>(strides[i]),
         dilation = static_cast<double>(dilations[i]);
    Expr size = x.size(axis), reach = (filter.size(axis) - 1) * dilation + 1,
         before = static_cast<double>(paddings[2 * i]),
         after = static_cast<double>(paddings[2 * i + 1]);
    if (algorithm != "EXPLICIT") {
      Expr total = max(reach - 1 - remainder(size - 1, stride), Expr(0));
      before = floorDivide(total + (algorithm == "SAME" ? 0 : 1), 2);
      after = total - before;
    }
    amounts.append({before, after});
    places.push_back(floorDivide(size + before + after - reach, stride) + 1);
    indices.push_back(
        (Expr::iota(b, filter.size(axis)) * dilation).unsqueeze({1}) +
        Expr::iota(b, places.back()) * stride);
  }
  // Each spatial axis becomes [taps, places], and then all taps move forward.
  Expr windows = buildPad(x, Expr::list(b, amounts), PadMode::Constant);
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis)
    windows = windows.gather(indices[axis - 2], axis);
  Ints order = {0, 1};
  for (int64_t first : {2, 3})
    for (int64_t axis = first; axis < windows.rank(); axis += 2)
      order.push_back(axis);
  windows = windows.transpose(order);
  Expr depth = filter.count(1);
  Expr y = matmul(
      filter.reshape({groups, floorDivide(filter.size(0), groups), depth}),
      windows.reshape({x.size(0), groups, depth, windows.count(x.rank())}));
  y = y.reshape(join({{x.size(0), filter.size(0)}, places}));
  return operands.size() > 2 ? y + Expr(b, operands[2]).alignAt(1, y.rank())
                             : y;
}

Value paddle::buildWindowOp(GraphBuilder &b, WindowKind kind,
                            ArrayRef<Value> operands,
                            ArrayRef<Setting> settings) {
  int64_t axes = Expr(b, operands.front()).rank() - 2;
  if (axes < 1 || axes > 3)
    return b.fail("a window slides over 1 to 3 axes, so the input must have "
                  "rank 3 to 5");
  if (kind == WindowKind::Conv && operands.size() > 1 && operands[1] &&
      !cast<ShapedType>(operands[1].getType()).hasStaticShape())
    return buildConvByGather(b, operands, settings);
  if (axes == 1)
    return buildOnLine(b, kind, operands, settings);
  std::string name =
      ("paddle." + Twine(kind == WindowKind::Pool ? "pool" : "conv") +
       Twine(axes) + (kind == WindowKind::ConvTranspose ? "d_transpose" : "d"))
          .str();
  return b.create(OperationName(name, b.getContext()), operands, settings);
}

namespace {
/// The taps of a pool along one axis. Each tensor is [outputs, taps].
struct Taps {
  Taps(const Expr &x, Operation *pool, int64_t axis);
  /// The tapped elements, with the taps as a new axis after `axis`.
  Expr read(const Expr &x, double padding) const {
    return where(isInside.alignAt(axis, x.rank() + 1), x.gather(index, axis),
                 x.like(padding));
  }

  int64_t axis;
  Expr index, isInside;
  /// [outputs]: what an average divides by. As in Paddle, it is 0 for a window
  /// that just misses the input, and negative for one that lies further out.
  Expr divisor;
};
} // namespace

Taps::Taps(const Expr &x, Operation *pool, int64_t axis) : axis(axis) {
  GraphBuilder &b = x.getBuilder();
  auto isSet = [&](StringRef name) {
    return cast<BoolAttr>(getEffectiveAttr(pool, name)).getValue();
  };
  // From the end, since a line's pool has a leading axis of its own.
  auto get = [&](StringRef name, int64_t width = 1, int64_t which = 0) {
    Ints list = getInts(cast<ArrayAttr>(getEffectiveAttr(pool, name)));
    return static_cast<double>(list.end()[(axis - x.rank()) * width + which]);
  };
  Expr input = x.size(axis), kernel = get("kernel_size");
  if (isSet("adaptive")) {
    Expr cell = Expr::iota(b, kernel).unsqueeze({1});
    index = floorDivide(cell * input, kernel) +
            Expr::iota(b, floorDivide(input - 1, kernel) + 2);
    isInside = index * kernel < (cell + 1) * input;
    divisor = isInside.toI64().sum({1});
    index = min(index, input - 1);
    return;
  }
  Expr stride = get("strides"), dilation = get("dilations"),
       before = get("paddings", 2, 0), after = get("paddings", 2, 1),
       travel = input - (kernel - 1) * dilation - 1, count;
  StringRef algorithm =
      cast<StringAttr>(getEffectiveAttr(pool, "padding_algorithm"));
  if (algorithm == "EXPLICIT") {
    travel = travel + before + after + (isSet("ceil_mode") ? stride - 1 : 0);
    // A window may overhang by less than a stride. Beyond that there is none.
    count = floorDivide(max(travel, 0), stride) +
            min(max(travel + stride, 0), Expr(1));
    if (isSet("ceil_mode") && isSet("trim_last_window"))
      count = min(count, floorDivide(input + before - 1, stride) + 1);
  } else {
    count = floorDivide(input - 1, stride) + 1;
    Expr total = max((count - 1) * stride - travel, 0);
    before = floorDivide(algorithm == "SAME" ? total : total + 1, 2);
    after = total - before;
  }
  Expr start = Expr::iota(b, count) * stride - before;
  index = start.unsqueeze({1}) + Expr::iota(b, kernel) * dilation;
  isInside = (Expr(-1) < index) & (index < input);
  auto countBefore = [&](const Expr &position) {
    return min(floorDivide(position - start + dilation - 1, dilation), kernel);
  };
  Expr skipped = max(floorDivide(dilation - 1 - start, dilation), 0);
  divisor = isSet("exclusive") ? countBefore(input) - skipped
                               : countBefore(input + after);
  index = clamp(index, 0, input - 1);
}

Value paddle::buildPoolByGather(GraphBuilder &b, Operation *pool) {
  Expr x(b, pool->getOperand(0));
  bool isMax = pool->getAttrOfType<StringAttr>("pooling_type") == "max";
  // What a window gives that holds only padding. In 16 bits it is an infinity.
  double lowest = x.type().isF64() ? -DBL_MAX : -FLT_MAX;
  Expr divisor = 1;
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    Taps taps(x, pool, axis);
    x = isMax ? taps.read(x, lowest).reduce<MaxOp>({axis + 1})
              : taps.read(x, 0).sum({axis + 1});
    divisor = taps.divisor.alignAt(axis, x.rank()) * divisor;
  }
  return isMax ? x : x / x.like(divisor);
}

/// An unused op, which checks the settings and fills in their defaults.
static Operation *describePool(GraphBuilder &b, Value x,
                               ArrayRef<Setting> settings) {
  Value pooled = buildWindowOp(b, WindowKind::Pool, {x}, settings);
  if (!pooled)
    return nullptr;
  auto squeeze = pooled.getDefiningOp<SqueezeOp>();
  return (squeeze ? Value(squeeze.getX()) : pooled).getDefiningOp();
}

Value paddle::buildSumPool(GraphBuilder &b, Value input,
                           ArrayRef<Setting> settings) {
  Operation *pool = describePool(b, input, settings);
  Expr x(b, pool ? input : Value());
  for (int64_t axis = 2; axis < x.rank(); ++axis)
    x = Taps(x, pool, axis).read(x, 0).sum({axis + 1});
  return x;
}

Value paddle::buildMaxPoolIndices(GraphBuilder &b, Value input,
                                  ArrayRef<Setting> settings) {
  Operation *pool = describePool(b, input, settings);
  if (!pool)
    return {};
  Expr x(b, input);
  Expr positions =
      Expr::iota(b, x.count(2)).reshape(x.sizes(2)).expand(x.sizes());
  // Inner axes go first, so that ties are broken in row-major order.
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis) {
    Taps taps(x, pool, axis);
    Expr values = taps.read(x, -HUGE_VAL);
    Expr best =
        values.apply<ArgMaxOp>({}, {{"axis", axis + 1}, {"keepdim", true}});
    positions = positions.gather(taps.index, axis)
                    .takeAlong(best, axis + 1)
                    .squeeze({axis + 1});
    x = values.takeAlong(best, axis + 1).squeeze({axis + 1});
  }
  return positions;
}

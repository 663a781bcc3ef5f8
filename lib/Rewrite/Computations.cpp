// The natives that compute on attributes: numbers, sizes, and lists of those.
// Integers stay integers, and a size may be symbolic.

#include "Natives.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;

using Attributes = SmallVector<Attribute>;

/// Lists are for axes and sizes. A longer one is a mistake.
constexpr int64_t maxListLength = 1 << 16;

/// A list's items, or else the attribute alone.
static Attributes getItems(Attribute attribute) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  return list ? Attributes(list.getValue()) : Attributes{attribute};
}

static std::optional<int64_t> getInteger(Attribute attribute) {
  std::optional<Dim> size = toSize(attribute);
  return size && size->isConstant() ? std::optional(size->getOffset())
                                    : std::nullopt;
}

/// Null if an item is.
static Attribute makeList(NativeCall &call, ArrayRef<Attribute> items) {
  return llvm::is_contained(items, Attribute())
             ? nullptr
             : ArrayAttr::get(call.getContext(), items);
}

static Attribute makeList(NativeCall &call, ArrayRef<Dim> sizes) {
  return makeList(call, llvm::map_to_vector(sizes, [&](Dim size) {
                    return toAttribute(size, call.getContext());
                  }));
}

static std::string describeArguments(const NativeCall &call) {
  std::string text;
  for (const Binding &argument : call.arguments)
    if (const auto *attribute = std::get_if<Attribute>(&argument))
      text += (text.empty() ? "" : " and ") + describeAttribute(*attribute);
  return text;
}

/// Makes a Native of a function that returns null where it is undefined.
static Native computing(StringRef signature,
                        Attribute (*compute)(NativeCall &)) {
  return {signature.str(), [compute](NativeCall &call) {
            Attribute result = compute(call);
            call.result = result;
            std::string arguments =
                result || !call.fault ? "" : describeArguments(call);
            return result ||
                   call.miss(arguments.empty()
                                 ? "that is not known of this tensor"
                                 : "it is not defined for " + arguments);
          }};
}

namespace {
/// An operation on two numbers. `onSizes` is null if the result is always real.
struct Arithmetic {
  double (*onReals)(double, double);
  std::optional<Dim> (*onSizes)(Dim, Dim) = nullptr;

  /// Lists are combined item by item, and a number with each item.
  Attribute apply(NativeCall &call, Attribute a, Attribute b) const {
    if (isa<ArrayAttr>(a) || isa<ArrayAttr>(b)) {
      Attributes left = getItems(a), right = getItems(b);
      if (!isa<ArrayAttr>(a))
        left.assign(right.size(), a);
      if (!isa<ArrayAttr>(b))
        right.assign(left.size(), b);
      for (auto [x, y] : llvm::zip(left, right))
        x = apply(call, x, y);
      return left.size() == right.size() ? makeList(call, left) : nullptr;
    }
    if (std::optional<Dim> x = toSize(a), y = toSize(b); onSizes && x && y) {
      std::optional<Dim> size = onSizes(*x, *y);
      return size ? toAttribute(*size, call.getContext()) : nullptr;
    }
    std::optional<double> x = getNumber(a), y = getNumber(b);
    return x && y ? Builder(call.getContext()).getF64FloatAttr(onReals(*x, *y))
                  : nullptr;
  }
};
} // namespace

/// Of the first and the last argument.
template <const Arithmetic &Operation>
static Attribute calculate(NativeCall &call) {
  return Operation.apply(call, call.attribute(0),
                         call.attribute(call.arguments.size() - 1));
}

using MaybeDim = std::optional<Dim>;
constexpr Arithmetic
    add = {[](double a, double b) { return a + b; },
           [](Dim a, Dim b) -> MaybeDim { return a + b; }},
    minus = {[](double a, double b) { return a - b; },
             [](Dim a, Dim b) -> MaybeDim { return a - b; }},
    times = {[](double a, double b) { return a * b; },
             [](Dim a, Dim b) -> MaybeDim { return a * b; }},
    quotient = {
        [](double a, double b) { return std::floor(a / b); },
        [](Dim a, Dim b) { return b == 0 ? MaybeDim() : Dim::floorDiv(a, b); }},
    modulo = {[](double a, double b) { return a - std::floor(a / b) * b; },
              [](Dim a, Dim b) {
                return b == 0 ? MaybeDim() : a - Dim::floorDiv(a, b) * b;
              }},
    least = {[](double a, double b) { return std::min(a, b); },
             [](Dim a, Dim b) -> MaybeDim { return Dim::min(a, b); }},
    greatest = {[](double a, double b) { return std::max(a, b); },
                [](Dim a, Dim b) -> MaybeDim { return Dim::max(a, b); }},
    power = {[](double a, double b) { return std::pow(a, b); }},
    reciprocal = {[](double a, double) { return 1 / a; }};

template <const Arithmetic &Operation, int64_t Start>
static Attribute total(NativeCall &call) {
  Attribute result = toAttribute(Start, call.getContext());
  for (Attribute item : getItems(call.attribute(0)))
    result = result ? Operation.apply(call, result, item) : nullptr;
  return result;
}

/// Provably, and for lists item by item.
template <bool OrEqual>
static bool isLess(NativeCall &call) {
  auto holds = [](Attribute a, Attribute b) {
    if (std::optional<Dim> x = toSize(a), y = toSize(b);
        x && y && (!x->isConstant() || !y->isConstant()))
      return (*y - *x - (OrEqual ? 0 : 1)).isNonNegative();
    std::optional<double> x = getNumber(a), y = getNumber(b);
    return x && y && (*x < *y || (OrEqual && *x == *y));
  };
  Attributes a = getItems(call.attribute(0)), b = getItems(call.attribute(1));
  if (!isa<ArrayAttr>(call.attribute(0)))
    a.assign(b.size(), call.attribute(0));
  if (!isa<ArrayAttr>(call.attribute(1)))
    b.assign(a.size(), call.attribute(1));
  return llvm::equal(a, b, holds) ||
         call.miss("the numbers are " + describeArguments(call));
}

static bool isEqual(NativeCall &call) {
  return isSameAttribute(call.attribute(0), call.attribute(1)) ||
         call.miss("they are " + describeArguments(call));
}

static Attribute opposite(NativeCall &call) {
  auto value = dyn_cast<BoolAttr>(call.attribute(0));
  return value ? BoolAttr::get(call.getContext(), !value.getValue()) : nullptr;
}

static Attribute choose(NativeCall &call) {
  return call.attribute(getInteger(call.attribute(0)).value_or(0) != 0 ? 1 : 2);
}

static Attribute at(NativeCall &call) {
  Attributes items = getItems(call.attribute(0));
  auto pick = [&](Attribute position) -> Attribute {
    std::optional<int64_t> i = getInteger(position);
    int64_t count = std::ssize(items);
    return i && *i >= -count && *i < count ? items[llvm::mod(*i, count)]
                                           : nullptr;
  };
  auto positions = dyn_cast<ArrayAttr>(call.attribute(1));
  return positions ? makeList(call, llvm::map_to_vector(positions, pick))
                   : pick(call.attribute(1));
}

static Attribute sublist(NativeCall &call) {
  Attributes items = getItems(call.attribute(0));
  std::optional<int64_t> begin = getInteger(call.attribute(1)),
                         end = getInteger(call.attribute(2));
  if (!begin || !end)
    return {};
  auto clamp = [count = std::ssize(items)](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + count : bound, 0, count);
  };
  return makeList(call, ArrayRef(items)
                            .take_front(clamp(*end))
                            .drop_front(std::min(clamp(*begin), clamp(*end))));
}

static Attribute joinLists(NativeCall &call) {
  Attributes items = getItems(call.attribute(0));
  items.append(getItems(call.attribute(1)));
  return makeList(call, items);
}

static Attribute length(NativeCall &call) {
  return toAttribute(std::ssize(getItems(call.attribute(0))),
                     call.getContext());
}

static Attribute iota(NativeCall &call) {
  int64_t count = getInteger(call.attribute(0)).value_or(-1);
  return count < 0 || count > maxListLength
             ? nullptr
             : makeList(call, llvm::to_vector_of<Dim>(llvm::seq(count)));
}

static Attribute composePermutations(NativeCall &call) {
  return getItems(call.attribute(0)).size() ==
                 getItems(call.attribute(1)).size()
             ? at(call)
             : nullptr;
}

static Attribute inversePermutationOf(NativeCall &call) {
  Attributes perm = getItems(call.attribute(0)), inverse(perm.size());
  for (int64_t position = 0; Attribute item : perm) {
    std::optional<int64_t> axis = getInteger(item);
    if (!axis)
      return {};
    inverse[llvm::mod(*axis, std::ssize(perm))] =
        toAttribute(position++, call.getContext());
  }
  return makeList(call, inverse);
}

static bool isRanked(const NativeCall &call) {
  return isa<RankedTensorType>(call.value(0).getType());
}

static Attribute shapeOf(NativeCall &call) {
  return isRanked(call) ? makeList(call, call.shapes.getShape(call.value(0)))
                        : nullptr;
}

static Attribute rankOf(NativeCall &call) {
  return isRanked(call) ? toAttribute(getRank(call.value(0)), call.getContext())
                        : nullptr;
}

static Attribute dtypeOf(NativeCall &call) {
  auto type = dyn_cast<TensorType>(call.value(0).getType());
  return type ? TypeAttr::get(type.getElementType()) : nullptr;
}

static Attribute elementsOf(NativeCall &call) {
  Value value = call.value(0);
  if (ShapeAnalysis::hasElements(value))
    return makeList(call, call.shapes.getElements(value));
  auto type = dyn_cast<RankedTensorType>(value.getType());
  std::optional<HostTensor> constant =
      type && type.hasStaticShape() && type.getNumElements() <= maxListLength
          ? evaluateChain(value, call.shapes)
          : std::nullopt;
  if (!constant)
    return {};
  Builder b(call.getContext());
  return makeList(
      call, llvm::map_to_vector(
                llvm::seq(constant->size()), [&](int64_t i) -> Attribute {
                  Number element = (*constant)[i];
                  if (isa<FloatType>(type.getElementType()))
                    return b.getFloatAttr(type.getElementType(), element.real);
                  return b.getI64IntegerAttr(element.integer);
                }));
}

static Attribute attrOf(NativeCall &call) {
  auto name = dyn_cast<StringAttr>(call.attribute(1));
  return name ? getAttrOrDefault(call.op(0), name) : nullptr;
}

Natives paddle::listComputations() {
  return {
      {"Plus", computing("aa:a", calculate<add>)},
      {"Minus", computing("aa:a", calculate<minus>)},
      {"Times", computing("aa:a", calculate<times>)},
      {"Quotient", computing("aa:a", calculate<quotient>)},
      {"Modulo", computing("aa:a", calculate<modulo>)},
      {"Least", computing("aa:a", calculate<least>)},
      {"Greatest", computing("aa:a", calculate<greatest>)},
      {"Power", computing("aa:a", calculate<power>)},
      {"Reciprocal", computing("a:a", calculate<reciprocal>)},
      {"SumOf", computing("a:a", total<add, 0>)},
      {"ProductOf", computing("a:a", total<times, 1>)},
      {"IsLess", Native{"aa:", &isLess<false>}},
      {"IsAtMost", Native{"aa:", &isLess<true>}},
      {"IsEqual", Native{"aa:", &isEqual}},
      {"Not", computing("a:a", opposite)},
      {"Choose", computing("aaa:a", choose)},
      {"At", computing("aa:a", at)},
      {"Sublist", computing("aaa:a", sublist)},
      {"Join", computing("aa:a", joinLists)},
      {"Length", computing("a:a", length)},
      {"Iota", computing("a:a", iota)},
      {"ComposePermutations", computing("aa:a", composePermutations)},
      {"InversePermutation", computing("a:a", inversePermutationOf)},
      {"ShapeOf", computing("v:a", shapeOf)},
      {"RankOf", computing("v:a", rankOf)},
      {"DtypeOf", computing("v:a", dtypeOf)},
      {"ElementsOf", computing("v:a", elementsOf)},
      {"AttrOf", computing("oa:a", attrOf)},
  };
}

#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

Expr Expr::number(GraphBuilder &builder, double literal) {
  Expr result(literal);
  result.builder = &builder;
  return result;
}

Expr Expr::list(GraphBuilder &builder, ArrayRef<Expr> parts) {
  SmallVector<Value> vectors;
  Ints known;
  for (const Expr &part : parts) {
    if (part.literal) {
      known.push_back(
          Number::get(*part.literal, builder.getBuilder().getI64Type())
              .integer);
      continue;
    }
    if (!known.empty())
      vectors.push_back(builder.integers(std::exchange(known, {})));
    vectors.push_back(Expr(builder, part.value).toI64().flatten());
  }
  if (!known.empty() || vectors.empty())
    vectors.push_back(builder.integers(known));
  return {builder, vectors.size() == 1 ? vectors.front()
                                       : builder.create<ConcatOp>(vectors)};
}

Expr Expr::iota(GraphBuilder &builder, const Expr &count) {
  return list(builder, {0})
      .apply<ArangeOp>({list(builder, count), list(builder, {1})});
}

Expr Expr::vector(GraphBuilder &builder, ArrayRef<double> values, Type type) {
  HostTensor tensor(
      RankedTensorType::get({static_cast<int64_t>(values.size())}, type));
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.set(i, Number::get(values[i], type));
  return {builder, builder.constant(tensor)};
}

Expr::operator Value() const { return literal ? cast(type()).value : value; }

int64_t Expr::rank() const {
  auto ranked = value ? dyn_cast<RankedTensorType>(value.getType()) : nullptr;
  return ranked ? ranked.getRank() : 0;
}

Type Expr::type() const {
  if (value)
    return getElementTypeOrSelf(value);
  OpBuilder &b = builder->getBuilder();
  return literal && *literal == std::floor(*literal) ? Type(b.getI64Type())
                                                     : b.getF32Type();
}

int64_t Expr::axis(int64_t axis) const {
  if (axis >= -rank() && axis < rank())
    return axis < 0 ? axis + rank() : axis;
  builder->fail("axis " + Twine(axis) + " is out of range for rank " +
                Twine(rank()));
  return 0;
}

Expr Expr::size(int64_t listed) const {
  int64_t position = axis(listed);
  if (builder->hasFailed())
    return wrap({});
  int64_t known = llvm::cast<ShapedType>(value.getType()).getDimSize(position);
  if (ShapedType::isStatic(known))
    return number(*builder, static_cast<double>(known));
  return apply<ShapeOp>()
      .slice(0, static_cast<double>(position),
             static_cast<double>(position + 1))
      .squeeze(0);
}

Exprs Expr::sizes(int64_t begin, int64_t end) const {
  Exprs result;
  for (int64_t i = std::max<int64_t>(begin, 0); i < std::min(end, rank()); ++i)
    result.push_back(size(i));
  return result;
}

Expr Expr::count(int64_t begin, int64_t end) const {
  Expr product = number(*builder, 1);
  for (const Expr &factor : sizes(begin, end))
    product = product.literal == 1 ? factor : product * factor;
  return product;
}

Expr Expr::sum(ArrayRef<int64_t> axes, bool keepdim) const {
  return reduce<SumOp>(axes, keepdim);
}

Expr Expr::cast(Type type) const {
  return wrap(literal ? builder->full({}, type, Number::get(*literal, type))
                      : builder->cast(value, type));
}

Expr Expr::toI64() const { return cast(builder->getBuilder().getI64Type()); }

Expr Expr::like(const Expr &other) const {
  Expr bound = other;
  bound.builder = builder;
  return bound.cast(type());
}

Expr Expr::reshape(ArrayRef<Expr> sizes) const {
  bool mayBeZero = llvm::any_of(
      sizes, [](const Expr &size) { return size.literal.value_or(0) == 0; });
  Expr target = list(*builder, sizes);
  return mayBeZero ? apply<ReshapeOp>({target}, {{"allow_zero", true}})
                   : apply<ReshapeOp>({target});
}

Expr Expr::expand(ArrayRef<Expr> sizes) const {
  return apply<ExpandOp>({list(*builder, sizes)});
}

Expr Expr::flatten(int64_t first, int64_t last) const {
  if (rank() > 0 && axis(first) == axis(last))
    return *this;
  return apply<FlattenOp>({}, {{"start_axis", first}, {"stop_axis", last}});
}

Expr Expr::unflatten(int64_t listed, ArrayRef<Expr> parts) const {
  int64_t position = axis(listed);
  return reshape(join({sizes(0, position), parts, sizes(position + 1)}));
}

Expr Expr::unsqueeze(ArrayRef<int64_t> axes) const {
  return axes.empty() ? *this : apply<UnsqueezeOp>({}, {{"axis", Ints(axes)}});
}

Expr Expr::squeeze(ArrayRef<int64_t> axes) const {
  return axes.empty() ? *this : apply<SqueezeOp>({}, {{"axis", Ints(axes)}});
}

Expr Expr::transpose(ArrayRef<int64_t> perm) const {
  return llvm::equal(perm, llvm::seq(rank()))
             ? *this
             : wrap(builder->transpose(*this, perm));
}

Expr Expr::moveAxis(int64_t from, int64_t to) const {
  from = axis(from);
  to = axis(to);
  if (builder->hasFailed())
    return wrap({});
  Ints perm = llvm::to_vector(llvm::seq(rank()));
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return transpose(perm);
}

Expr Expr::alignAt(int64_t axis, int64_t rank) const {
  return wrap(builder->alignAt(*this, axis, rank));
}

Expr Expr::slice(int64_t axis, const Expr &start, const Expr &end,
                 int64_t step) const {
  SmallVector<Setting> settings = {{"axes", Ints{axis}}};
  if (step != 1)
    settings.push_back({"steps", Ints{step}});
  return apply<SliceOp>({list(*builder, start), list(*builder, end)}, settings);
}

Expr Expr::at(int64_t axis, int64_t index) const {
  auto start = static_cast<double>(index);
  return slice(axis, start, index == -1 ? INT32_MAX : start + 1).squeeze(axis);
}

Expr Expr::gather(const Expr &index, int64_t axis) const {
  return apply<GatherOp>({index}, {{"axis", axis}});
}

Expr Expr::takeAlong(const Expr &index, int64_t axis) const {
  return apply<TakeAlongAxisOp>({index}, {{"axis", axis}});
}

Expr Expr::argsort(int64_t axis, bool descending) const {
  return apply<ArgSortOp>({}, {{"axis", axis}, {"descending", descending}});
}

void Expr::unify(Expr &a, Expr &b) {
  a.builder = b.builder = a.builder ? a.builder : b.builder;
  auto weigh = [](const Expr &x) {
    return std::tuple(isa<FloatType>(x.type()), !x.literal,
                      x.type().getIntOrFloatBitWidth());
  };
  Type type = (weigh(a) < weigh(b) ? b : a).type();
  a = a.cast(type);
  b = b.cast(type);
}

template <typename OpType, typename Fold>
Expr Expr::combine(Expr a, Expr b, Fold fold) {
  if constexpr (!std::is_null_pointer_v<Fold>) {
    if (a.literal && b.literal) {
      (a.builder ? a : b).literal = fold(*a.literal, *b.literal);
      return a.builder ? a : b;
    }
  }
  unify(a, b);
  return a.apply<OpType>({b});
}

namespace mlir::paddle {

Expr operator+(const Expr &a, const Expr &b) {
  return a.value && b.literal == 0 ? a
                                   : Expr::combine<AddOp>(a, b, std::plus());
}
Expr operator-(const Expr &a, const Expr &b) {
  return a.value && b.literal == 0
             ? a
             : Expr::combine<SubtractOp>(a, b, std::minus());
}
Expr operator*(const Expr &a, const Expr &b) {
  return a.value && b.literal == 1
             ? a
             : Expr::combine<MultiplyOp>(a, b, std::multiplies());
}
Expr operator/(const Expr &a, const Expr &b) {
  Expr x = a, y = b;
  if (!a.literal || !b.literal) {
    Expr::unify(x, y);
    if (!isa<FloatType>(x.type()))
      x = x.cast(Float32Type::get(x.type().getContext()));
  }
  return Expr::combine<DivideOp>(x, y, std::divides());
}
Expr operator<(const Expr &a, const Expr &b) {
  return Expr::combine<LessThanOp>(a, b, nullptr);
}
Expr operator<=(const Expr &a, const Expr &b) {
  return Expr::combine<LessEqualOp>(a, b, nullptr);
}
Expr operator&(const Expr &a, const Expr &b) {
  return Expr::combine<LogicalAndOp>(a, b, nullptr);
}
Expr operator|(const Expr &a, const Expr &b) {
  return Expr::combine<LogicalOrOp>(a, b, nullptr);
}
Expr operator~(const Expr &x) { return x.apply<LogicalNotOp>(); }
Expr equal(const Expr &a, const Expr &b) {
  return Expr::combine<EqualOp>(a, b, nullptr);
}
Expr floorDivide(const Expr &a, const Expr &b) {
  return Expr::combine<FloorDivideOp>(
      a, b, [](double x, double y) { return std::floor(x / y); });
}
Expr remainder(const Expr &a, const Expr &b) {
  return Expr::combine<RemainderOp>(
      a, b, [](double x, double y) { return x - std::floor(x / y) * y; });
}
Expr min(const Expr &a, const Expr &b) {
  return Expr::combine<MinimumOp>(a, b, std::ranges::min);
}
Expr max(const Expr &a, const Expr &b) {
  return Expr::combine<MaximumOp>(a, b, std::ranges::max);
}
Expr matmul(const Expr &a, const Expr &b) {
  return Expr::combine<MatmulOp>(a, b, nullptr);
}

Expr where(const Expr &condition, const Expr &a, const Expr &b) {
  Expr x = a, y = b;
  x.builder = condition.builder;
  Expr::unify(x, y);
  return condition.apply<WhereOp>({x, y});
}

} // namespace mlir::paddle

Expr paddle::concat(ArrayRef<Expr> parts, int64_t axis) {
  return parts.size() == 1 ? parts.front()
                           : parts.front().apply<ConcatOp>(
                                 llvm::to_vector_of<Value>(parts.drop_front()),
                                 {{"axis", axis}});
}

Expr paddle::stack(ArrayRef<Expr> parts, int64_t axis) {
  return concat(
      llvm::map_to_vector(
          parts, [&](const Expr &part) { return part.unsqueeze(axis); }),
      axis);
}

Exprs paddle::join(ArrayRef<ArrayRef<Expr>> lists) {
  Exprs result;
  for (ArrayRef<Expr> list : lists)
    llvm::append_range(result, list);
  return result;
}

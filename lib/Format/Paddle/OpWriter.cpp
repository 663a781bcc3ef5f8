#include "OpWriter.h"
#include "Parameters.h"
#include "Program.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;

static int32_t narrow(int64_t value) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(value, -INT32_MAX, INT32_MAX));
}

NativeOp::NativeOp(GraphBuilder &builder, StringRef type) : builder(builder) {
  desc.set_type(type.str());
}

NativeOp &NativeOp::input(StringRef slot, ArrayRef<Value> values) {
  OpDesc(desc).setInput(slot, std::vector<std::string>(values.size()));
  llvm::append_range(operands, values);
  return *this;
}

NativeOp &NativeOp::attr(StringRef name, const OpDesc::Attr &value) {
  OpDesc(desc).setAttr(name, value);
  return *this;
}

NativeOp &NativeOp::integer(StringRef name, int64_t value) {
  return attr(name, narrow(value));
}

NativeOp &NativeOp::integers(StringRef name, ArrayRef<int64_t> values) {
  std::vector<int32_t> narrowed;
  llvm::transform(values, std::back_inserter(narrowed), narrow);
  return attr(name, narrowed);
}

NativeOp &NativeOp::dtype(StringRef name, Type type) {
  return integer(name, getPaddleDataType(type));
}

NativeOp &NativeOp::sizes(StringRef slot, StringRef name, const Expr &vector) {
  std::optional<SmallVector<int64_t>> known = getKnownIntegers(vector);
  // The predictor's passes read the attribute even where the tensor overrides
  // it.
  return known ? integers(name, *known)
               : integers(name, {}).input(slot, vector.flatten());
}

NativeOp &NativeOp::output(StringRef slot, TypeRange results) {
  OpDesc(desc).setOutput(slot, std::vector<std::string>(results.size()));
  llvm::append_range(types, results);
  return *this;
}

NativeOp &NativeOp::unused(ArrayRef<StringRef> slots, Type element) {
  for (StringRef slot : slots)
    output(slot, RankedTensorType::get({ShapedType::kDynamic}, element));
  return *this;
}

Exprs NativeOp::createAll() {
  if (builder.hasFailed())
    return Exprs(types.size(), {builder, Value()});
  OpBuilder &b = builder.getBuilder();
  auto op = OpaqueOp::create(b, builder.getLoc(), types, operands,
                             b.getStringAttr(desc.type()), nullptr,
                             OpSource{.desc = desc}.encode(b.getContext()));
  return llvm::map_to_vector<4>(
      op.getResults(), [&](Value result) { return Expr(builder, result); });
}

Exprs OpWriter::broadcast(ValueRange values) {
  Shape target = getShapes().getShape(op->getResult(0));
  auto isWhole = [&](Value x) { return getShapes().getShape(x) == target; };
  Expr sizes;
  if (getType().hasStaticShape()) {
    sizes = wrap(integers(getType().getShape()));
  } else if (auto whole = llvm::find_if(values, isWhole);
             whole != values.end()) {
    sizes = wrap(*whole).apply<ShapeOp>();
  } else {
    Expr all = wrap(values.front());
    for (Value value : values.drop_front())
      all = all.expand(wrap(value).apply<ShapeOp>());
    sizes = all.apply<ShapeOp>();
  }
  return llvm::map_to_vector<4>(values, [&](Value x) {
    return isWhole(x) ? wrap(x) : wrap(x).expand(sizes);
  });
}

static std::optional<HostTensor> evaluateExpr(const Expr &x) {
  return x ? evaluateChain(x, x.getBuilder().getShapes()) : std::nullopt;
}

std::optional<SmallVector<int64_t>>
paddle::getKnownIntegers(const Expr &vector) {
  std::optional<HostTensor> known = evaluateExpr(vector);
  return known ? std::optional(known->getIntegers()) : std::nullopt;
}

std::optional<double> paddle::getKnownNumber(const Expr &x) {
  std::optional<HostTensor> known = evaluateExpr(x);
  return known && known->size() == 1 ? std::optional(known->getReal(0))
                                     : std::nullopt;
}

bool paddle::fitsFloatAttr(double value, Type type) {
  auto narrowed = static_cast<float>(value);
  return std::isfinite(narrowed) && (type.isF32() || narrowed == value) &&
         (isa<FloatType>(type) || value == std::floor(value));
}

std::optional<SmallVector<int64_t>>
paddle::getStaticPaddings(ArrayRef<WindowAxis> window) {
  SmallVector<int64_t> paddings;
  for (const WindowAxis &axis : window) {
    if (!axis.padBefore.isConstant() || !axis.padAfter.isConstant())
      return std::nullopt;
    paddings.append({axis.padBefore.getOffset(), axis.padAfter.getOffset()});
  }
  return paddings;
}

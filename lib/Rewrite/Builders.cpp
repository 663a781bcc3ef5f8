// The native builders that paddle.pdll declares.

#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static Value rebuild(NativeCall &call, GraphBuilder &b) {
  return b.rebuild(call.op(0), call.values(1));
}

static Value outline(NativeCall &call, GraphBuilder &b) {
  auto label = dyn_cast<StringAttr>(call.attribute(0));
  if (!label)
    return b.fail("the label of a group must be a string");
  if (call.op(1)->getNumResults() != 1)
    return b.fail("the root of a group must have one result");
  Value result = call.op(1)->getResult(0);
  llvm::SetVector<Operation *> members;
  for (SmallVector<Value> pending = {result}; !pending.empty();) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!op || isa<ConstantOp>(op) ||
        op->getBlock() != result.getParentBlock() ||
        llvm::is_contained(call.values(2), value))
      continue;
    if (!isa<ShapeOpInterface>(op))
      return b.fail("a group cannot hold " + op->getName().getStringRef());
    if (members.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  SmallVector<Operation *> ops(members.getArrayRef());
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
  FusedOp group = buildFused(b.getBuilder(), result.getLoc(), ops, result);
  group.setLabelAttr(label);
  return succeeded(b.adopt(group)) ? group.getResult(0) : Value();
}

static Value biasOf(NativeCall &call, GraphBuilder &b) {
  Operation *conv = call.op(0);
  if (!isa<Conv2dOp, Conv2dTransposeOp>(conv))
    return b.fail("BiasOf takes a convolution");
  if (conv->getNumOperands() == 3)
    return conv->getOperand(2);
  Value result = conv->getResult(0);
  return b.full({call.shapes.getShape(result)[1].getOffset()},
                getElementTypeOrSelf(result), {});
}

static Value scaleFilter(NativeCall &call, GraphBuilder &b) {
  Value factors = call.value(1);
  if (auto conv = dyn_cast<Conv2dOp>(call.op(0)))
    return b.create<MultiplyOp>(
        {conv.getFilter(), b.reshape(factors, {-1, 1, 1, 1})});
  auto conv = dyn_cast<Conv2dTransposeOp>(call.op(0));
  if (!conv)
    return b.fail("ScaleFilter takes a convolution");
  ArrayRef<int64_t> shape =
      cast<ShapedType>(conv.getFilter().getType()).getShape();
  int64_t groups = conv.getGroups();
  Value grouped =
      b.reshape(conv.getFilter(), {groups, shape[0] / groups, shape[1], -1});
  return b.reshape(
      b.create<MultiplyOp>({grouped, b.reshape(factors, {groups, 1, -1, 1})}),
      shape);
}

static Value scalarLike(NativeCall &call, GraphBuilder &b) {
  std::optional<double> number = getNumber(call.attribute(1));
  return number ? b.scalar(*number, call.value(0))
                : b.fail("ScalarLike takes a number");
}

static ArrayRef<int64_t> getSizes(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static Value dropLeadingOnes(NativeCall &call, GraphBuilder &b) {
  Value value = call.value(0);
  SmallVector<int64_t> axes;
  for (int64_t axis = 0;
       axis < getRank(value) - 1 && getSizes(value)[axis] == 1; ++axis)
    axes.push_back(axis);
  return axes.empty() ? value : b.create<SqueezeOp>({value}, {{"axis", axes}});
}

static Value perChannel(NativeCall &call, GraphBuilder &b) {
  ArrayRef<int64_t> sizes = getSizes(call.value(0)),
                    like = getSizes(call.value(1));
  bool fits = like.size() >= 2 && sizes.size() <= like.size() &&
              ShapedType::isStatic(like[1]);
  for (size_t i = 0; fits && i < sizes.size(); ++i)
    fits = sizes[i] == 1 ||
           (like.size() - sizes.size() + i == 1 && sizes[i] == like[1]);
  if (!fits)
    return b.fail("a tensor of shape " + describeShape(sizes) +
                  " is not one value per channel of " + describeShape(like));
  Value vector = b.reshape(call.value(0), {-1});
  return getSizes(vector)[0] == like[1]
             ? vector
             : b.create<ExpandOp>({vector, b.integers(like[1])});
}

static Value reshapeLike(NativeCall &call, GraphBuilder &b) {
  SmallVector<int64_t> sizes(getSizes(call.value(1)));
  if (llvm::count(sizes, ShapedType::kDynamic) > 1 ||
      llvm::is_contained(sizes, 0))
    return b.fail("the shape " + describeShape(sizes) +
                  " cannot be written as constants");
  std::ranges::replace(sizes, ShapedType::kDynamic, -1);
  return b.reshape(call.value(0), sizes);
}

/// Swaps the last two axes. If `value` is itself a transpose, the two merge.
static Value transposeMatrices(Value value, GraphBuilder &b) {
  if (getRank(value) < 2)
    return b.fail("a vector cannot be transposed");
  auto earlier = value.getDefiningOp<TransposeOp>();
  SmallVector<int64_t> order =
      earlier ? earlier.getPerm() : llvm::to_vector(llvm::seq(getRank(value)));
  std::swap(order.end()[-2], order.back());
  Value source = earlier ? earlier.getX() : value;
  return llvm::equal(order, llvm::seq(getRank(value)))
             ? source
             : b.transpose(source, order);
}

static Value transposed(NativeCall &call, GraphBuilder &b) {
  return transposeMatrices(call.value(0), b);
}

template <bool (MatmulOp::*Transposes)()>
static Value asOperand(NativeCall &call, GraphBuilder &b) {
  auto matmul = dyn_cast<MatmulOp>(call.op(0));
  if (!matmul)
    return b.fail("the op is no matmul");
  return (matmul.*Transposes)() ? transposeMatrices(call.value(1), b)
                                : call.value(1);
}

static bool removeAttrs(NativeCall &call) {
  auto names = dyn_cast<ArrayAttr>(call.attribute(1));
  if (!names || !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return false;
  for (StringAttr name : names.getAsRange<StringAttr>())
    if (getDefaultAttr(call.op(0)->getName(), name))
      call.op(0)->removeAttr(name);
  return true;
}

/// Makes a Native of a function of the first and the last argument's numbers.
template <auto Compute>
static bool computing(NativeCall &call) {
  std::optional<double> a = getNumber(call.attribute(0)),
                        b = getNumber(
                            call.attribute(call.arguments.size() - 1));
  if (a && b)
    call.result = call.builder->getBuilder().getF64FloatAttr(Compute(*a, *b));
  return a && b;
}

static bool negate(NativeCall &call) {
  auto value = dyn_cast<BoolAttr>(call.attribute(0));
  if (value)
    call.result = call.builder->getBuilder().getBoolAttr(!value.getValue());
  return value != nullptr;
}

static bool composePermutations(NativeCall &call) {
  auto first = dyn_cast<ArrayAttr>(call.attribute(0)),
       second = dyn_cast<ArrayAttr>(call.attribute(1));
  if (!first || !second || first.size() != second.size() ||
      !llvm::all_of(second, llvm::IsaPred<IntegerAttr>))
    return false;
  call.result = call.builder->getBuilder().getArrayAttr(
      llvm::map_to_vector(getInts(second), [&](int64_t axis) {
        return first[llvm::mod(axis, static_cast<int64_t>(first.size()))];
      }));
  return true;
}

const llvm::StringMap<Native> &paddle::getBuilders() {
  static const auto builders = withLayerBuilders({
      {"Rebuild", {"oV:v", building<rebuild>}},
      {"Outline", {"aoV:v", building<outline>}},
      {"RemoveAttrs", {"oa:", removeAttrs}},
      {"ScalarLike", {"va:v", building<scalarLike>}},
      {"DropLeadingOnes", {"v:v", building<dropLeadingOnes>}},
      {"PerChannel", {"vv:v", building<perChannel>}},
      {"ReshapeLike", {"vv:v", building<reshapeLike>}},
      {"Transposed", {"v:v", building<transposed>}},
      {"AsLeftOperand",
       {"ov:v", building<asOperand<&MatmulOp::getTransposeX>>}},
      {"AsRightOperand",
       {"ov:v", building<asOperand<&MatmulOp::getTransposeY>>}},
      {"BiasOf", {"o:v", building<biasOf>}},
      {"ScaleFilter", {"ov:v", building<scaleFilter>}},
      {"Times", {"aa:a", computing<[](double a, double b) { return a * b; }>}},
      {"Minus", {"aa:a", computing<[](double a, double b) { return a - b; }>}},
      {"Power",
       {"aa:a", computing<[](double a, double b) { return std::pow(a, b); }>}},
      {"Reciprocal",
       {"a:a", computing<[](double a, double) { return 1 / a; }>}},
      {"Not", {"a:a", negate}},
      {"ComposePermutations", {"aa:a", composePermutations}},
  });
  return builders;
}

// The native builders that paddle.pdll declares.

#include "Natives.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static Value rebuild(NativeCall &call, GraphBuilder &b) {
  Operation *op = rebuildOp(call, call.op(0), call.values(1));
  return op && op->getNumResults() > 0 ? op->getResult(0)
                                       : b.fail("the op has no result");
}

static bool wrap(NativeCall &call) {
  auto name = dyn_cast<StringAttr>(call.attribute(0));
  NamedAttrList attributes;
  if (call.arguments.size() > 3) {
    auto key = dyn_cast<StringAttr>(call.attribute(3));
    if (!key || key.empty())
      return false;
    attributes.set(key, call.attribute(4));
  }
  Operation *op = name ? wrapOps(call, name, call.values(2), call.values(1),
                                 attributes.getDictionary(call.getContext()))
                       : nullptr;
  call.result = op;
  return op;
}

static Value asTensor(NativeCall &call, GraphBuilder &b) {
  auto list = dyn_cast<ArrayAttr>(call.attribute(0));
  Shape sizes;
  for (Attribute item :
       list ? list : b.getBuilder().getArrayAttr(call.attribute(0))) {
    std::optional<Dim> size = toSize(item);
    if (!size)
      return b.fail("AsTensor takes integers, not " + describeAttribute(item));
    sizes.push_back(*size);
  }
  Value vector = buildSizes(call, sizes);
  return list ? vector : b.reshape(vector, {});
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
  if (!isa<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(conv))
    return b.fail("BiasOf takes a convolution");
  if (conv->getNumOperands() == 3)
    return conv->getOperand(2);
  Value result = conv->getResult(0);
  return b.full({call.shapes.getShape(result)[1].getOffset()},
                getElementTypeOrSelf(result), {});
}

static Value scaleFilter(NativeCall &call, GraphBuilder &b) {
  Operation *conv = call.op(0);
  if (!isa<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(conv))
    return b.fail("ScaleFilter takes a convolution");
  Value filter = conv->getOperand(1), factors = call.value(1);
  ArrayRef<int64_t> shape = cast<ShapedType>(filter.getType()).getShape();
  if (isa<Conv2dOp, Conv3dOp>(conv)) {
    SmallVector<int64_t> column(shape.size(), 1);
    column.front() = -1;
    return b.create<MultiplyOp>({filter, b.reshape(factors, column)});
  }
  int64_t groups = cast<IntegerAttr>(getEffectiveAttr(conv, "groups")).getInt();
  Value grouped = b.reshape(filter, {groups, shape[0] / groups, shape[1], -1});
  return b.reshape(
      b.create<MultiplyOp>({grouped, b.reshape(factors, {groups, 1, -1, 1})}),
      shape);
}

static Value identityFilter(NativeCall &call, GraphBuilder &b) {
  auto type = cast<RankedTensorType>(call.value(0).getType());
  if (type.getRank() < 2 || !type.hasStaticShape() ||
      type.getNumElements() == 0)
    return b.fail("IdentityFilter takes a filter");
  SmallVector<int64_t> shape(type.getRank(), 1);
  llvm::copy(type.getShape().take_front(2), shape.begin());
  HostTensor filter(type.clone(shape));
  for (int64_t channel = 0; channel < shape[0]; ++channel)
    filter.set(channel * shape[1] + channel % shape[1], {1, 1});
  return b.constant(filter);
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
      llvm::is_contained(sizes, 0)) {
    // If `like` is a reshape, its own operand may serve, and costs no new ops.
    if (auto reshape = call.value(1).getDefiningOp<ReshapeOp>()) {
      GraphBuilder trial(b.getBuilder(), call.shapes, b.getLoc());
      Value again = trial.rebuild(reshape, {call.value(0), reshape.getShape()});
      bool serves =
          again && call.shapes.getShape(again) == call.shapes.getShape(reshape);
      trial.rollBack();
      if (serves)
        return b.rebuild(reshape, {call.value(0), reshape.getShape()});
    }
    return b.create<ReshapeOp>(
        {call.value(0), buildSizes(call, call.shapes.getShape(call.value(1)))},
        {{"allow_zero", true}});
  }
  std::ranges::replace(sizes, ShapedType::kDynamic, -1);
  return b.reshape(call.value(0), sizes);
}

static Value withSizesOf(NativeCall &call, GraphBuilder &b) {
  Value value = call.value(0), like = call.value(1);
  if (value.getType() != like.getType() ||
      !llvm::is_contained(b.getCreated(), value.getDefiningOp()))
    return b.fail("WithSizesOf takes a new tensor, and another of its type");
  call.shapes.assume(value, call.shapes.getShape(like));
  return value;
}

static Value unpermuted(NativeCall &call, GraphBuilder &b) {
  auto perm = dyn_cast<ArrayAttr>(call.attribute(1));
  Value x = call.value(0);
  if (!perm || !llvm::all_of(perm, llvm::IsaPred<IntegerAttr>) ||
      getRank(x) > std::ssize(perm))
    return b.fail("the permutation does not fit the tensor's rank");
  if (llvm::all_of(getSizes(x), [](int64_t size) { return size == 1; }))
    return x;
  int64_t rank = std::ssize(perm);
  if (getRank(x) < rank)
    x = b.create<UnsqueezeOp>(
        {x}, {{"axis", llvm::to_vector(llvm::seq(rank - getRank(x)))}});
  SmallVector<int64_t> inverse(rank);
  for (auto [position, axis] : llvm::enumerate(getInts(perm)))
    inverse[llvm::mod(axis, rank)] = static_cast<int64_t>(position);
  return b.transpose(x, inverse);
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

Natives paddle::listBuilders() {
  return {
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
      {"IdentityFilter", {"v:v", building<identityFilter>}},
      {"Unpermuted", {"va:v", building<unpermuted>}},
      {"WithSizesOf", {"vv:v", building<withSizesOf>}},
      {"AsTensor", {"a:v", building<asTensor>}},
      {"Wrap", {"aVV:o", wrap}},
      {"WrapWith", {"aVVaa:o", wrap}},
  };
}

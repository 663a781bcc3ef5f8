#include "Library.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

/// Makes a Native of a function that builds one value, or null.
template <Value (*Build)(NativeCall &, GraphBuilder &)>
static bool building(NativeCall &call) {
  Value result = Build(call, *call.builder);
  call.result = result;
  return static_cast<bool>(result);
}

static Value rebuild(NativeCall &call, GraphBuilder &b) {
  return b.rebuild(call.op(0), call.values(1));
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

const llvm::StringMap<Native> &paddle::getBuilders() {
  static const llvm::StringMap<Native> builders = {
      {"Rebuild", {"oV:v", building<rebuild>}},
      {"BiasOf", {"o:v", building<biasOf>}},
      {"ScaleFilter", {"ov:v", building<scaleFilter>}},
  };
  return builders;
}

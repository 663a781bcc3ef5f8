#include "Kernels.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
enum TypeBit : uint16_t {
  Bool = 1 << 0,
  I8 = 1 << 1,
  U8 = 1 << 2,
  I16 = 1 << 3,
  I32 = 1 << 4,
  I64 = 1 << 5,
  F16 = 1 << 6,
  BF16 = 1 << 7,
  F32 = 1 << 8,
  F64 = 1 << 9,
};
} // namespace

static unsigned getBit(Type type) {
  if (isa<FloatType>(type))
    return type.isF16() ? F16 : type.isBF16() ? BF16 : type.isF32() ? F32 : F64;
  if (type.isUnsignedInteger())
    return type.isInteger(8) ? U8 : 0;
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return Bool;
  case 8:
    return I8;
  case 16:
    return I16;
  default:
    return type.isInteger(32) ? I32 : I64;
  }
}

/// The kernel that the op is written as. Most have the op's own name.
static StringRef getKernelName(Operation *op) {
  return llvm::TypeSwitch<Operation *, StringRef>(op)
      .Case([](GatherOp) { return "index_select"; })
      .Case([](HardShrinkOp) { return "hard_shrink"; })
      .Case([](LinearOp) { return "matmul"; })
      .Case([](NegOp) { return "scale"; })
      .Case([](NmsOp) { return "multiclass_nms3"; })
      .Case([](ScatterNdOp) { return "scatter_nd_add"; })
      .Default(op->getName().stripDialect());
}

/// Whether the op does no arithmetic, and so cannot round.
static bool onlyMoves(Operation *op) {
  return isa<AssignOp, CastOp, ConcatOp, GatherOp, SetValueOp, ShapeOp,
             ViewOpInterface>(op);
}

Value paddle::castToKernelType(Operation *op, GraphBuilder &b) {
  static const llvm::StringMap<unsigned> kernels = {
#include "Kernels.inc"
  };
  auto kernel = kernels.find(getKernelName(op));
  // An op without a kernel of its own is made of others.
  unsigned types = kernel != kernels.end() ? kernel->second : ~0U;
  // The 16-bit kernels would round after each step, and the one for NMS reads
  // f64 as f32.
  if (!onlyMoves(op))
    types &= ~(F16 | BF16 | (isa<NmsOp>(op) ? F64 : 0));
  // A `where` begins with its condition.
  unsigned first = isa<WhereOp>(op) ? 1 : 0;
  // A draw has no operand but its sizes, and its kernels take every float.
  if (isa<UniformOp, GaussianOp>(op))
    return {};
  Type type = getElementTypeOrSelf(op->getOperand(first));
  // The writers refuse a type that Paddle lacks altogether.
  if ((types & getBit(type)) != 0 || getBit(type) == 0)
    return {};

  Builder &builder = b.getBuilder();
  Type wide =
      isa<FloatType>(type) ? Type(builder.getF32Type()) : builder.getI32Type();
  if ((types & getBit(wide)) == 0 || type.isInteger(64))
    return b.fail(llvm::formatv("Paddle has no CPU kernel for {0} on {1}",
                                getKernelName(op), type));
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : MutableArrayRef(operands).drop_front(first))
    if (getElementTypeOrSelf(operand) == type)
      operand = b.cast(operand, wide);
  return b.cast(b.rebuild(op, operands),
                getElementTypeOrSelf(op->getResult(0)));
}

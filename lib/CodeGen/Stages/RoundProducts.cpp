// Casts the operands of products to bf16 and back. The kernels take in the
// casts back, and the kernel that computes an input can round it.

#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/Endian.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_ROUNDPRODUCTS
#include "CodeGen/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// With fewer input channels, a convolution is not limited by its products.
constexpr int64_t fewestChannels = 8;

static HostTensor roundWeights(const HostTensor &weights) {
  auto halves = std::make_shared<std::vector<uint16_t>>(weights.size());
  const char *next = weights.getBytes().data();
  for (uint16_t &half : *halves) {
    auto bits =
        llvm::support::endian::readNext<uint32_t, llvm::endianness::native>(
            next);
    bool isNan = (bits & 0x7fffffff) > 0x7f800000;
    // To nearest, and a tie to even.
    half = isNan ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  return {weights.getType().clone(
              BFloat16Type::get(weights.getType().getContext())),
          ArrayRef(reinterpret_cast<const char *>(halves->data()),
                   halves->size() * 2),
          halves};
}

static std::optional<HostTensor> findWeights(Operation *op) {
  if (!isa<MatmulOp, LinearOp, Conv2dOp, Conv2dTransposeOp>(op))
    return std::nullopt;
  std::optional<HostTensor> weights = HostTensor::get(op->getOperand(1));
  if (!weights || weights->isSplat() ||
      !weights->getType().getElementType().isF32() ||
      (isa<Conv2dOp, Conv2dTransposeOp>(op) &&
       weights->getType().getDimSize(1) < fewestChannels))
    return std::nullopt;
  return weights;
}

namespace {
struct RoundProductsPass : paddle::impl::RoundProductsBase<RoundProductsPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<Target> target = Target::get(cpu);
    if (!target) {
      emitError(UnknownLoc::get(&getContext()),
                llvm::toString(target.takeError()));
      return signalPassFailure();
    }
    if (!target->multipliesBF16())
      return;
    ShapeAnalysis shapes;
    DenseMap<std::pair<Value, Block *>, Value> rounded;
    getOperation().walk([&](Operation *op) {
      std::optional<HostTensor> weights = findWeights(op);
      if (!weights)
        return;
      OpBuilder builder(op);
      GraphBuilder b(builder, shapes, op->getLoc());
      for (OpOperand &operand : op->getOpOperands().take_front(2)) {
        Value &half = rounded[{operand.get(), op->getBlock()}];
        if (!half)
          half = operand.getOperandNumber() == 1
                     ? b.constant(roundWeights(*weights))
                     : b.cast(operand.get(), builder.getBF16Type());
        operand.set(b.cast(half, builder.getF32Type()));
      }
    });
  }
};
} // namespace

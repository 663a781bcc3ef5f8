#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_INLINEDEFINEDOPS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct InlineDefinedOpsPass
    : paddle::impl::InlineDefinedOpsBase<InlineDefinedOpsPass> {
  void runOnOperation() override {
    getOperation().walk([](FusedOp op) {
      if (isDefinedOp(op))
        inlineFused(op);
    });
  }
};
} // namespace

// A pass plugin that adds `fuse-rsqrt` to paddle-opt.

#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {
#include "Patterns.inc"

struct FuseRsqrtPass : PassWrapper<FuseRsqrtPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FuseRsqrtPass)

  StringRef getArgument() const override { return "fuse-rsqrt"; }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateWithGenerated(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ExamplePlugin", "1",
          [] { PassRegistration<FuseRsqrtPass>(); }};
}

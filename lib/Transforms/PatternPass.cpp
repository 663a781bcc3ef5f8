// The passes that run built-in patterns.

#include "BuiltinPatterns.h"
#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::paddle;

static bool holdsOpsOf(ModuleOp module, StringRef dialect) {
  return module
      .walk([&](Operation *op) {
        return op->getName().getDialectNamespace() == dialect
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
class PatternPass : public PassWrapper<PatternPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PatternPass)

  PatternPass(StringRef flag, StringRef summary,
              ArrayRef<BuiltinPatterns> files)
      : flag(flag), summary(summary), files(files) {}

  StringRef getName() const override { return flag; }
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (holdsOpsOf(module, "onnx") && !holdsOpsOf(module, "paddle"))
      emitWarning(module.getLoc())
          << "--" << flag
          << " rewrites paddle ops, but found only onnx ops: run "
             "--convert-onnx-to-paddle first";
    PatternSet patterns;
    for (const BuiltinPatterns &file : files)
      if (failed(patterns.addPdl(&getContext(), file.pdl)))
        return signalPassFailure();
    if (failed(patterns.apply(module)))
      signalPassFailure();
  }

private:
  StringRef flag, summary;
  ArrayRef<BuiltinPatterns> files;
};
} // namespace

std::unique_ptr<Pass> paddle::createFuseAll() {
  return std::make_unique<PatternPass>(
      "fuse-all", "Run every built-in fusion together", getBuiltinPatterns());
}

void paddle::registerPatternPasses() {
  registerPass(createFuseAll);
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    registerPass([&file] {
      return std::make_unique<PatternPass>(file.flag, file.summary, file);
    });
}

// The passes that run built-in patterns.

#include "BuiltinPatterns.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// What the passes below share: a flag, and the PDL of the patterns to apply.
template <typename Derived>
class PatternPass : public PassWrapper<Derived, OperationPass<ModuleOp>> {
public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is inherited.
  PatternPass(StringRef flag, StringRef summary, SmallVector<StringRef> files)
      : flag(flag), summary(summary), files(std::move(files)) {}

  StringRef getName() const override { return flag; }
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

protected:
  void applyPatterns(ArrayRef<std::string> keptAttrs = {}) {
    ModuleOp module = this->getOperation();
    // `--fuse-all` stays quiet, since it runs in pipelines that have already
    // converted every onnx op that they can.
    if (files.size() == 1 && holdsOpsOf(module, "onnx") &&
        !holdsOpsOf(module, "paddle"))
      emitWarning(module.getLoc())
          << "--" << flag
          << " rewrites paddle ops, but found only onnx ops: run "
             "--convert-onnx-to-paddle first";
    PatternSet patterns;
    for (StringRef file : files)
      if (failed(
              patterns.addPdl(module.getContext(), file, /*isBuiltin=*/true)))
        return this->signalPassFailure();
    if (failed(patterns.apply(module, keptAttrs)))
      this->signalPassFailure();
  }

private:
  StringRef flag, summary;
  SmallVector<StringRef> files;
};

struct FusionPass : PatternPass<FusionPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FusionPass)
  using PatternPass::PatternPass;

  void runOnOperation() override { applyPatterns(); }
};

/// Its patterns are no optimization, so `--fuse-all` leaves them out.
struct RemoveDefaultAttrsPass : PatternPass<RemoveDefaultAttrsPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RemoveDefaultAttrsPass)
  using PatternPass::PatternPass;
  /// MLIR copies the options of a clone by itself.
  RemoveDefaultAttrsPass(const RemoveDefaultAttrsPass &other)
      : PatternPass(other) {}

  void runOnOperation() override { applyPatterns(keep); }

  ListOption<std::string> keep{
      *this, "keep",
      llvm::cl::desc("Attributes to spare, as NAME or as RESULT:NAME")};
};
} // namespace

static bool isOptimization(const BuiltinPatterns &file) {
  return file.flag != "remove-default-attrs";
}

/// The skip norms are for other back ends. Ours adds in the kernel of the
/// product before, which costs nothing.
static SmallVector<StringRef> getFusions() {
  SmallVector<StringRef> files;
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    if (isOptimization(file) && file.flag != "fuse-skip-norm")
      files.push_back(file.pdl);
  return files;
}

LogicalResult paddle::addFusions(PatternSet &patterns, MLIRContext *context) {
  return success(llvm::all_of(getFusions(), [&](StringRef file) {
    return succeeded(patterns.addPdl(context, file, /*isBuiltin=*/true));
  }));
}

std::unique_ptr<Pass> paddle::createFuseAll() {
  return std::make_unique<FusionPass>(
      "fuse-all", "Run the built-in fusions together", getFusions());
}

template <typename PassType>
static void registerFile(const BuiltinPatterns &file) {
  registerPass([&file] {
    return std::make_unique<PassType>(file.flag, file.summary,
                                      SmallVector<StringRef>{file.pdl});
  });
}

void paddle::registerPatternPasses() {
  registerPass(createFuseAll);
  for (const BuiltinPatterns &file : getBuiltinPatterns()) {
    if (isOptimization(file))
      registerFile<FusionPass>(file);
    else
      registerFile<RemoveDefaultAttrsPass>(file);
  }
}

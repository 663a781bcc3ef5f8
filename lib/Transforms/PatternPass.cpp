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
  PatternPass(StringRef flag, StringRef summary, SmallVector<StringRef> files,
              bool isQuiet = false)
      : flag(flag), summary(summary), files(std::move(files)),
        isQuiet(isQuiet) {}

  StringRef getName() const override { return flag; }
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

protected:
  void applyPatterns(ArrayRef<std::string> keptAttrs = {}) {
    ModuleOp module = this->getOperation();
    if (!isQuiet && holdsOpsOf(module, "onnx") && !holdsOpsOf(module, "paddle"))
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
  /// Set in pipelines, which have converted every onnx op that they can.
  bool isQuiet;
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
/// product before, which costs nothing. And a written file is to keep its
/// quantization as runtimes look for it.
static SmallVector<StringRef> getFusions() {
  SmallVector<StringRef> files;
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    if (isOptimization(file) && file.flag != "fuse-skip-norm" &&
        file.flag != "fuse-quantized")
      files.push_back(file.pdl);
  return files;
}

LogicalResult paddle::addFusions(PatternSet &patterns, MLIRContext *context) {
  return success(llvm::all_of(getFusions(), [&](StringRef file) {
    return succeeded(patterns.addPdl(context, file, /*isBuiltin=*/true));
  }));
}

std::unique_ptr<Pass> paddle::createFuseAll() {
  return std::make_unique<FusionPass>("fuse-all",
                                      "Run the built-in fusions together",
                                      getFusions(), /*isQuiet=*/true);
}

std::unique_ptr<Pass> paddle::createPatternPass(StringRef flag) {
  ArrayRef<BuiltinPatterns> files = getBuiltinPatterns();
  const BuiltinPatterns &file =
      *std::ranges::find(files, flag, &BuiltinPatterns::flag);
  return std::make_unique<FusionPass>(file.flag, file.summary,
                                      SmallVector<StringRef>{file.pdl},
                                      /*isQuiet=*/true);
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

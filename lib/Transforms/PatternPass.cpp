// The passes that run built-in patterns.

#include "BuiltinPatterns.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::paddle;

/// The one file of patterns that is no optimization, and has an option.
constexpr StringLiteral defaultRemoval = "remove-default-attrs";

namespace {
class PatternPass : public PassWrapper<PatternPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PatternPass)

  PatternPass(StringRef flag, StringRef summary, SmallVector<StringRef> files)
      : flag(flag), summary(summary), files(std::move(files)) {
    if (flag == defaultRemoval)
      keep.emplace(
          *this, "keep",
          llvm::cl::desc("Attributes to spare, as NAME or as RESULT:NAME"));
  }
  PatternPass(const PatternPass &other)
      : PatternPass(other.flag, other.summary, other.files) {}

  StringRef getName() const override { return flag; }
  StringRef getArgument() const override { return flag; }
  StringRef getDescription() const override { return summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // In the pipeline, the conversion has had its turn.
    if (files.size() == 1 && holdsOpsOf(module, "onnx") &&
        !holdsOpsOf(module, "paddle"))
      emitWarning(module.getLoc())
          << "--" << flag
          << " rewrites paddle ops, but found only onnx ops: run "
             "--convert-onnx-to-paddle first";
    PatternSet patterns;
    for (StringRef file : files)
      if (failed(patterns.addPdl(&getContext(), file, /*isBuiltin=*/true)))
        return signalPassFailure();
    if (failed(patterns.apply(module, keep ? ArrayRef<std::string>(*keep)
                                           : ArrayRef<std::string>())))
      signalPassFailure();
  }

private:
  StringRef flag, summary;
  SmallVector<StringRef> files;
  std::optional<ListOption<std::string>> keep;
};
} // namespace

std::unique_ptr<Pass> paddle::createFuseAll() {
  SmallVector<StringRef> files;
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    if (file.flag != defaultRemoval)
      files.push_back(file.pdl);
  return std::make_unique<PatternPass>(
      "fuse-all", "Run every built-in fusion together", files);
}

void paddle::registerPatternPasses() {
  registerPass(createFuseAll);
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    registerPass([&file] {
      return std::make_unique<PatternPass>(file.flag, file.summary,
                                           SmallVector<StringRef>{file.pdl});
    });
}

#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_APPLYPATTERNS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct ApplyPatternsPass : paddle::impl::ApplyPatternsBase<ApplyPatternsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

  /// The shell has removed the quotes that MLIR wants around a path with spaces
  /// or commas.
  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> errorHandler) override {
    StringRef path = options;
    if (!path.consume_front("file=") || !llvm::sys::fs::exists(path))
      return Base::initializeOptions(options, errorHandler);
    files = {path.str()};
    return success();
  }

  LogicalResult initialize(MLIRContext *context) override {
    if (files.empty())
      return emitError(
          UnknownLoc::get(context),
          "name the patterns, as in --apply-patterns=file=mine.pdll");
    // Only the files say which dialects to load. MLIR asserts that none is
    // loaded while passes may be running in parallel, and none runs yet.
    context->exitMultiThreadedExecution();
    llvm::scope_exit resume([&] { context->enterMultiThreadedExecution(); });
    patterns = std::make_shared<PatternSet>();
    for (const std::string &file : files)
      if (failed(patterns->addFile(context, file)))
        return failure();
    return success();
  }

  void runOnOperation() override {
    if (failed(patterns->apply(getOperation())))
      signalPassFailure();
  }

private:
  /// Shared with the clones of this pass.
  std::shared_ptr<PatternSet> patterns;
};
} // namespace

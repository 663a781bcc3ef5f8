#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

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

  void runOnOperation() override {
    if (files.empty()) {
      emitError(UnknownLoc::get(&getContext()),
                "name the patterns, as in --apply-patterns=file=mine.pdll");
      return signalPassFailure();
    }
    PatternSet patterns;
    for (const std::string &file : files)
      if (failed(patterns.addPdllFile(&getContext(), file)))
        return signalPassFailure();
    if (failed(patterns.apply(getOperation())))
      signalPassFailure();
  }
};
} // namespace

#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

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

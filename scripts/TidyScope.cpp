// A plugin that limits clang-tidy to the declarations outside the precompiled
// header.
//
// The checks of names visit the whole syntax tree, and so would load all of
// MLIR's headers for each file. That takes three quarters of a run. Those of
// our headers that are precompiled are checked with lib/Dialect, whose
// precompiled header has only MLIR's.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

struct LimitScope : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    auto parsed = context.getTranslationUnitDecl()->noload_decls();
    context.setTraversalScope({parsed.begin(), parsed.end()});
  }
};

struct LimitScopeAction : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<LimitScope>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): plugins register
// this way.
FrontendPluginRegistry::Add<LimitScopeAction> registration("limit-scope",
                                                           "skips the PCH");

} // namespace

// The pattern engine's flags, which paddle-opt and paddle-mlir share.

#ifndef PADDLE_MLIR_TOOLS_ENGINEFLAGS_H
#define PADDLE_MLIR_TOOLS_ENGINEFLAGS_H

#include "paddle-mlir/Driver/Verify.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::paddle {

class EngineFlags {
public:
  /// `placement` says in which category and subcommands the flags are.
  template <typename... Placement>
  explicit EngineFlags(const Placement &...placement)
      : explainMisses(
            "explain-misses",
            llvm::cl::desc(
                "Say why patterns nearly matched, and count their hits"),
            placement...),
        countHits("count-hits",
                  llvm::cl::desc("Say how often each pattern applied"),
                  placement...),
        verify(
            "verify-rewrites",
            llvm::cl::desc(
                "Run each rewrite before and after, and fail if they differ"),
            placement...),
        strict("strict",
               llvm::cl::desc("Also fail on what stays unchecked, or differs "
                              "only for a NaN or an infinity"),
               placement...),
        disabled("disable-pattern", llvm::cl::desc("Turn off patterns by name"),
                 llvm::cl::value_desc("NAME"), llvm::cl::CommaSeparated,
                 placement...),
        explainAt("explain-at",
                  llvm::cl::desc("Say why your patterns missed at this tensor"),
                  llvm::cl::value_desc("TENSOR"), placement...) {}

  void applyTo(EngineSettings &settings) const {
    settings.explainMisses = explainMisses || !explainAt.empty();
    settings.explainAt = explainAt;
    settings.countHits = countHits;
    settings.disabled.assign(disabled.begin(), disabled.end());
    if (verify)
      settings.verify = verifyRewrite;
    settings.strict = strict;
  }

private:
  llvm::cl::opt<bool> explainMisses, countHits, verify, strict;
  llvm::cl::list<std::string> disabled;
  llvm::cl::opt<std::string> explainAt;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_ENGINEFLAGS_H

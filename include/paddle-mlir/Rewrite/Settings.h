// Settings that hold for every pattern pass in a context.

#ifndef PADDLE_MLIR_REWRITE_SETTINGS_H
#define PADDLE_MLIR_REWRITE_SETTINGS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringSet.h"

#include <functional>
#include <memory>

namespace mlir::paddle {

/// A rewrite cut out of its graph: two models with the same inputs.
struct RewriteSample {
  OwningOpRef<ModuleOp> before, after;
  /// Sets of input shapes that fit together, to be tried in order.
  SmallVector<SmallVector<std::vector<int64_t>>> shapes;
  /// By how much the pattern says that an element may change.
  double tolerance = 0;
};

struct Verdict {
  enum Kind : uint8_t { Same, Different, Unchecked };
  Kind kind;
  /// With `Same`: a difference that needs a NaN or an infinity as input, or "".
  std::string detail = {};
};

struct EngineSettings {
  /// The settings of `context`.
  static EngineSettings &get(MLIRContext *context);

  /// Report each near miss, and how often each pattern applied, as remarks.
  bool explainMisses = false;
  bool countHits = false;
  /// The names of patterns that are not to run.
  std::vector<std::string> disabled = {};
  /// If set, runs each rewrite before it is made.
  std::function<Verdict(const RewriteSample &)> verify = {};

  /// The names of the patterns that were loaded.
  llvm::StringSet<> loaded = {};
  /// A message if a disabled name was not among them, or else "".
  std::string checkDisabledNames() const;

  /// If set, is told the pattern's name after each rewrite.
  std::function<void(StringRef)> onHit = {};
  /// With `explainMisses`: the one tensor at which users' patterns are
  /// explained.
  std::string explainAt = {};

  /// With `verify`: fail on an unchecked rewrite too, and on one that differs
  /// only for a NaN or an infinity.
  bool strict = false;
  /// The rewrites of all passes so far, and the remark that ends a command.
  int64_t verified = 0, unchecked = 0;
  std::string summarizeVerification() const;
  /// The patterns that have had a warning about NaN and infinity.
  llvm::StringSet<> warned = {};
};

/// Holds the settings, since a dialect is the one object that MLIR keeps for
/// each context. It has no ops: `term.*` names appear only inside patterns.
class TermDialect : public Dialect {
public:
  explicit TermDialect(MLIRContext *context);
  static StringRef getDialectNamespace() { return "term"; }

  std::shared_ptr<EngineSettings> settings = std::make_shared<EngineSettings>();
};

} // namespace mlir::paddle

MLIR_DECLARE_EXPLICIT_TYPE_ID(mlir::paddle::TermDialect)

#endif // PADDLE_MLIR_REWRITE_SETTINGS_H

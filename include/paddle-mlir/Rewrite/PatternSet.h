// The pattern engine, which runs built-in and user patterns alike.
//
// It interprets PDL itself, by backtracking, where MLIR would compile it to a
// decision tree. That is what lets it try both operand orders, see defaults,
// match arithmetic in any equivalent form, and take back a rewrite that changes
// a type.

#ifndef PADDLE_MLIR_REWRITE_PATTERNSET_H
#define PADDLE_MLIR_REWRITE_PATTERNSET_H

#include "paddle-mlir/Rewrite/Native.h"
#include "paddle-mlir/Rewrite/Report.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <vector>

namespace mlir::paddle {

struct CheckOptions;
struct LoadedPattern;
struct PatternCheck;

class PatternSet {
public:
  PatternSet();
  ~PatternSet();

  /// Loads the dialects that `addPdl` and `apply` need.
  static void getDependentDialects(DialectRegistry &registry);

  /// Adds the patterns in the output of `mlir-pdll -x mlir`. Fails with a
  /// diagnostic on any unknown op, attribute, constraint or builder. An op's
  /// dialect is loaded if the context has it registered.
  LogicalResult addPdl(MLIRContext *context, StringRef text, bool isBuiltin);
  /// Adds the patterns of a `.pdll` file, which sees the library without
  /// including it.
  LogicalResult addPdllFile(MLIRContext *context, StringRef path);
  /// Adds a `.pdll` file, or a `.pdl` or `.mlir` file that holds PDL.
  LogicalResult addFile(MLIRContext *context, StringRef path);
  /// Natives that only the patterns of this set see.
  void addConstraint(StringRef name, Native native);
  void addBuilder(StringRef name, Native native);

  /// For a native that cannot go on: `apply` fails at once, without a message.
  void cancel() { isCancelled = true; }

  /// Whether a pattern can match in a graph of onnx ops, or one of paddle ops.
  bool seesOnnx() const;
  bool seesPaddle() const;

  /// Rewrites until nothing matches. IR that no pattern matches is untouched.
  /// `keptAttrs` is for the constraint `DefaultValuedAttrs`.
  LogicalResult apply(ModuleOp module,
                      ArrayRef<std::string> keptAttrs = {}) const;
  /// The same, but what there is to say is added to `report`. The patterns of
  /// `fusions` run too: after this set's at each op, and not on what those
  /// made.
  LogicalResult apply(ModuleOp module, PatternReport &report,
                      const PatternSet *fusions = nullptr,
                      ArrayRef<std::string> keptAttrs = {}) const;
  /// Matches at each op under `root`, which `graph` has added, and rewrites
  /// nothing. A constraint can thus collect the matches.
  void find(Operation *root, TypedGraph &graph) const;

  /// Tries to refute each pattern on graphs that are generated from it.
  void check(const CheckOptions &options,
             function_ref<void(const PatternCheck &)> report) const;

  /// For conversions: what the first pattern that matches builds for `root`,
  /// which stays. Nothing if none matches. The types are the caller's to check.
  std::optional<SmallVector<Value>> build(Operation *root,
                                          GraphBuilder &builder) const;

private:
  std::vector<OwningOpRef<ModuleOp>> sources;
  Natives constraints, builders;
  bool isCancelled = false;
  /// The highest benefit first.
  std::vector<std::unique_ptr<LoadedPattern>> patterns;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_PATTERNSET_H

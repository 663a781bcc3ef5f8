// Tests whether one side of a rewrite may stand for the other.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_REFINEMENT_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_REFINEMENT_H

#include "Values.h"
#include "paddle-mlir/Rewrite/Settings.h"

namespace mlir::paddle {

struct Counterexample {
  Tensors inputs;
  /// The results that differ. There are none if the replacement fails.
  Tensors results;
  /// As "element 3 was 1 and is now -1".
  std::string difference;
};

using InputShapes = SmallVector<std::vector<int64_t>>;

struct TestOptions {
  /// The most inputs to draw for each set of shapes, and the most such sets.
  unsigned draws, shapeSets;
  /// A run that takes more `Program::work` than this is not started. Together,
  /// the runs take about as much.
  double work;
  uint64_t seed = 0;
  bool simplifies = false;
  /// Whether to try the first three styles, and only a third of the others.
  bool skipsStyles = false;
  /// If set, takes the place of the sample's own.
  const InputShapes *shapes = nullptr;
  /// If set, is shown each pair of programs that ran.
  function_ref<void(Program &, Program &)> inspect = {};
};

struct TestResult {
  /// Whether any finite results were compared. If not, `obstacle` says why.
  bool hasCompared = false;
  std::string obstacle;
  /// The first difference on finite inputs, and the first on others.
  std::optional<Counterexample> finite, nonFinite;
};

TestResult testRefinement(const RewriteSample &sample, Converters &converters,
                          const TestOptions &options);

/// Whether Z3 shows that the programs agree on all inputs. Floats count as
/// reals. In Proof.cpp.
class Prover {
public:
  bool proves(Program &before, Program &after);

private:
  /// By the text of the question.
  llvm::StringMap<bool> answers;
  std::shared_ptr<void> solver;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_REFINEMENT_H

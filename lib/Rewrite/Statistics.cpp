#include "paddle-mlir/Rewrite/Statistics.h"
#include "paddle-mlir/Rewrite/Settings.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Statistic.h"

#include <map>

using namespace mlir;
using namespace mlir::paddle;

namespace {
class PatternStatistics : public PassInstrumentation {
public:
  explicit PatternStatistics(EngineSettings &settings) : settings(settings) {
    settings.onHit = [this](StringRef pattern) {
      PassHits &entry = passes[running];
      entry.flag = running->getArgument().str();
      ++entry.byPattern[pattern.str()];
    };
  }

  ~PatternStatistics() override {
    settings.onHit = nullptr;
    std::unique_ptr<raw_ostream> stream = llvm::CreateInfoOutputFile();
    for (const PassHits &entry : llvm::make_second_range(passes)) {
      *stream << entry.flag << "\n";
      for (const auto &[pattern, hits] : entry.byPattern)
        *stream << "  (S) " << hits << " " << pattern << "\n";
    }
  }

  /// Pattern passes run on the whole module, so one runs at a time.
  void runBeforePass(Pass *pass, Operation *) override { running = pass; }

private:
  struct PassHits {
    std::string flag;
    std::map<std::string, int64_t> byPattern;
  };

  EngineSettings &settings;
  Pass *running = nullptr;
  /// In the pipeline's order. A pass that is listed twice has two entries.
  llvm::MapVector<Pass *, PassHits> passes;
};
} // namespace

void paddle::enablePatternStatistics(PassManager &pm) {
  pm.addInstrumentation(std::make_unique<PatternStatistics>(
      EngineSettings::get(pm.getContext())));
}

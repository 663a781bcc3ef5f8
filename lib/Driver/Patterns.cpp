// Offers a model to a user's patterns in each of its forms, since a pattern may
// be written for ONNX's nodes, for the paddle ops that they become, or for what
// the built-in fusions make of those.

#include "../Transforms/BuiltinPatterns.h"
#include "Weights.h"
#include "paddle-mlir/Conversion/Dygraph.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Inspection.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace mlir::paddle;

static void loadPatternDialects(MLIRContext *context) {
  DialectRegistry registry;
  PatternSet::getDependentDialects(registry);
  context->appendDialectRegistry(registry);
  for (StringRef name : registry.getDialectNames())
    context->getOrLoadDialect(name);
}

/// The fusions run in one engine with the patterns, so that those also see what
/// one fusion makes before the next takes it. Whoever asked only for patterns
/// is not to get fusions for nothing, so this is a trial on a copy.
llvm::Error Model::applyBesideFusions(const PatternSet &patterns,
                                      OwningOpRef<ModuleOp> &converted,
                                      PatternReport &report) {
  PatternSet fusions;
  if (failed(addFusions(fusions, &context)))
    return takeErrors();
  EngineSettings &settings = getEngineSettings();
  TemporaryWeights folded(&context);
  OwningOpRef<ModuleOp> fused = converted->clone();
  PatternReport trial = report;
  {
    llvm::SaveAndRestore<decltype(settings.verify)> unverified(settings.verify,
                                                               nullptr);
    if (failed(patterns.apply(*fused, trial, &fusions)))
      return takeErrors();
  }
  if (trial.countUsersHits() == report.countUsersHits()) {
    report.misses = trial.misses;
    return llvm::Error::success();
  }
  folded.keep();
  if (settings.verify)
    return failed(patterns.apply(*converted, report, &fusions))
               ? takeErrors()
               : llvm::Error::success();
  converted = std::move(fused);
  report = trial;
  return llvm::Error::success();
}

llvm::Error Model::applyPatterns(function_ref<LogicalResult(PatternSet &)> add,
                                 ModelForm last) {
  if (llvm::Error error = checkWeightFiles(&context))
    return error;
  loadPatternDialects(&context);
  PatternSet patterns;
  PatternReport report;
  OwningOpRef<ModuleOp> copy = getModule().clone();
  if (failed(add(patterns)) ||
      ((last == ModelForm::AsLoaded ||
        (holdsOpsOf(*copy, "onnx") && patterns.seesOnnx())) &&
       failed(patterns.apply(*copy, report))))
    return takeErrors();
  if (last != ModelForm::AsLoaded) {
    PassManager pm(&context, ModuleOp::getOperationName(),
                   PassManager::Nesting::Implicit);
    // The outcome is verified once, at the end.
    pm.enableVerifier(false);
    buildOptimizePipeline(pm, /*fuse=*/false, /*forFile=*/true);
    if (failed(pm.run(*copy)) || failed(patterns.apply(*copy, report)))
      return takeErrors();
  }
  if (last == ModelForm::Fused && patterns.seesPaddle())
    if (llvm::Error error = applyBesideFusions(patterns, copy, report))
      return error;
  if (failed(verify(*copy)))
    return takeErrors();
  report.emit(copy->getLoc(), getEngineSettings());
  module = std::move(copy);
  return llvm::Error::success();
}

llvm::Error Model::applyPatterns(ArrayRef<std::string> files, ModelForm last) {
  return applyPatterns(
      [&](PatternSet &patterns) {
        return success(llvm::all_of(files, [&](StringRef file) {
          return succeeded(patterns.addFile(&context, file));
        }));
      },
      last);
}

/// Checks the files side by side, each in a context of its own.
static llvm::Error
checkBuiltinPatterns(const CheckOptions &options,
                     function_ref<void(const PatternCheck &)> report) {
  struct Outcome {
    std::vector<PatternCheck> checks;
    std::string error;
  };
  auto checkFile = [&](StringRef pdl) {
    std::unique_ptr<Model> model = Model::create();
    Outcome outcome;
    outcome.error = llvm::toString(model->checkPatterns(
        [&](PatternSet &patterns) {
          return patterns.addPdl(model->getModule().getContext(), pdl,
                                 /*isBuiltin=*/true);
        },
        options,
        [&](const PatternCheck &check) { outcome.checks.push_back(check); }));
    return outcome;
  };
  llvm::DefaultThreadPool pool;
  std::vector<std::shared_future<Outcome>> outcomes;
  for (const BuiltinPatterns &file : getBuiltinPatterns())
    outcomes.push_back(pool.async(checkFile, file.pdl));
  for (const std::shared_future<Outcome> &outcome : outcomes) {
    if (!outcome.get().error.empty())
      return llvm::createStringError(outcome.get().error);
    llvm::for_each(outcome.get().checks, report);
  }
  return llvm::Error::success();
}

llvm::Error
Model::checkPatterns(function_ref<LogicalResult(PatternSet &)> add,
                     const CheckOptions &options,
                     function_ref<void(const PatternCheck &)> report) {
  if (!add)
    return checkBuiltinPatterns(options, report);
  loadPatternDialects(&context);
  PatternSet patterns;
  if (failed(add(patterns)))
    return takeErrors();
  std::optional<DygraphConverter> layers;
  CheckOptions withLayers = options;
  withLayers.buildLayer = [&](Operation *call, GraphBuilder &builder) {
    if (!layers)
      layers.emplace(&context);
    return layers->build(call, builder);
  };
  patterns.check(withLayers, report);
  return llvm::Error::success();
}

llvm::Error Model::find(Inspection &copy,
                        function_ref<LogicalResult(PatternSet &)> add) const {
  loadPatternDialects(copy.graph.getContext());
  PatternSet patterns;
  if (failed(add(patterns)))
    return takeErrors();
  patterns.find(copy.function, copy.graph);
  return llvm::Error::success();
}

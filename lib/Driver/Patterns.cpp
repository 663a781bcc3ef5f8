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

llvm::Error
Model::checkPatterns(function_ref<LogicalResult(PatternSet &)> add,
                     const CheckOptions &options,
                     function_ref<void(const PatternCheck &)> report) {
  loadPatternDialects(&context);
  PatternSet patterns;
  if (add && failed(add(patterns)))
    return takeErrors();
  if (!add)
    for (const BuiltinPatterns &file : getBuiltinPatterns())
      if (failed(patterns.addPdl(&context, file.pdl, /*isBuiltin=*/true)))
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

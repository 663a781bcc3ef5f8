#include "paddle-mlir/Driver/Model.h"
#include "CompileCache.h"
#include "CompileThreads.h"
#include "Weights.h"
#include "paddle-mlir/CodeGen/Jit.h"
#include "paddle-mlir/CodeGen/Library.h"
#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/CodeGen/Processors.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Onnx/Import.h"
#include "paddle-mlir/Format/StoredIr.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr int maxThreads = 1024;

static std::string format(Diagnostic &diagnostic, StringRef severity) {
  std::string place = describe(diagnostic.getLocation());
  return (place + (place.empty() ? "" : ": ") + severity + ": " +
          diagnostic.str())
      .str();
}

Model::Model() : context(MLIRContext::Threading::DISABLED) {
  context.setThreadPool(getCompileThreads());
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<PaddleDialect, onnx::OnnxDialect, func::FuncDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors.push_back(format(diagnostic, "error"));
    else
      warnings.push_back(format(diagnostic, diagnostic.getSeverity() ==
                                                    DiagnosticSeverity::Warning
                                                ? "warning"
                                                : "remark"));
  });
}

llvm::Error Model::takeErrors() const {
  return llvm::createStringError(llvm::join(std::exchange(errors, {}), "\n"));
}

std::unique_ptr<Model> Model::create() {
  std::unique_ptr<Model> model(new Model);
  model->module = ModuleOp::create(UnknownLoc::get(&model->context));
  return model;
}

llvm::Expected<std::unique_ptr<Model>>
Model::load(StringRef path, const PaddleImportOptions &options,
            ModelFormat format) {
  std::unique_ptr<Model> model(new Model);
  model->module = loadModule(&model->context, path, options, format);
  if (!model->module)
    return model->takeErrors();
  return model;
}

llvm::Expected<std::unique_ptr<Model>> Model::fromBytecode(StringRef bytes) {
  std::unique_ptr<Model> model(new Model);
  if (llvm::Error error = model->restore(bytes))
    return error;
  return model;
}

llvm::Expected<std::unique_ptr<Model>> Model::fromOnnx(StringRef bytes) {
  std::unique_ptr<Model> model(new Model);
  model->module = importOnnxBytes(&model->context, bytes);
  if (!model->module)
    return model->takeErrors();
  return model;
}

llvm::Error Model::restore(StringRef bytes) {
  OwningOpRef<ModuleOp> read = importStoredIr(
      &context, llvm::MemoryBuffer::getMemBufferCopy(bytes, "bytecode"));
  if (!read)
    return takeErrors();
  module = std::move(read);
  return llvm::Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>>
Model::runOnCopy(function_ref<LogicalResult(PassManager &)> build,
                 ModuleOp source) const {
  if (llvm::Error error = checkWeightFiles(getModule().getContext()))
    return error;
  PassManager pm(getModule().getContext(), ModuleOp::getOperationName(),
                 PassManager::Nesting::Implicit);
  // Weights are shared between the two, not copied.
  OwningOpRef<ModuleOp> copy = (source ? source : getModule()).clone();
  if (failed(build(pm)) || failed(pm.run(*copy)))
    return takeErrors();
  return copy;
}

static void addShapes(PassManager &pm, ArrayRef<std::string> shapes) {
  if (!shapes.empty())
    pm.addPass(createSetInputShapes({llvm::to_vector(shapes), {}}));
}

llvm::Error Model::setShapes(ArrayRef<std::string> shapes) {
  return runOnCopy([&](PassManager &pm) {
           addShapes(pm, shapes);
           return success();
         })
      .moveInto(module);
}

llvm::Error Model::optimize() { return runPasses("paddle-optimize"); }

EngineSettings &Model::getEngineSettings() {
  return *context.getOrLoadDialect<TermDialect>()->settings;
}

llvm::Error Model::runPasses(StringRef pipeline) {
  registerPassesAndPipelines();
  return runOnCopy([&](PassManager &pm) {
           std::string message;
           llvm::raw_string_ostream stream(message);
           if (succeeded(parsePassPipeline(pipeline, pm, stream)))
             return success();
           errors.push_back("error: cannot parse the pipeline '" +
                            pipeline.str() + "'\n" +
                            StringRef(message).trim().str());
           return failure();
         })
      .moveInto(module);
}

/// Every option that changes the code must show in the pipeline's text, which
/// is part of the key of the compile cache.
static void addLowering(PassManager &pm, const CompileOptions &options) {
  addShapes(pm, options.shapes);
  auto overridden = llvm::to_vector(options.overridden);
  for (StringRef pair : options.state)
    overridden.push_back(pair.split('=').first.str());
  pm.addPass(createBindOnnxDefaults({overridden}));
  buildOptimizePipeline(pm, options.optimize);
  if (!options.state.empty())
    pm.addPass(createMarkState({llvm::to_vector(options.state)}));
  if (options.precision == "bf16" && options.optimize)
    pm.addPass(createRoundProducts({options.cpu}));
  buildLowerToLLVMPipeline(pm, options.optimize, options.cpu, options.winograd);
}

llvm::Expected<OwningOpRef<ModuleOp>>
Model::lower(const CompileOptions &options, ModuleOp source) {
  return runOnCopy(
      [&](PassManager &pm) {
        // Translation to LLVM IR verifies the result, and the kernels are
        // large.
        pm.enableVerifier(std::getenv("PADDLE_MLIR_VERIFY_PASSES") != nullptr);
        addLowering(pm, options);
        return options.instrument ? options.instrument(pm) : success();
      },
      source);
}

static llvm::Error checkPrecision(StringRef precision) {
  if (precision == "f32" || precision == "bf16")
    return llvm::Error::success();
  return llvm::createStringError(
      "error: the precision must be f32 or bf16, not '" + precision + "'");
}

static CompileOptions narrowTo(const Processor &processor,
                               CompileOptions options) {
  options.cpu = processor.name;
  return options;
}

llvm::Error Model::compileToFile(const CompileOptions &options,
                                 StringRef path) {
  llvm::Expected<std::vector<Processor>> processors =
      getProcessors(options.cpu);
  if (!processors)
    return processors.takeError();
  if (llvm::Error error = checkPrecision(options.precision))
    return error;
  TemporaryWeights folded(&context);
  std::vector<OwningOpRef<ModuleOp>> modules;
  std::vector<LibraryVariant> variants;
  for (const Processor &processor : *processors) {
    if (llvm::Error error = lower(narrowTo(processor, options), {})
                                .moveInto(modules.emplace_back()))
      return error;
    variants.push_back({*modules.back(), processor.target});
  }
  llvm::Error error = writeLibrary(variants, path);
  if (error)
    errors.push_back("error: cannot write '" + path.str() +
                     "': " + llvm::toString(std::move(error)));
  return errors.empty() ? llvm::Error::success() : takeErrors();
}

/// Nothing if the caller wants more of the passes than their result.
static llvm::Expected<std::optional<CacheEntry>>
findInCache(ModuleOp module, const CompileOptions &options,
            const Target &target) {
  const EngineSettings &engine = EngineSettings::get(module.getContext());
  if (options.instrument || engine.explainMisses || engine.countHits ||
      engine.verify || engine.onHit || !engine.disabled.empty())
    return std::nullopt;
  if (llvm::Error error = checkWeightFiles(module.getContext()))
    return error;
  PassManager pm(module.getContext(), ModuleOp::getOperationName(),
                 PassManager::Nesting::Implicit);
  addLowering(pm, options);
  return CacheEntry::find(module, pm, target);
}

llvm::Expected<std::shared_ptr<const runtime::Executable>>
Model::compile(const CompileOptions &options, ModuleOp source) {
  if (options.threads < 1 || options.threads > maxThreads)
    return llvm::createStringError("error: threads must be from 1 to " +
                                   Twine(maxThreads) + ", not " +
                                   Twine(options.threads));
  llvm::Expected<Processor> processor = chooseProcessor(options.cpu);
  if (!processor)
    return processor.takeError();
  if (llvm::Error error = checkPrecision(options.precision))
    return error;
  CompileOptions chosen = narrowTo(*processor, options);
  std::optional<CacheEntry> entry;
  if (llvm::Error error =
          findInCache(source ? source : *module, chosen, processor->target)
              .moveInto(entry))
    return error;
  if (auto cached = entry ? entry->load(options.threads, warnings) : nullptr)
    return cached;

  size_t earlierWarnings = warnings.size();
  TemporaryWeights folded(&context);
  llvm::Expected<OwningOpRef<ModuleOp>> lowered = lower(chosen, source);
  if (!lowered)
    return lowered.takeError();
  auto executable =
      loadIntoProcess(**lowered, processor->target, options.threads);
  if (!executable)
    return takeErrors();
  if (entry)
    entry->store(*executable, ArrayRef(warnings).drop_front(earlierWarnings));
  return executable;
}

std::vector<std::string> Model::findInputs(StringRef attribute) const {
  std::vector<std::string> names;
  for (auto function : getModule().getOps<func::FuncOp>())
    for (unsigned i = 0; i < function.getNumArguments(); ++i)
      if (function.getArgAttr(i, attribute))
        names.push_back(getInputName(function, i));
  return names;
}

std::string paddle::getCountedName(Operation *op) { return getOpName(op); }

std::map<std::string, int64_t> Model::countOps() const {
  std::map<std::string, int64_t> counts;
  getModule().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<ModuleOp, func::FuncOp, func::ReturnOp, onnx::NoneOp,
             onnx::YieldOp, YieldOp>(op))
      ++counts[getOpName(op)];
    return isDefinedOp(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return counts;
}

std::string Model::str() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  getModule().print(stream, OpPrintingFlags().elideLargeResourceString(0));
  return text;
}

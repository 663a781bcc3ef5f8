#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Conversion/ReifyShapes.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Base.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

#include <mutex>

using namespace mlir;
using namespace mlir::paddle;

void paddle::registerDialects(DialectRegistry &registry) {
  registry.insert<PaddleDialect, onnx::OnnxDialect, dygraph::DygraphDialect,
                  rt::RtDialect, func::FuncDialect>();
  func::registerInlinerExtension(registry);
  registerShapeReification(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

void paddle::buildOptimizePipeline(OpPassManager &pm, bool fuse, bool forFile) {
  FoldConstantsOptions folding{.mayGrow = !forFile, .keepNarrowWeights = true};
  pm.addPass(createInlineCalls());
  if (!forFile)
    pm.addPass(createInlineDefinedOps());
  pm.addPass(createDygraphToStatic());
  pm.addPass(createConvertOnnxToPaddle({.keepWhole = forFile}));
  if (fuse && !forFile) {
    pm.addPass(createFoldConstants(
        {.mayGrow = true, .keepNarrowWeights = true, .keepQuantized = true}));
    pm.addPass(createPatternPass("fuse-quantized"));
  }
  pm.addPass(createFoldConstants(folding));
  if (!fuse)
    return;
  pm.addPass(createFuseAll());
  pm.addPass(createFoldConstants(folding));
  pm.addPass(createCSEPass());
}

void paddle::buildLowerToLLVMPipeline(OpPassManager &pm, bool tuned,
                                      StringRef cpu, bool winograd) {
  buildPrimitivesPipeline(pm, tuned);
  buildKernelStagesPipeline(
      pm, {.tuned = tuned, .cpu = cpu.str(), .winograd = winograd});
  buildKernelsToLLVMPipeline(pm);
}

namespace {
struct LoweringOptions : PassPipelineOptions<LoweringOptions> {
  Option<bool> tuned{*this, "tuned",
                     llvm::cl::desc("Fuse ops and use the tuned kernels"),
                     llvm::cl::init(true)};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("An LLVM processor name; by default this machine's")};
  Option<bool> winograd{
      *this, "winograd",
      llvm::cl::desc("Let 3x3 convolutions use Winograd's method"),
      llvm::cl::init(true)};
};
} // namespace

void paddle::registerPassesAndPipelines() {
  static std::once_flag once;
  std::call_once(once, [] {
    mlir::registerTransformsPasses();
    paddle::registerConversionPasses();
    paddle::registerTransformsPasses();
    registerPatternPasses();
    registerCodeGenPasses();
    PassPipelineRegistration<>(
        "paddle-optimize",
        "Convert to the paddle dialect, fold constants and fuse",
        [](OpPassManager &pm) {
          buildOptimizePipeline(pm, /*fuse=*/true, /*forFile=*/true);
        });
    PassPipelineRegistration<LoweringOptions>(
        "paddle-lower-to-llvm",
        "Lower a model in the paddle dialect to the llvm dialect",
        [](OpPassManager &pm, const LoweringOptions &options) {
          buildLowerToLLVMPipeline(pm, options.tuned, options.cpu,
                                   options.winograd);
        });
  });
}

#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

void paddle::buildPrimitivesPipeline(OpPassManager &pm, bool tuned) {
  pm.addPass(createInlineCalls());
  pm.addPass(createInlineDefinedOps());
  pm.addPass(createConvertOnnxToPaddle());
  if (tuned)
    pm.addPass(createReformulate());
  pm.addPass(createDecompose({.keepTuned = tuned}));
  pm.addPass(
      createFoldConstants({.mayGrow = true, .keepNarrowWeights = tuned}));
}

void paddle::buildKernelStagesPipeline(OpPassManager &pm,
                                       const EmitKernelsOptions &options) {
  const auto &[tuned, cpu, winograd] = options;
  pm.addPass(createFormKernels({tuned, cpu, winograd}));
  pm.addPass(createSelectKernels({tuned, cpu, winograd}));
  pm.addPass(createAssignLayouts({tuned, cpu, winograd}));
  pm.addPass(createGenerateKernels({tuned, cpu, winograd}));
  pm.addPass(createPlanMemory());
  pm.addPass(createConvertRtToLLVM());
}

void paddle::buildKernelsToLLVMPipeline(OpPassManager &pm) {
  OpPassManager &kernels = pm.nest<func::FuncOp>();
  kernels.addPass(createConvertLinalgToLoopsPass());
  kernels.addPass(createLowerAffinePass());
  kernels.addPass(createSCFToControlFlowPass());
  kernels.addPass(createConvertMathToLLVMPass());
  // LLVM has no erf. The calls take a vector apart, with ops that are lowered
  // next.
  pm.addPass(createConvertMathToLibmPass());
  OpPassManager &arithmetic = pm.nest<func::FuncOp>();
  arithmetic.addPass(createConvertVectorToLLVMPass());
  arithmetic.addPass(createArithToLLVMConversionPass());
  arithmetic.addPass(createUBToLLVMConversionPass());
  pm.addPass(createFinalizeMemRefToLLVMConversionPass());
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

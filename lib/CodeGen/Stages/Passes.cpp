// Makes a pass of each stage.

#include "paddle-mlir/CodeGen/Passes.h"
#include "Stages.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"
#include "paddle-mlir/Transforms/Decompose.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_FORMKERNELS
#define GEN_PASS_DEF_SELECTKERNELS
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#define GEN_PASS_DEF_GENERATEKERNELS
#define GEN_PASS_DEF_PLANMEMORY
#define GEN_PASS_DEF_CONVERTRTTOLLVM
#define GEN_PASS_DEF_EMITKERNELS
#include "CodeGen/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// Whether the passes of `buildPrimitivesPipeline` have work to do.
static bool holdsMoreThanPrimitives(ModuleOp module, bool tuned) {
  return holdsOpsOf(module, "onnx") ||
         module
             .walk([&](Operation *op) {
               bool hasKernel = isPrimitive(op) || (tuned && hasOwnKernel(op));
               return hasKernel && !isa<func::CallOp>(op)
                          ? WalkResult::advance()
                          : WalkResult::interrupt();
             })
             .wasInterrupted();
}

namespace {
constexpr std::array stages = {formKernels, selectKernels, assignLayouts,
                               generateKernels};

/// How many stages have run, and with which options. As an analysis it is
/// dropped by every pass that is no stage, and then they all run again.
struct Progress {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Progress)
  explicit Progress(Operation *) {}

  size_t stagesDone = 0;
  std::tuple<bool, std::string, bool> options;
};

/// Runs those of the first `count` stages that have not just run.
template <typename Base, size_t count>
struct StagePass : Base {
  using Base::Base;

  LogicalResult runStages() {
    ModuleOp module = this->getOperation();
    llvm::Expected<Target> target = Target::get(this->cpu);
    if (!target)
      return emitError(UnknownLoc::get(module.getContext()),
                       llvm::toString(target.takeError()));
    target->winograd = this->winograd;
    Progress progress = this->template getAnalysis<Progress>();
    decltype(progress.options) options(this->tuned, this->cpu, this->winograd);
    size_t first = progress.options == options ? progress.stagesDone : 0;
    if (first == 0 && holdsMoreThanPrimitives(module, this->tuned)) {
      OpPassManager pm(ModuleOp::getOperationName());
      buildPrimitivesPipeline(pm, this->tuned);
      if (failed(this->runPipeline(pm, module)))
        return failure();
    }
    FailureOr<func::FuncOp> model = getModelFunction(module);
    if (failed(model))
      return failure();
    for (size_t stage = first; stage < count; ++stage) {
      ShapeAnalysis shapes;
      if ((stage > 0 && failed(shapes.addAll(*model))) ||
          failed(stages[stage]({*model, shapes, *target, this->tuned})))
        return failure();
    }
    if (count < stages.size()) {
      auto &next = this->template getAnalysis<Progress>();
      next.stagesDone = std::max(first, count);
      next.options = options;
      this->template markAnalysesPreserved<Progress>();
    }
    return success();
  }

  void runOnOperation() override {
    if (failed(runStages()))
      this->signalPassFailure();
  }
};

struct FormKernelsPass
    : StagePass<paddle::impl::FormKernelsBase<FormKernelsPass>, 1> {
  using StagePass::StagePass;
};

struct SelectKernelsPass
    : StagePass<paddle::impl::SelectKernelsBase<SelectKernelsPass>, 2> {
  using StagePass::StagePass;
};

struct AssignLayoutsPass
    : StagePass<paddle::impl::AssignLayoutsBase<AssignLayoutsPass>, 3> {
  using StagePass::StagePass;
};

struct GenerateKernelsPass
    : StagePass<paddle::impl::GenerateKernelsBase<GenerateKernelsPass>, 4> {
  using StagePass::StagePass;
};

struct EmitKernelsPass
    : StagePass<paddle::impl::EmitKernelsBase<EmitKernelsPass>, 4> {
  using StagePass::StagePass;

  void runOnOperation() override {
    if (failed(runStages()) || failed(convertRtToLLVM(getOperation())))
      signalPassFailure();
  }
};

struct PlanMemoryPass : paddle::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override { planMemory(getOperation()); }
};

struct ConvertRtToLLVMPass
    : paddle::impl::ConvertRtToLLVMBase<ConvertRtToLLVMPass> {
  void runOnOperation() override {
    if (failed(convertRtToLLVM(getOperation())))
      signalPassFailure();
  }
};
} // namespace

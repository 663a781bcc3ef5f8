#ifndef PADDLE_MLIR_CODEGEN_PASSES_TD
#define PADDLE_MLIR_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

// A stage first does whatever the stages before it have left undone, so each
// works on its own, and on IR that was edited by hand.
class KernelStage<string argument> : Pass<argument, "::mlir::ModuleOp"> {
  let options = [
    Option<"tuned", "tuned", "bool", "true", "Fuse ops and use the tuned kernels">,
    Option<"cpu", "cpu", "std::string", "\"\"", "An LLVM processor name; by default this machine's">,
    Option<"winograd", "winograd", "bool", "true", "Let convolutions use Winograd's method">
  ];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

defvar KernelDialects = [
  "::mlir::paddle::PaddleDialect", "::mlir::paddle::rt::RtDialect", "::mlir::arith::ArithDialect",
  "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
];

def RoundProducts : Pass<"paddle-round-products", "::mlir::ModuleOp"> {
  let summary = "Round the operands of products with constant weights to bf16, where that is faster";
  let description = [{
    This is `--precision bf16`. The sums stay in f32. On a processor without a dot
    product of bf16, nothing changes.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "\"\"", "An LLVM processor name; by default this machine's">
  ];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

def MarkState : Pass<"paddle-mark-state", "::mlir::ModuleOp"> {
  let summary = "Mark the inputs that outputs feed on the next run, as `--state` does";
  let description = [{
    `paddle.state` on an input is the position of that output. Where the output is a
    concat that begins with the input, or a scatter that is its only reader, the
    kernel works in the input's memory.
  }];
  let options = [ListOption<"pairs", "pairs", "std::string", "Each as INPUT=OUTPUT">];
}

def Reformulate : Pass<"paddle-reformulate", "::mlir::ModuleOp"> {
  let summary = "Say 3-D windows, group norms, searches and the like in ops that have tuned kernels";
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

def FormKernels : KernelStage<"paddle-form-kernels"> {
  let summary = "Wrap the ops that will share a kernel in a `paddle.fused`";
  let description = [{
    Composites are decomposed first. What stays outside the groups is a constant,
    a view, or an op that only sizes depend on. A group that is there already
    takes in no other op, and is split if one kernel cannot compute it.
  }];
}

def SelectKernels : KernelStage<"paddle-select-kernels"> {
  let summary = "Give each group the `kernel` of the lowest estimated `cost`";
  let description = "A `kernel` that is there already stays, if it can compute the group.";
}

def AssignLayouts : KernelStage<"paddle-assign-layouts"> {
  let summary = "Give each group the `order` of its result in memory, and add the copies that kernels need";
  let description = "An `order` that is there already stays, if the kernel can write it.";
}

def GenerateKernels : KernelStage<"paddle-generate-kernels"> {
  let summary = "Replace the model with its kernels, and a function of `rt` ops that launches them";
  let description = [{
    Tuned kernels are scf and vector code, and all others are linalg. The packed
    weights, the inputs and the outputs become attributes of the module.
  }];
  let dependentDialects = KernelDialects;
}

def PlanMemory : Pass<"paddle-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Release each buffer after its last use, and give the caller those that are outputs";
  let dependentDialects = ["::mlir::paddle::rt::RtDialect"];
}

def ConvertRtToLLVM : Pass<"convert-rt-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn `rt` ops into calls of the runtime, and give all functions its calling convention";
  let description = "The messages and the names of the profile's steps become attributes of the module.";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"];
}

def EmitKernels : KernelStage<"paddle-emit-kernels"> {
  let summary = "Run every stage from `--paddle-form-kernels` to `--convert-rt-to-llvm`";
  let dependentDialects = KernelDialects;
}

#endif // PADDLE_MLIR_CODEGEN_PASSES_TD

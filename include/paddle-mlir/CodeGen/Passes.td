#ifndef PADDLE_MLIR_CODEGEN_PASSES_TD
#define PADDLE_MLIR_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmitKernels : Pass<"paddle-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Replace a decomposed model with kernels and a function that launches them";
  let description = [{
    Tuned kernels are scf and vector code, and all others are linalg. The packed
    weights, the ports and the messages become attributes of the module.
  }];
  let options = [
    Option<"tuned", "tuned", "bool", "true", "Fuse ops and use the tuned kernels">,
    Option<"cpu", "cpu", "std::string", "\"\"", "An LLVM processor name; by default this machine's">,
    Option<"winograd", "winograd", "bool", "true", "Let 3x3 convolutions use Winograd's method">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // PADDLE_MLIR_CODEGEN_PASSES_TD

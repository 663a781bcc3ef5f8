#ifndef PADDLE_MLIR_CONVERSION_PASSES_TD
#define PADDLE_MLIR_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertOnnxToPaddle : Pass<"convert-onnx-to-paddle", "::mlir::ModuleOp"> {
  let summary = "Convert onnx ops to paddle ops";
  let description = [{
    An op with no conversion stays as it is, with the reason in its
    `onnx.unconverted` attribute. So do ops whose operands then have no known
    rank. Only code generation refuses them.
  }];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

#endif // PADDLE_MLIR_CONVERSION_PASSES_TD

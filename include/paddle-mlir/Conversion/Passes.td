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
  let options = [
    Option<"keepWhole", "keep-whole", "bool", "false",
           "Leave the ops that would be decomposed, such as LSTM, and only infer their types">,
    Option<"opset", "opset", "int64_t", "0", "With `keep-whole`, leave only those that this opset has">
  ];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

def BindOnnxDefaults : Pass<"bind-onnx-defaults", "::mlir::ModuleOp"> {
  let summary = "Turn the inputs that have an initializer into constants";
  let options = [ListOption<"except", "except", "std::string", "The inputs that stay">];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

def ConvertPaddleToOnnx : Pass<"convert-paddle-to-onnx", "::mlir::ModuleOp"> {
  let summary = "Convert paddle ops to standard onnx ops";
  let description = "A fused op that the opset lacks is decomposed. The module's onnx ops must be valid in that opset.";
  let options = [
    Option<"opset", "opset", "int64_t", "0", "By default the module's, or else the lowest that serves">
  ];
  let dependentDialects = ["::mlir::paddle::PaddleDialect", "::mlir::onnx::OnnxDialect"];
}

def ConvertPaddleToLinalg : Pass<"convert-paddle-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Convert a model to upstream linalg on tensors";
  let description = [{
    The result holds only ops of the linalg, tensor, arith, math, scf, cf and
    func dialects. Ops of the onnx and dygraph dialects are converted first, and
    composite ops are decomposed. Unsigned integers become signless, and what
    only run time can check becomes a `cf.assert`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::paddle::PaddleDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def DygraphToStatic : Pass<"dygraph-to-static", "::mlir::ModuleOp"> {
  let summary = "Convert calls of layers to paddle ops";
  let description = [{
    Each call becomes the static op, with its constructor's arguments. Unused
    calls and constructors go, and an in-place write reaches its later readers.
    The pass fails, with the place of each, if a dygraph op is left.
  }];
}

def StaticToDygraph : Pass<"static-to-dygraph", "::mlir::ModuleOp"> {
  let summary = "Turn paddle ops on constant weights into calls of layers";
  let description = "The first step of writing Python. Other ops stay as they are.";
}

#endif // PADDLE_MLIR_CONVERSION_PASSES_TD

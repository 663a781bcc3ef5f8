// The paddle ops that are one ONNX op. The pass checks that the opset has it.

include "mlir/IR/PatternBase.td"

class Same<dag onnx, dag paddle> : Pat<paddle, onnx>;
include "SameOps.td"

class Number<string value> : ConstantAttr<Float, value>;
class Integer<string value> : ConstantAttr<Int, value>;
class Text<string value> : ConstantStrAttr<StrAttr, value>;
// Beyond this, the two sides of softplus differ by less than f32 can show.
def IsHighThreshold : Constraint<CPred<"$0.getValueAsDouble() >= 20">>;

def : Unary<Onnx_LogOp, Paddle_LogOp>;
def : Binary<Onnx_PowOp, Paddle_PowOp>;

def : Pat<(Paddle_BitwiseLeftShiftOp $x, $y), (Onnx_BitShiftOp $x, $y, Text<"LEFT">)>;
def : Pat<(Paddle_BitwiseRightShiftOp $x, $y), (Onnx_BitShiftOp $x, $y, Text<"RIGHT">)>;
def : Pat<(Paddle_ConstantOp $value), (Onnx_ConstantOp $value)>;
def : Pat<(Paddle_GeluOp $x, ConstBoolAttrFalse), (Onnx_GeluOp $x, Text<"none">)>;
def : Pat<(Paddle_GeluOp $x, ConstBoolAttrTrue), (Onnx_GeluOp $x, Text<"tanh">)>;
def : Pat<(Paddle_IsInfOp $x), (Onnx_IsInfOp $x, Integer<"1">, Integer<"1">)>;
def : Pat<(Paddle_RoundOp $x, ConstBoolAttrFalse), (Onnx_RoundOp $x)>;
def : Pat<(Paddle_SoftplusOp $x, Number<"1.0">, $threshold), (Onnx_SoftplusOp $x), [(IsHighThreshold $threshold)]>;
def : Pat<(Paddle_ThresholdedReluOp $x, $alpha, Number<"0.0">), (Onnx_ThresholdedReluOp $x, $alpha)>;

// The ONNX ops that are one paddle op. The pass infers the result types.

include "mlir/IR/PatternBase.td"

class Same<dag onnx, dag paddle> : Pat<onnx, paddle>;
include "SameOps.td"

def IsNonZero : NativeCodeCall<"$_builder.getBoolAttr($0.getInt() != 0)">;
def IsTanh : NativeCodeCall<"$_builder.getBoolAttr($0 == \"tanh\")">;
def ElementTypeOf : NativeCodeCall<"TypeAttr::get(onnx::getElementType($0.getContext(), $0.getInt()))">;
def HasElementType : Constraint<CPred<"onnx::getElementType($0.getContext(), $0.getInt())">>;
def SameElementType : Constraint<CPred<"getElementTypeOrSelf($0) == getElementTypeOrSelf($1)">>;
def IsIndex : Constraint<CPred<"getElementTypeOrSelf($0).isInteger(32) || getElementTypeOrSelf($0).isInteger(64)">>;
def IsF64 : Constraint<CPred<"getElementTypeOrSelf($0).isF64()">>;
class Number<string value> : ConstantAttr<Float, value>;
class Integer<string value> : ConstantAttr<Int, value>;
class Text<string value> : ConstantStrAttr<StrAttr, value>;

def : Pat<(Onnx_ConstantOp Paddle_SplatAttr:$value), (Paddle_FullOp $value), [], [], (addBenefit 1)>;
def : Pat<(Onnx_ConstantOp $value), (Paddle_ConstantOp $value)>;

def : Binary<Onnx_ExpandOp, Paddle_ExpandOp>;
def : Binary<Onnx_PReluOp, Paddle_PReluOp>;

class Extremum<Op from, Op to> : Pat<(from $x, $axis, $keep, $last), (to $x, $axis, (IsNonZero $keep), (IsNonZero $last))>;
def : Extremum<Onnx_ArgMaxOp, Paddle_ArgMaxOp>;
def : Extremum<Onnx_ArgMinOp, Paddle_ArgMinOp>;

def : Pat<(Onnx_BitShiftOp $x, $y, Text<"LEFT">), (Paddle_BitwiseLeftShiftOp $x, $y)>;
def : Pat<(Onnx_BitShiftOp $x, $y, Text<"RIGHT">), (Paddle_BitwiseRightShiftOp $x, $y)>;
def : Pat<(Onnx_CastOp $x, $to, $_, $_), (Paddle_CastOp $x, (ElementTypeOf $to)), [(HasElementType $to)]>;
def : Pat<(Onnx_ConcatOp $inputs, $axis), (Paddle_ConcatOp $inputs, $axis)>;
def : Pat<(Onnx_GatherOp $x, $indices, $axis), (Paddle_GatherOp $x, $indices, $axis)>;
def : Pat<(Onnx_GatherElementsOp $x, $indices, $axis), (Paddle_TakeAlongAxisOp $x, $indices, $axis)>;
def : Pat<(Onnx_GatherNDOp $x, $indices, Integer<"0">), (Paddle_GatherNdOp $x, $indices)>;
def : Pat<(Onnx_GeluOp $x, $approximate), (Paddle_GeluOp $x, (IsTanh $approximate))>;
def : Pat<(Onnx_IsInfOp $x, Integer<"1">, Integer<"1">), (Paddle_IsInfOp $x)>;
def : Pat<(Onnx_MatMulOp $a, $b), (Paddle_MatmulOp $a, $b, ConstBoolAttrFalse, ConstBoolAttrFalse)>;
def : Pat<(Onnx_ModOp $x, $y, Integer<"0">), (Paddle_RemainderOp $x, $y)>;
def : Pat<(Onnx_ModOp $x, $y, Integer<"1">), (Paddle_FmodOp $x, $y)>;
def : Pat<(Onnx_PowOp $x, $y), (Paddle_PowOp $x, $y), [(SameElementType $x, $y)]>;
def : Pat<(Onnx_RangeOp $start, $limit, $delta, $_), (Paddle_ArangeOp $start, $limit, $delta), [(IsIndex $start)]>;
def : Pat<(Onnx_ReshapeOp $x, $shape, $allowzero), (Paddle_ReshapeOp $x, $shape, (IsNonZero $allowzero))>;
def : Pat<(Onnx_RoundOp $x), (Paddle_RoundOp $x, ConstBoolAttrFalse)>;
// softplus(x) is x from the default threshold of 20 on, but in f64 only from 40.
def : Pat<(Onnx_SoftplusOp $x), (Paddle_SoftplusOp $x, Number<"1.0">, Number<"20.0">)>;
def : Pat<(Onnx_SoftplusOp $x), (Paddle_SoftplusOp $x, Number<"1.0">, Number<"40.0">), [(IsF64 $x)], [], (addBenefit 1)>;
def : Pat<(Onnx_ThresholdedReluOp $x, $alpha), (Paddle_ThresholdedReluOp $x, $alpha, Number<"0.0">)>;

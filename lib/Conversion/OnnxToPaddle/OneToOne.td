// The ONNX ops that are one paddle op. The pass infers the result types.

include "mlir/IR/PatternBase.td"
include "Onnx/Elementwise.td"
include "Onnx/Graph.td"
include "Onnx/Network.td"
include "Onnx/Shape.td"
include "Paddle/Binary.td"
include "Paddle/Constant.td"
include "Paddle/Network.td"
include "Paddle/Shape.td"
include "Paddle/Unary.td"

class Unary<Op from, Op to> : Pat<(from $x), (to $x)>;
class Binary<Op from, Op to> : Pat<(from $x, $y), (to $x, $y)>;

def IsNonZero : NativeCodeCall<"$_builder.getBoolAttr($0.getInt() != 0)">;
def IsTanh : NativeCodeCall<"$_builder.getBoolAttr($0 == \"tanh\")">;
def ElementTypeOf : NativeCodeCall<"TypeAttr::get(onnx::getElementType($0.getContext(), $0.getInt()))">;
def HasElementType : Constraint<CPred<"onnx::getElementType($0.getContext(), $0.getInt())">>;
def SameElementType : Constraint<CPred<"getElementTypeOrSelf($0) == getElementTypeOrSelf($1)">>;

def : Pat<(Onnx_ConstantOp Paddle_SplatAttr:$value), (Paddle_FullOp $value), [], [], (addBenefit 1)>;
def : Pat<(Onnx_ConstantOp $value), (Paddle_ConstantOp $value)>;

def : Unary<Onnx_AbsOp, Paddle_AbsOp>;
def : Unary<Onnx_CeilOp, Paddle_CeilOp>;
def : Unary<Onnx_CosOp, Paddle_CosOp>;
def : Unary<Onnx_ErfOp, Paddle_ErfOp>;
def : Unary<Onnx_ExpOp, Paddle_ExpOp>;
def : Unary<Onnx_FloorOp, Paddle_FloorOp>;
def : Unary<Onnx_HardSwishOp, Paddle_HardSwishOp>;
def : Unary<Onnx_IdentityOp, Paddle_AssignOp>;
def : Unary<Onnx_IsNaNOp, Paddle_IsNanOp>;
def : Unary<Onnx_LogOp, Paddle_LogOp>;
def : Unary<Onnx_NegOp, Paddle_NegOp>;
def : Unary<Onnx_NotOp, Paddle_LogicalNotOp>;
def : Unary<Onnx_ReciprocalOp, Paddle_ReciprocalOp>;
def : Unary<Onnx_ReluOp, Paddle_ReluOp>;
def : Unary<Onnx_SigmoidOp, Paddle_SigmoidOp>;
def : Unary<Onnx_SinOp, Paddle_SinOp>;
def : Unary<Onnx_SqrtOp, Paddle_SqrtOp>;
def : Unary<Onnx_TanhOp, Paddle_TanhOp>;

def : Binary<Onnx_AddOp, Paddle_AddOp>;
def : Binary<Onnx_AndOp, Paddle_LogicalAndOp>;
def : Binary<Onnx_DivOp, Paddle_DivideOp>;
def : Binary<Onnx_EqualOp, Paddle_EqualOp>;
def : Binary<Onnx_ExpandOp, Paddle_ExpandOp>;
def : Binary<Onnx_GreaterOp, Paddle_GreaterThanOp>;
def : Binary<Onnx_GreaterOrEqualOp, Paddle_GreaterEqualOp>;
def : Binary<Onnx_LessOp, Paddle_LessThanOp>;
def : Binary<Onnx_LessOrEqualOp, Paddle_LessEqualOp>;
def : Binary<Onnx_MulOp, Paddle_MultiplyOp>;
def : Binary<Onnx_OrOp, Paddle_LogicalOrOp>;
def : Binary<Onnx_PReluOp, Paddle_PReluOp>;
def : Binary<Onnx_SubOp, Paddle_SubtractOp>;
def : Binary<Onnx_XorOp, Paddle_LogicalXorOp>;

def : Pat<(Onnx_CastOp $x, $to, $_, $_), (Paddle_CastOp $x, (ElementTypeOf $to)), [(HasElementType $to)]>;
def : Pat<(Onnx_ConcatOp $inputs, $axis), (Paddle_ConcatOp $inputs, $axis)>;
def : Pat<(Onnx_GatherOp $x, $indices, $axis), (Paddle_GatherOp $x, $indices, $axis)>;
def : Pat<(Onnx_GeluOp $x, $approximate), (Paddle_GeluOp $x, (IsTanh $approximate))>;
def : Pat<(Onnx_HardSigmoidOp $x, $alpha, $beta), (Paddle_HardSigmoidOp $x, $alpha, $beta)>;
def : Pat<(Onnx_LeakyReluOp $x, $alpha), (Paddle_LeakyReluOp $x, $alpha)>;
def : Pat<(Onnx_MatMulOp $a, $b), (Paddle_MatmulOp $a, $b, ConstBoolAttrFalse, ConstBoolAttrFalse)>;
def : Pat<(Onnx_PowOp $x, $y), (Paddle_PowOp $x, $y), [(SameElementType $x, $y)]>;
def : Pat<(Onnx_RangeOp $start, $limit, $delta), (Paddle_ArangeOp $start, $limit, $delta)>;
def : Pat<(Onnx_ReshapeOp $x, $shape, $allowzero), (Paddle_ReshapeOp $x, $shape, (IsNonZero $allowzero))>;
def : Pat<(Onnx_WhereOp $condition, $x, $y), (Paddle_WhereOp $condition, $x, $y)>;

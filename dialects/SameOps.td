// The ops that ONNX and the paddle dialect both have. The file that includes this
// one defines `Same`, and with it the direction.

include "Onnx/Elementwise.td"
include "Onnx/Graph.td"
include "Onnx/Index.td"
include "Onnx/Layer.td"
include "Onnx/Math.td"
include "Onnx/Network.td"
include "Onnx/Shape.td"
include "Paddle/Binary.td"
include "Paddle/Constant.td"
include "Paddle/Index.td"
include "Paddle/Network.td"
include "Paddle/Shape.td"
include "Paddle/Unary.td"

class Unary<Op onnx, Op paddle> : Same<(onnx $x), (paddle $x)>;
class Binary<Op onnx, Op paddle> : Same<(onnx $x, $y), (paddle $x, $y)>;

def : Unary<Onnx_AbsOp, Paddle_AbsOp>;
def : Unary<Onnx_AcosOp, Paddle_AcosOp>;
def : Unary<Onnx_AcoshOp, Paddle_AcoshOp>;
def : Unary<Onnx_AsinOp, Paddle_AsinOp>;
def : Unary<Onnx_AsinhOp, Paddle_AsinhOp>;
def : Unary<Onnx_AtanOp, Paddle_AtanOp>;
def : Unary<Onnx_AtanhOp, Paddle_AtanhOp>;
def : Unary<Onnx_BitwiseNotOp, Paddle_BitwiseNotOp>;
def : Unary<Onnx_CeilOp, Paddle_CeilOp>;
def : Unary<Onnx_CosOp, Paddle_CosOp>;
def : Unary<Onnx_CoshOp, Paddle_CoshOp>;
def : Unary<Onnx_ErfOp, Paddle_ErfOp>;
def : Unary<Onnx_ExpOp, Paddle_ExpOp>;
def : Unary<Onnx_Expm1Op, Paddle_Expm1Op>;
def : Unary<Onnx_FloorOp, Paddle_FloorOp>;
def : Unary<Onnx_HardSwishOp, Paddle_HardSwishOp>;
def : Unary<Onnx_IdentityOp, Paddle_AssignOp>;
def : Unary<Onnx_IsNaNOp, Paddle_IsNanOp>;
def : Unary<Onnx_Log1pOp, Paddle_Log1pOp>;
def : Unary<Onnx_MishOp, Paddle_MishOp>;
def : Unary<Onnx_NegOp, Paddle_NegOp>;
def : Unary<Onnx_NotOp, Paddle_LogicalNotOp>;
def : Unary<Onnx_ReciprocalOp, Paddle_ReciprocalOp>;
def : Unary<Onnx_ReluOp, Paddle_ReluOp>;
def : Unary<Onnx_SigmoidOp, Paddle_SigmoidOp>;
def : Unary<Onnx_SignOp, Paddle_SignOp>;
def : Unary<Onnx_SinOp, Paddle_SinOp>;
def : Unary<Onnx_SinhOp, Paddle_SinhOp>;
def : Unary<Onnx_SoftsignOp, Paddle_SoftsignOp>;
def : Unary<Onnx_SqrtOp, Paddle_SqrtOp>;
def : Unary<Onnx_TanOp, Paddle_TanOp>;
def : Unary<Onnx_TanhOp, Paddle_TanhOp>;

def : Binary<Onnx_AddOp, Paddle_AddOp>;
def : Binary<Onnx_AndOp, Paddle_LogicalAndOp>;
def : Binary<Onnx_BitwiseAndOp, Paddle_BitwiseAndOp>;
def : Binary<Onnx_BitwiseOrOp, Paddle_BitwiseOrOp>;
def : Binary<Onnx_BitwiseXorOp, Paddle_BitwiseXorOp>;
def : Binary<Onnx_DivOp, Paddle_DivideOp>;
def : Binary<Onnx_EqualOp, Paddle_EqualOp>;
def : Binary<Onnx_GreaterOp, Paddle_GreaterThanOp>;
def : Binary<Onnx_GreaterOrEqualOp, Paddle_GreaterEqualOp>;
def : Binary<Onnx_LessOp, Paddle_LessThanOp>;
def : Binary<Onnx_LessOrEqualOp, Paddle_LessEqualOp>;
def : Binary<Onnx_MulOp, Paddle_MultiplyOp>;
def : Binary<Onnx_OrOp, Paddle_LogicalOrOp>;
def : Binary<Onnx_SubOp, Paddle_SubtractOp>;
def : Binary<Onnx_XorOp, Paddle_LogicalXorOp>;

def : Same<(Onnx_CeluOp $x, $alpha), (Paddle_CeluOp $x, $alpha)>;
def : Same<(Onnx_EluOp $x, $alpha), (Paddle_EluOp $x, $alpha)>;
def : Same<(Onnx_HardSigmoidOp $x, $alpha, $beta), (Paddle_HardSigmoidOp $x, $alpha, $beta)>;
def : Same<(Onnx_InstanceNormalizationOp $x, $scale, $bias, $epsilon),
           (Paddle_InstanceNormOp $x, $scale, $bias, $epsilon)>;
def : Same<(Onnx_LeakyReluOp $x, $alpha), (Paddle_LeakyReluOp $x, $alpha)>;
def : Same<(Onnx_SeluOp $x, $alpha, $gamma), (Paddle_SeluOp $x, $gamma, $alpha)>;
def : Same<(Onnx_WhereOp $condition, $x, $y), (Paddle_WhereOp $condition, $x, $y)>;

// Elementwise functions beyond those of Elementwise.td.

#ifndef ONNX_MATH_TD
#define ONNX_MATH_TD

include "Onnx/Base.td"

def Onnx_TanOp : Onnx_UnaryOp<"Tan", "Tangent">;
def Onnx_AsinOp : Onnx_UnaryOp<"Asin", "Inverse sine">;
def Onnx_AcosOp : Onnx_UnaryOp<"Acos", "Inverse cosine">;
def Onnx_AtanOp : Onnx_UnaryOp<"Atan", "Inverse tangent">;
def Onnx_SinhOp : Onnx_UnaryOp<"Sinh", "Hyperbolic sine">;
def Onnx_CoshOp : Onnx_UnaryOp<"Cosh", "Hyperbolic cosine">;
def Onnx_AsinhOp : Onnx_UnaryOp<"Asinh", "Inverse hyperbolic sine">;
def Onnx_AcoshOp : Onnx_UnaryOp<"Acosh", "Inverse hyperbolic cosine">;
def Onnx_AtanhOp : Onnx_UnaryOp<"Atanh", "Inverse hyperbolic tangent">;
def Onnx_Log1pOp : Onnx_UnaryOp<"Log1p", "log(1 + x)">;
def Onnx_Expm1Op : Onnx_UnaryOp<"Expm1", "exp(x) - 1">;
def Onnx_RoundOp : Onnx_UnaryOp<"Round", "Round to nearest, ties to even">;
def Onnx_SignOp : Onnx_UnaryOp<"Sign", "-1, 0 or 1">;
def Onnx_IsInfOp : Onnx_UnaryOp<"IsInf", "Test for infinities",
    (ins Default<Int, "1">:$detect_negative, Default<Int, "1">:$detect_positive)>;
def Onnx_ModOp : Onnx_Op<"Mod", "Remainder", (ins Onnx_Value:$a, Onnx_Value:$b, Default<Int, "0">:$fmod)>;
def Onnx_MeanOp : Onnx_Op<"Mean", "Mean of tensors", (ins Variadic<Onnx_Value>:$data_0)>;
def Onnx_BitwiseNotOp : Onnx_UnaryOp<"BitwiseNot", "Bitwise complement">;
def Onnx_BitwiseAndOp : Onnx_BinaryOp<"BitwiseAnd", "Bitwise and", [Commutative]>;
def Onnx_BitwiseOrOp : Onnx_BinaryOp<"BitwiseOr", "Bitwise or", [Commutative]>;
def Onnx_BitwiseXorOp : Onnx_BinaryOp<"BitwiseXor", "Bitwise exclusive or", [Commutative]>;
def Onnx_BitShiftOp : Onnx_Op<"BitShift", "Shift left or right",
    (ins Onnx_Value:$x, Onnx_Value:$y, StrAttr:$direction)>;
def Onnx_BitCastOp : Onnx_UnaryOp<"BitCast", "The same bits as another type", (ins Int:$to)>;
def Onnx_CastLikeOp : Onnx_Op<"CastLike", "Conversion to another tensor's type",
    (ins Onnx_Value:$input, Onnx_Value:$target_type, DefaultString<StrAttr, "up">:$round_mode,
         Default<Int, "1">:$saturate)>;
def Onnx_EluOp : Onnx_UnaryOp<"Elu", "Exponential linear unit", (ins Default<Float, "1.0">:$alpha)>;
def Onnx_SeluOp : Onnx_UnaryOp<"Selu", "Scaled ELU",
    (ins Default<Float, "1.6732632">:$alpha, Default<Float, "1.050701">:$gamma)>;
def Onnx_CeluOp : Onnx_UnaryOp<"Celu", "Continuously differentiable ELU",
    (ins Default<Float, "1.0">:$alpha)>;
def Onnx_SoftplusOp : Onnx_UnaryOp<"Softplus", "log(1 + exp(x))">;
def Onnx_SoftsignOp : Onnx_UnaryOp<"Softsign", "x / (1 + abs(x))">;
def Onnx_MishOp : Onnx_UnaryOp<"Mish", "x * tanh(softplus(x))">;
def Onnx_SwishOp : Onnx_UnaryOp<"Swish", "x * sigmoid(alpha * x)", (ins Default<Float, "1.0">:$alpha)>;
def Onnx_ThresholdedReluOp : Onnx_UnaryOp<"ThresholdedRelu", "x above a threshold, else 0",
    (ins Default<Float, "1.0">:$alpha)>;
def Onnx_ShrinkOp : Onnx_UnaryOp<"Shrink", "0 near zero, else x moved toward it",
    (ins Default<Float, "0.0">:$bias, Default<Float, "0.5">:$lambd)>;
def Onnx_GeGLUOp : Onnx_Op<"GeGLU", "gelu(a) * b",
    (ins Onnx_Value:$a, Onnx_Value:$b, DefaultString<StrAttr, "none">:$approximate)>;
def Onnx_SwiGLUOp : Onnx_Op<"SwiGLU", "swish(a) * b",
    (ins Onnx_Value:$a, Onnx_Value:$b, Default<Float, "1.0">:$alpha)>;

#endif // ONNX_MATH_TD

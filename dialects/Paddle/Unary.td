// Elementwise ops of one operand.

#ifndef PADDLE_UNARY_TD
#define PADDLE_UNARY_TD

include "Paddle/Base.td"

class Paddle_UnaryOp<string mnemonic, string text, string formula, Type operand,
                     dag attributes = (ins), string resultElement = "Type()">
    : Paddle_ElementwiseOp<mnemonic, text, ["x"], formula, resultElement, []> {
  let arguments = !con((ins operand:$x), attributes);
}
class Paddle_FloatUnaryOp<string mnemonic, string text, string formula, dag attributes = (ins)>
    : Paddle_UnaryOp<mnemonic, text, formula, Paddle_FloatTensor, attributes>;
class Paddle_NumberUnaryOp<string mnemonic, string text, string formula, dag attributes = (ins)>
    : Paddle_UnaryOp<mnemonic, text, formula, Paddle_NumberTensor, attributes>;

def Paddle_AssignOp : Paddle_UnaryOp<"assign", "Identity", "x", Paddle_Tensor>;
def Paddle_CastOp : Paddle_UnaryOp<"cast", "Element type conversion", "convert(x, getDtype())",
    Paddle_Tensor, (ins TypeAttrOf<Paddle_Element>:$dtype), "op.getDtype()">;
def Paddle_LogicalNotOp : Paddle_UnaryOp<"logical_not", "Negation of truth values", "!x", Paddle_BoolTensor>;
def Paddle_IsNanOp : Paddle_UnaryOp<"isnan", "Test for NaN", "isNan(x)", Paddle_FloatTensor, (ins),
    "getBoolType(op.getX())">;

def Paddle_AbsOp : Paddle_NumberUnaryOp<"abs", "Absolute value", "abs(x)">;
def Paddle_NegOp : Paddle_NumberUnaryOp<"neg", "Negation", "x * -1">;
def Paddle_SquareOp : Paddle_NumberUnaryOp<"square", "Square", "x * x">;
def Paddle_ScaleOp : Paddle_NumberUnaryOp<"scale", "Affine function with constant coefficients",
    "affine(x, getScale(), getBias())", (ins Default<Double, "1.0">:$scale, Default<Double, "0.0">:$bias)>;
def Paddle_ClipOp : Paddle_NumberUnaryOp<"clip", "Clamp to a range", "clamp(x, getMin(), getMax())",
    (ins Default<Double, "-HUGE_VAL">:$min, Default<Double, "HUGE_VAL">:$max)>;

def Paddle_ExpOp : Paddle_FloatUnaryOp<"exp", "Exponential", "exp(x)">;
def Paddle_LogOp : Paddle_FloatUnaryOp<"log", "Natural logarithm", "log(x)">;
def Paddle_SqrtOp : Paddle_FloatUnaryOp<"sqrt", "Square root", "sqrt(x)">;
def Paddle_RsqrtOp : Paddle_FloatUnaryOp<"rsqrt", "Reciprocal square root", "1 / sqrt(x)">;
def Paddle_ReciprocalOp : Paddle_FloatUnaryOp<"reciprocal", "Reciprocal", "1 / x">;
def Paddle_ErfOp : Paddle_FloatUnaryOp<"erf", "Gauss error function", "erf(x)">;
def Paddle_TanhOp : Paddle_FloatUnaryOp<"tanh", "Hyperbolic tangent", "tanh(x)">;
def Paddle_SinOp : Paddle_FloatUnaryOp<"sin", "Sine", "sin(x)">;
def Paddle_CosOp : Paddle_FloatUnaryOp<"cos", "Cosine", "cos(x)">;
def Paddle_FloorOp : Paddle_FloatUnaryOp<"floor", "Round down", "floor(x)">;
def Paddle_CeilOp : Paddle_FloatUnaryOp<"ceil", "Round up", "floor(x * -1) * -1">;

def Paddle_ReluOp : Paddle_NumberUnaryOp<"relu", "Rectified linear unit", "clamp(x, 0, HUGE_VAL)">;
def Paddle_Relu6Op : Paddle_FloatUnaryOp<"relu6", "ReLU capped at 6", "clamp(x, 0, 6)">;
def Paddle_LeakyReluOp : Paddle_FloatUnaryOp<"leaky_relu", "ReLU with a slope below zero",
    "select(x < 0, x * getNegativeSlope(), x)", (ins Default<Float, "0.01">:$negative_slope)>;
def Paddle_SigmoidOp : Paddle_FloatUnaryOp<"sigmoid", "Logistic function", "1 / (exp(x * -1) + 1)">;
def Paddle_SiluOp : Paddle_FloatUnaryOp<"silu", "Sigmoid-weighted linear unit", "x / (exp(x * -1) + 1)">;
def Paddle_HardSigmoidOp : Paddle_FloatUnaryOp<"hardsigmoid", "Piecewise linear sigmoid",
    "clamp(affine(x, getSlope(), getOffset()), 0, 1)",
    (ins Default<Float, "1.0 / 6">:$slope, Default<Float, "0.5">:$offset)>;
def Paddle_HardSwishOp : Paddle_FloatUnaryOp<"hardswish", "Piecewise quadratic SiLU",
    "x * (clamp(x + 3, 0, 6) * (1.0 / 6))">;
def Paddle_GeluOp : Paddle_FloatUnaryOp<"gelu", "Gaussian error linear unit",
    "x * 0.5 * ((getApproximate() ? tanh((x + x * x * x * 0.044715) * 0.7978845608028654) : erf(x * M_SQRT1_2)) + 1)",
    (ins Default<BoolAttr, "false">:$approximate)>;
def Paddle_QuickGeluOp : Paddle_FloatUnaryOp<"quick_gelu", "Sigmoid approximation of GELU",
    "x / (exp(x * -getAlpha()) + 1)", (ins Default<Float, "1.702">:$alpha)>;
def Paddle_DropoutOp : Paddle_FloatUnaryOp<"dropout", "Dropout at inference time",
    "getMode() == \"upscale_in_train\" ? x : x * (1 - getP())",
    (ins Default<Float, "0.5">:$p,
         DefaultString<OneOf<["upscale_in_train", "downscale_in_infer"]>, "upscale_in_train">:$mode)>;

#endif // PADDLE_UNARY_TD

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
def Paddle_BitcastOp : Paddle_UnaryOp<"bitcast", "The same bits as another type of their width",
    "reinterpret(x, getDtype())", Paddle_NumberTensor,
    (ins TypeAttrOf<AnyTypeOf<[Paddle_Float, Paddle_Integer]>>:$dtype), "op.getDtype()"> {
  let inferBody = [{
    if (getElementTypeOrSelf(op.getX()).getIntOrFloatBitWidth() != op.getDtype().getIntOrFloatBitWidth())
      return in.fail("needs two types of one width");
    return inferElementwise(op.getOperands(), op.getDtype(), in);
  }];
}
def Paddle_LogicalNotOp : Paddle_UnaryOp<"logical_not", "Negation of truth values", "!x", Paddle_BoolTensor>;
def Paddle_IsNanOp : Paddle_UnaryOp<"isnan", "Test for NaN", "isNan(x)", Paddle_FloatTensor, (ins),
    "getBoolType(op.getX())">;
def Paddle_IsInfOp : Paddle_UnaryOp<"isinf", "Test for either infinity", "equal(abs(x), HUGE_VAL)",
    Paddle_FloatTensor, (ins), "getBoolType(op.getX())">;
def Paddle_BitwiseNotOp : Paddle_UnaryOp<"bitwise_not", "Every bit flipped", "complement(x)", Paddle_BitsTensor>;

def Paddle_SignOp : Paddle_NumberUnaryOp<"sign", "-1, 0 or 1; NaN stays", "sign(x)">;
def Paddle_AbsOp : Paddle_NumberUnaryOp<"abs", "Absolute value", "abs(x)">;
def Paddle_NegOp : Paddle_NumberUnaryOp<"neg", "Negation", "x * -1">;
def Paddle_SquareOp : Paddle_NumberUnaryOp<"square", "Square", "x * x">;
def Paddle_ScaleOp : Paddle_NumberUnaryOp<"scale", "Affine function with constant coefficients",
    "affine(x, getScale(), getBias())", (ins Default<Double, "1.0">:$scale, Default<Double, "0.0">:$bias)>;
def Paddle_ClipOp : Paddle_NumberUnaryOp<"clip", "Clamp to a range", "clamp(x, getMin(), getMax())",
    (ins Default<Double, "-HUGE_VAL">:$min, Default<Double, "HUGE_VAL">:$max)>;

let slots = "X Out" in {
def Paddle_ExpOp : Paddle_FloatUnaryOp<"exp", "Exponential", "exp(x)">;
def Paddle_LogOp : Paddle_FloatUnaryOp<"log", "Natural logarithm", "log(x)">;
def Paddle_SqrtOp : Paddle_FloatUnaryOp<"sqrt", "Square root", "sqrt(x)">;
def Paddle_RsqrtOp : Paddle_FloatUnaryOp<"rsqrt", "Reciprocal square root", "1 / sqrt(x)">;
def Paddle_ReciprocalOp : Paddle_FloatUnaryOp<"reciprocal", "Reciprocal", "1 / x">;
def Paddle_ErfOp : Paddle_FloatUnaryOp<"erf", "Gauss error function", "erf(x)">;
def Paddle_TanhOp : Paddle_FloatUnaryOp<"tanh", "Hyperbolic tangent", "tanh(x)">;
def Paddle_SinOp : Paddle_FloatUnaryOp<"sin", "Sine", "sin(x)">;
def Paddle_CosOp : Paddle_FloatUnaryOp<"cos", "Cosine", "cos(x)">;
def Paddle_TanOp : Paddle_FloatUnaryOp<"tan", "Tangent", "tan(x)">;
def Paddle_AsinOp : Paddle_FloatUnaryOp<"asin", "Inverse sine", "asin(x)">;
def Paddle_AcosOp : Paddle_FloatUnaryOp<"acos", "Inverse cosine", "acos(x)">;
def Paddle_AtanOp : Paddle_FloatUnaryOp<"atan", "Inverse tangent", "atan(x)">;
def Paddle_SinhOp : Paddle_FloatUnaryOp<"sinh", "Hyperbolic sine", "sinh(x)">;
def Paddle_CoshOp : Paddle_FloatUnaryOp<"cosh", "Hyperbolic cosine", "cosh(x)">;
def Paddle_AsinhOp : Paddle_FloatUnaryOp<"asinh", "Inverse hyperbolic sine", "asinh(x)">;
def Paddle_AcoshOp : Paddle_FloatUnaryOp<"acosh", "Inverse hyperbolic cosine", "asinh(sqrt(x - 1) * sqrt(x + 1))">;
def Paddle_AtanhOp : Paddle_FloatUnaryOp<"atanh", "Inverse hyperbolic tangent", "(log1p(x) - log1p(x * -1)) * 0.5">;
def Paddle_Log1pOp : Paddle_FloatUnaryOp<"log1p", "log(1 + x), precise near 0", "log1p(x)">;
def Paddle_Expm1Op : Paddle_FloatUnaryOp<"expm1", "exp(x) - 1, precise near 0", "expm1(x)">;
}

def Paddle_TruncOp : Paddle_FloatUnaryOp<"trunc", "Round toward zero", "trunc(x)">;
def Paddle_RoundOp : Paddle_FloatUnaryOp<"round", "Round to nearest; halves go to even or away from zero",
    "getHalfAway() ? roundAway(x) : roundEven(x)", (ins Default<BoolAttr, "false">:$half_away)>;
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
def Paddle_SoftplusOp : Paddle_FloatUnaryOp<"softplus", "Smooth ReLU",
    "select(getThreshold() < x * getBeta(), x, log1p(exp(x * getBeta())) / getBeta())",
    (ins Default<Float, "1.0">:$beta, Default<Float, "20.0">:$threshold)>;
def Paddle_SoftsignOp : Paddle_FloatUnaryOp<"softsign", "Smooth sign", "x / (abs(x) + 1)">;
def Paddle_MishOp : Paddle_FloatUnaryOp<"mish", "x * tanh(softplus(x))", "x * tanh(log1p(exp(x)))">;
def Paddle_EluOp : Paddle_FloatUnaryOp<"elu", "Exponential linear unit",
    "select(0 < x, x, expm1(x) * getAlpha())", (ins Default<Float, "1.0">:$alpha)>;
def Paddle_SeluOp : Paddle_FloatUnaryOp<"selu", "Scaled ELU",
    "select(0 < x, x, expm1(x) * getAlpha()) * getScale()",
    (ins Default<Float, "1.0507009873554805">:$scale, Default<Float, "1.6732632423543772">:$alpha)>;
def Paddle_CeluOp : Paddle_FloatUnaryOp<"celu", "Continuously differentiable ELU",
    "select(0 < x, x, expm1(x / getAlpha()) * getAlpha())", (ins Default<Float, "1.0">:$alpha)>;
def Paddle_ThresholdedReluOp : Paddle_FloatUnaryOp<"thresholded_relu", "A constant up to a threshold",
    "select(getThreshold() < x, x, getValue())",
    (ins Default<Float, "1.0">:$threshold, Default<Float, "0.0">:$value)>;
def Paddle_HardShrinkOp : Paddle_FloatUnaryOp<"hardshrink", "Zero near zero",
    "select(abs(x) < getThreshold(), x * 0, x)", (ins Default<Float, "0.5">:$threshold)>;
def Paddle_SoftShrinkOp : Paddle_FloatUnaryOp<"softshrink", "Moves toward zero by a threshold",
    "x - clamp(x, -getThreshold(), getThreshold())", (ins Default<Float, "0.5">:$threshold)>;
def Paddle_DropoutOp : Paddle_FloatUnaryOp<"dropout", "Dropout at inference time",
    "getMode() == \"upscale_in_train\" ? x : x * (1 - getP())",
    (ins Default<Float, "0.5">:$p,
         DefaultString<OneOf<["upscale_in_train", "downscale_in_infer"]>, "upscale_in_train">:$mode)>;

#endif // PADDLE_UNARY_TD

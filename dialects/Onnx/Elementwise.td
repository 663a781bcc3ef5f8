// Ops that work element by element.

#ifndef ONNX_ELEMENTWISE_TD
#define ONNX_ELEMENTWISE_TD

include "Onnx/Base.td"

class Onnx_VariadicOp<string mnemonic, string text>
    : Onnx_Op<mnemonic, text, (ins Variadic<Onnx_Value>:$inputs), [Commutative]>;

def Onnx_IdentityOp : Onnx_UnaryOp<"Identity", "Identity">;
def Onnx_AbsOp : Onnx_UnaryOp<"Abs", "Absolute value">;
def Onnx_NegOp : Onnx_UnaryOp<"Neg", "Negation">;
def Onnx_ExpOp : Onnx_UnaryOp<"Exp", "Exponential">;
def Onnx_LogOp : Onnx_UnaryOp<"Log", "Natural logarithm">;
def Onnx_SqrtOp : Onnx_UnaryOp<"Sqrt", "Square root">;
def Onnx_ReciprocalOp : Onnx_UnaryOp<"Reciprocal", "Reciprocal">;
def Onnx_ErfOp : Onnx_UnaryOp<"Erf", "Gauss error function">;
def Onnx_TanhOp : Onnx_UnaryOp<"Tanh", "Hyperbolic tangent">;
def Onnx_SinOp : Onnx_UnaryOp<"Sin", "Sine">;
def Onnx_CosOp : Onnx_UnaryOp<"Cos", "Cosine">;
def Onnx_FloorOp : Onnx_UnaryOp<"Floor", "Round down">;
def Onnx_CeilOp : Onnx_UnaryOp<"Ceil", "Round up">;
def Onnx_NotOp : Onnx_UnaryOp<"Not", "Negation of truth values">;
def Onnx_IsNaNOp : Onnx_UnaryOp<"IsNaN", "Test for NaN">;
def Onnx_ReluOp : Onnx_UnaryOp<"Relu", "Rectified linear unit">;
def Onnx_SigmoidOp : Onnx_UnaryOp<"Sigmoid", "Logistic function">;
def Onnx_HardSwishOp : Onnx_UnaryOp<"HardSwish", "Piecewise quadratic SiLU">;
def Onnx_LeakyReluOp : Onnx_UnaryOp<"LeakyRelu", "ReLU with a slope below zero",
    (ins Default<Float, "0.01">:$alpha)>;
def Onnx_HardSigmoidOp : Onnx_UnaryOp<"HardSigmoid", "Piecewise linear sigmoid",
    (ins Default<Float, "0.2">:$alpha, Default<Float, "0.5">:$beta)>;
def Onnx_GeluOp : Onnx_UnaryOp<"Gelu", "Gaussian error linear unit",
    (ins DefaultString<OneOf<["none", "tanh"]>, "none">:$approximate)>;

// `saturate` and `round_mode` concern only the 8-bit float types.
def Onnx_CastOp : Onnx_UnaryOp<"Cast", "Element type conversion",
    (ins Int:$to, Default<Int, "1">:$saturate, DefaultString<StrAttr, "up">:$round_mode)>;

def Onnx_ClipOp : Onnx_UnaryOp<"Clip", "Clamp to a range",
    (ins Onnx_Value:$low, Onnx_Value:$high, OptionalAttr<Float>:$min, OptionalAttr<Float>:$max)>;

def Onnx_DropoutOp : Onnx_RandomOp<"Dropout", "Dropout",
    (ins Onnx_Value:$x, Onnx_Value:$ratio_input, Onnx_Value:$training_mode,
         OptionalAttr<Float>:$ratio, OptionalAttr<Int>:$seed)> {
  let results = (outs Onnx_Value:$result, Variadic<Onnx_Value>:$extras);
}

def Onnx_AddOp : Onnx_BinaryOp<"Add", "Sum", [Commutative]>;
def Onnx_SubOp : Onnx_BinaryOp<"Sub", "Difference">;
def Onnx_MulOp : Onnx_BinaryOp<"Mul", "Product", [Commutative]>;
def Onnx_DivOp : Onnx_BinaryOp<"Div", "Quotient">;
def Onnx_PowOp : Onnx_BinaryOp<"Pow", "Power">;
def Onnx_PReluOp : Onnx_BinaryOp<"PRelu", "ReLU with learned slopes">;
def Onnx_EqualOp : Onnx_BinaryOp<"Equal", "x == y", [Commutative]>;
def Onnx_LessOp : Onnx_BinaryOp<"Less", "x < y">;
def Onnx_LessOrEqualOp : Onnx_BinaryOp<"LessOrEqual", "x <= y">;
def Onnx_GreaterOp : Onnx_BinaryOp<"Greater", "x > y">;
def Onnx_GreaterOrEqualOp : Onnx_BinaryOp<"GreaterOrEqual", "x >= y">;
def Onnx_AndOp : Onnx_BinaryOp<"And", "Both", [Commutative]>;
def Onnx_OrOp : Onnx_BinaryOp<"Or", "Either", [Commutative]>;
def Onnx_XorOp : Onnx_BinaryOp<"Xor", "Exactly one", [Commutative]>;

def Onnx_SumOp : Onnx_VariadicOp<"Sum", "Sum of tensors">;
def Onnx_MaxOp : Onnx_VariadicOp<"Max", "Largest of tensors">;
def Onnx_MinOp : Onnx_VariadicOp<"Min", "Smallest of tensors">;

def Onnx_WhereOp : Onnx_Op<"Where", "Choice between two tensors",
    (ins Onnx_Value:$condition, Onnx_Value:$x, Onnx_Value:$y)>;

#endif // ONNX_ELEMENTWISE_TD

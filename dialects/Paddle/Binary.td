// Elementwise ops that broadcast several operands.

#ifndef PADDLE_BINARY_TD
#define PADDLE_BINARY_TD

include "Paddle/Base.td"

class Paddle_BinaryOp<string mnemonic, string text, string formula, list<Trait> traits = [],
                      Type operand = Paddle_NumberTensor, string resultElement = "Type()">
    : Paddle_ElementwiseOp<mnemonic, text, ["x", "y"], formula, resultElement,
                           traits # [AllElementTypesMatch<["x", "y"]>]> {
  let arguments = (ins operand:$x, operand:$y);
}
class Paddle_CompareOp<string mnemonic, string text, string formula, list<Trait> traits = []>
    : Paddle_BinaryOp<mnemonic, text, formula, traits, Paddle_Tensor, "getBoolType(op.getX())">;
class Paddle_LogicalOp<string mnemonic, string text, string formula>
    : Paddle_BinaryOp<mnemonic, text, formula, [Commutative], Paddle_BoolTensor>;

def Paddle_AddOp : Paddle_BinaryOp<"add", "Sum", "x + y", [Commutative]>;
def Paddle_SubtractOp : Paddle_BinaryOp<"subtract", "Difference", "x - y">;
def Paddle_MultiplyOp : Paddle_BinaryOp<"multiply", "Product", "x * y", [Commutative]>;
def Paddle_DivideOp : Paddle_BinaryOp<"divide", "Quotient; integers round toward zero", "x / y">;
def Paddle_FloorDivideOp : Paddle_BinaryOp<"floor_divide", "Quotient, rounded down", "floorDivide(x, y)">;
def Paddle_RemainderOp : Paddle_BinaryOp<"remainder", "Remainder with the sign of y", "remainder(x, y)">;
def Paddle_FmodOp : Paddle_BinaryOp<"fmod", "Remainder with the sign of x", "fmod(x, y)">;
def Paddle_Atan2Op : Paddle_BinaryOp<"atan2", "The angle whose tangent is x / y", "atan2(x, y)", [], Paddle_FloatTensor>;
def Paddle_PowOp : Paddle_BinaryOp<"pow", "Power", "pow(x, y)">;
def Paddle_MaximumOp : Paddle_BinaryOp<"maximum", "The larger; NaN if either is", "max(x, y)", [Commutative]>;
def Paddle_MinimumOp : Paddle_BinaryOp<"minimum", "The smaller; NaN if either is", "min(x, y)", [Commutative]>;
def Paddle_PReluOp : Paddle_BinaryOp<"prelu", "ReLU with learned slopes", "select(x < 0, x * y, x)">;

let slots = "x y out" in
def Paddle_CopySignOp : Paddle_BinaryOp<"copysign", "The magnitude of x with the sign of y, where any NaN is positive",
    "select((y < 0) | (1 / y < 0), abs(x) * -1, abs(x))", [], Paddle_FloatTensor>;

def Paddle_EqualOp : Paddle_CompareOp<"equal", "x == y", "equal(x, y)", [Commutative]>;
def Paddle_NotEqualOp : Paddle_CompareOp<"not_equal", "x != y", "!equal(x, y)", [Commutative]>;
def Paddle_LessThanOp : Paddle_CompareOp<"less_than", "x < y", "x < y">;
def Paddle_LessEqualOp : Paddle_CompareOp<"less_equal", "x <= y", "(x < y) | equal(x, y)">;
def Paddle_GreaterThanOp : Paddle_CompareOp<"greater_than", "x > y", "y < x">;
def Paddle_GreaterEqualOp : Paddle_CompareOp<"greater_equal", "x >= y", "(y < x) | equal(x, y)">;

def Paddle_LogicalAndOp : Paddle_LogicalOp<"logical_and", "Both", "x & y">;
def Paddle_LogicalOrOp : Paddle_LogicalOp<"logical_or", "Either", "x | y">;
def Paddle_LogicalXorOp : Paddle_LogicalOp<"logical_xor", "Exactly one", "!equal(x, y)">;

class Paddle_BitwiseOp<string mnemonic, string text, string formula>
    : Paddle_BinaryOp<mnemonic, text, formula, [Commutative], Paddle_BitsTensor>;
class Paddle_ShiftOp<string mnemonic, string text, string formula>
    : Paddle_BinaryOp<mnemonic, text, formula, [], TensorOf<[Paddle_Integer]>>;

def Paddle_BitwiseAndOp : Paddle_BitwiseOp<"bitwise_and", "The bits of both", "x & y">;
def Paddle_BitwiseOrOp : Paddle_BitwiseOp<"bitwise_or", "The bits of either", "x | y">;
def Paddle_BitwiseXorOp : Paddle_BitwiseOp<"bitwise_xor", "The bits of exactly one", "x ^ y">;
def Paddle_BitwiseLeftShiftOp : Paddle_ShiftOp<"bitwise_left_shift", "Shift to the left", "x << y">;
def Paddle_BitwiseRightShiftOp : Paddle_ShiftOp<"bitwise_right_shift", "Shift to the right, keeping any sign", "x >> y">;

def Paddle_WhereOp : Paddle_ElementwiseOp<"where", "Choice between two tensors",
    ["condition", "x", "y"], "select(condition, x, y)", "Type()", [AllElementTypesMatch<["x", "y"]>]> {
  let arguments = (ins Paddle_BoolTensor:$condition, Paddle_Tensor:$x, Paddle_Tensor:$y);
}

#endif // PADDLE_BINARY_TD

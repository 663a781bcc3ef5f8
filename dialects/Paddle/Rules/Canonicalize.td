// What `--canonicalize` does besides folding. Each rule is exact, and makes one
// op of two.

include "Paddle/Shape.td"
include "mlir/IR/PatternBase.td"

def ComposePermutations : NativeCodeCall<"composePermutations($_builder, $0, $1)">;
def TransposeOfTranspose : Pat<(Paddle_TransposeOp (Paddle_TransposeOp $x, $first), $second),
                               (Paddle_TransposeOp $x, (ComposePermutations $first, $second))>;

// A size of 0 would copy one of the operand's.
def IgnoresOperandSizes : Constraint<CPred<"listsNoZero($0)">>;
def ReshapeOfReshape : Pat<(Paddle_ReshapeOp (Paddle_ReshapeOp $x, $_, $_), $shape, $allowZero),
                           (Paddle_ReshapeOp $x, $shape, $allowZero), [(IgnoresOperandSizes $shape)]>;

include "mlir/IR/PatternBase.td"
include "Paddle/Unary.td"

// 1 / sqrt(x)  ->  rsqrt(x)
def FuseRsqrt : Pat<(Paddle_ReciprocalOp (Paddle_SqrtOp $x)), (Paddle_RsqrtOp $x)>;

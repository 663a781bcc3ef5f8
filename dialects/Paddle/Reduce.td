// Reductions over axes.

#ifndef PADDLE_REDUCE_TD
#define PADDLE_REDUCE_TD

include "Paddle/Base.td"

// `step` folds element x into accumulator a, which begins at `start`. `finish`
// gives the result from a and the element count n.
class Paddle_ReduceOp<string mnemonic, string text, string start, string step, string finish = "a",
                      Type operand = Paddle_NumberTensor>
    : Paddle_Op<mnemonic, text, [DeclareOpInterfaceMethods<ReduceOpInterface>]> {
  let description = "An empty `axis` reduces every axis.";
  let arguments = (ins operand:$x, DefaultInts<"">:$axis, Default<BoolAttr, "false">:$keepdim);
  let inferBody = "return inferReduce(op.getX(), op.getAxis(), op.getKeepdim(), in);";
  let opDefinitions = [{
    ::llvm::SmallVector<bool> $cppClass::getReducedAxes() { return markAxes(getX(), getAxis()); }
    double $cppClass::getStart() { return }] # start # [{; }
    Formula $cppClass::getStep(const Formula &a, const Formula &x) { return }] # step # [{; }
    Formula $cppClass::getFinish(const Formula &a, const Formula &n) { return }] # finish # ";}";
}

def Paddle_SumOp : Paddle_ReduceOp<"sum", "Sum of elements", "0", "a + x">;
def Paddle_MeanOp : Paddle_ReduceOp<"mean", "Mean of elements", "0", "a + x", "a / n">;
def Paddle_ProdOp : Paddle_ReduceOp<"prod", "Product of elements", "1", "a * x">;
def Paddle_MaxOp : Paddle_ReduceOp<"max", "Largest element", "-HUGE_VAL", "max(a, x)">;
def Paddle_MinOp : Paddle_ReduceOp<"min", "Smallest element", "HUGE_VAL", "min(a, x)">;
def Paddle_AnyOp : Paddle_ReduceOp<"any", "Whether any element is true", "0", "a | x", "a", Paddle_BoolTensor>;
def Paddle_AllOp : Paddle_ReduceOp<"all", "Whether every element is true", "1", "a & x", "a", Paddle_BoolTensor>;

#endif // PADDLE_REDUCE_TD

// Ops that draw random numbers. Each run of one allocates its result anew, as
// far as MLIR knows: so two are never merged, and one that is unused goes away.

#ifndef PADDLE_RANDOM_TD
#define PADDLE_RANDOM_TD

include "Paddle/Base.td"

class Paddle_DrawOp<string mnemonic, string text> : Paddle_Op<mnemonic, text, [Decomposable], []> {
  let description = [{
    With a `seed`, every process draws the same series. With `repeats` as well,
    every run of the op gives the same numbers, as in Paddle.
  }];
  let arguments = (ins Paddle_IndexTensor:$shape, TypeAttrOf<Paddle_Float>:$dtype, OptionalAttr<Int>:$seed,
      Default<BoolAttr, "false">:$repeats);
  let results = (outs Res<Paddle_FloatTensor, "", [MemAlloc]>:$result);
  let dataOperands = 0;
  let inferBody = "return inferDraw(op.getShape(), op.getDtype(), in);";
}

def Paddle_UniformOp : Paddle_DrawOp<"uniform", "Random numbers from 0 up to 1, without 1">;
def Paddle_GaussianOp : Paddle_DrawOp<"gaussian", "Random numbers of the standard normal distribution">;

def Paddle_RandomKeyOp : Common_Op<Paddle_Dialect, "random_key", "64 random bits from the runtime", []> {
  let description = "Compiled code hashes it with each element's position, which gives `uniform` and `gaussian`.";
  let arguments = (ins OptionalAttr<Int>:$seed);
  let results = (outs Res<0DTensorOf<[UI64]>, "", [MemAlloc]>:$result);
}

#endif // PADDLE_RANDOM_TD

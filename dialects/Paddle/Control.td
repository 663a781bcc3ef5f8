// Branches and loops. Their regions may use any value from outside.

#ifndef PADDLE_CONTROL_TD
#define PADDLE_CONTROL_TD

include "Paddle/Base.td"

def Paddle_Condition : Type<And<[Paddle_BoolTensor.predicate,
    CPred<"::llvm::cast<::mlir::ShapedType>($_self).hasStaticShape()">,
    CPred<"::llvm::cast<::mlir::ShapedType>($_self).getNumElements() == 1">]>,
    "tensor of one bool", "::mlir::RankedTensorType">;

class Paddle_RegionOp<string mnemonic, string text>
    : Op<Paddle_Dialect, mnemonic, [RecursiveMemoryEffects, SingleBlock]> {
  let summary = text;
  let results = (outs Variadic<RankedTensorOf<[Paddle_Element]>>:$results);
  let hasRegionVerifier = 1;
}

def Paddle_IfOp : Paddle_RegionOp<"if", "Runs one of two regions"> {
  let description = [{
    The two regions yield tensors of the same ranks and element types. Their
    sizes may differ where the result's are dynamic.
  }];
  let arguments = (ins Paddle_Condition:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type($condition, $results) $thenRegion `else` $elseRegion
  }];
}

def Paddle_WhileOp : Paddle_RegionOp<"while", "Runs a region while a condition holds"> {
  let description = [{
    `condition` decides on the first turn. The body takes the loop's values, and
    yields the next condition and then the next values. A size may change from
    turn to turn where the result's is dynamic.
  }];
  let arguments = (ins Paddle_Condition:$condition, Variadic<RankedTensorOf<[Paddle_Element]>>:$inits);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, $results) $bodyRegion";
}

def Paddle_YieldOp : Op<Paddle_Dialect, "yield", [Pure, Terminator, ParentOneOf<["IfOp", "WhileOp"]>]> {
  let summary = "Ends a region of `if` or `while`";
  let arguments = (ins Variadic<RankedTensorOf<[Paddle_Element]>>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // PADDLE_CONTROL_TD

// Ops with a body: branches, loops and fused groups.

#ifndef PADDLE_CONTROL_TD
#define PADDLE_CONTROL_TD

include "Paddle/Base.td"

def Paddle_Condition : Type<And<[Paddle_BoolTensor.predicate,
    CPred<"::llvm::cast<::mlir::ShapedType>($_self).hasStaticShape()">,
    CPred<"::llvm::cast<::mlir::ShapedType>($_self).getNumElements() == 1">]>,
    "tensor of one bool", "::mlir::RankedTensorType">;

class Paddle_RegionOp<string mnemonic, string text, list<Trait> traits = []>
    : Op<Paddle_Dialect, mnemonic, [RecursiveMemoryEffects, SingleBlock] # traits> {
  let summary = text;
  let results = (outs Variadic<RankedTensorOf<[Paddle_Element]>>:$results);
  let hasRegionVerifier = 1;
}

def Paddle_IfOp : Paddle_RegionOp<"if", "Runs one of two regions"> {
  let description = [{
    The two regions yield tensors of the same ranks and element types. Their
    sizes may differ where the result's are dynamic. Like the body of a loop,
    they may use any value from outside.
  }];
  let arguments = (ins Paddle_Condition:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type($condition, $results) $thenRegion `else` $elseRegion
  }];
}

def Paddle_WhileOp : Paddle_RegionOp<"while", "Runs a region while a condition holds"> {
  let description = [{
    `condition` decides on the first iteration. The body takes the loop's values, and
    yields the next condition and then the next values. A size may change between
    iterations where the result's is dynamic.
  }];
  let arguments = (ins Paddle_Condition:$condition, Variadic<RankedTensorOf<[Paddle_Element]>>:$inits);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, $results) $bodyRegion";
}

def Paddle_FusedOp : Paddle_RegionOp<"fused", "A group of ops that are to share a kernel, or that define an op", [IsolatedFromAbove]> {
  let description = [{
    The body takes the operands as its arguments and yields the results, whose
    shapes thus come from it. The op means just what its body does, and the
    writers inline it. The `label` is free text. The stages of code generation
    record their decisions in the other attributes: the `kernel`, with its `tile`
    if it has one, its estimated `cost` in multiply-adds, and the `order` of the
    result's axes in memory, from the outermost to the innermost.

    With an `op_type`, such as "acme.ScaledSilu", it is no group but an op that a
    user has defined: it goes by that name, has the attributes in `attrs`, and is
    written to ONNX as a node with a local function.
  }];
  let arguments = (ins Variadic<RankedTensorOf<[Paddle_Element]>>:$inputs, OptionalAttr<StrAttr>:$label,
      OptionalAttr<StrAttr>:$kernel, OptionalAttr<Int>:$tile, OptionalAttr<Int>:$cost, OptionalAttr<Ints>:$order,
      OptionalAttr<StrAttr>:$op_type, OptionalAttr<DictionaryAttr>:$attrs);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "($label^)? `(` $inputs `)` attr-dict `:` functional-type($inputs, $results) $bodyRegion";
  let hasVerifier = 1;
  // By name, as for every Common_Op.
  let useCustomPropertiesEncoding = 1;
}

def Paddle_YieldOp : Op<Paddle_Dialect, "yield", [Pure, Terminator, ParentOneOf<["IfOp", "WhileOp", "FusedOp"]>]> {
  let summary = "Ends a region of `if`, `while` or `fused`";
  let arguments = (ins Variadic<RankedTensorOf<[Paddle_Element]>>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // PADDLE_CONTROL_TD

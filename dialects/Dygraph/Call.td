// What an imperative program does with its layers and data.

#ifndef DYGRAPH_CALL_TD
#define DYGRAPH_CALL_TD

include "Dygraph/Base.td"

// As in Python, the last operands may be passed by name.
defvar Dygraph_Keywords = (ins OptionalAttr<StrArrayAttr>:$keywords);

def Dygraph_CallOp : Common_Op<Dygraph_Dialect, "call", "Applies a layer or a schedule", [Pure]> {
  let description = [{
    The inputs are the tensors that the class's `forward` takes, and `keywords`
    names the last of them. A tuple is passed and returned item by item: an LSTM
    takes `inputs`, `hidden`, `cell` and `sequence_length`, and has three results.
    A schedule takes the `step`.
  }];
  let arguments = !con((ins Dygraph_LayerType:$layer, Variadic<AnyRankedTensor>:$inputs), Dygraph_Keywords);
  let results = (outs Variadic<AnyTensor>:$outputs);
}

def Dygraph_OperatorOp : Common_Op<Dygraph_Dialect, "operator", "Calls one of Paddle's C++ ops",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let description = [{
    Stands for `paddle._C_ops.NAME`, and means what the op of that name does in a
    `.json` program. `arguments` holds its attributes. Each of its inputs and
    outputs is a list of tensors, and the counts say how long: 0 if it is left out.
    It is pure unless it is marked as `random`.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, StrAttr:$callee, Ints:$input_counts, Ints:$output_counts,
      OptionalAttr<DictionaryAttr>:$arguments, UnitAttr:$random);
  let results = (outs Variadic<AnyTensor>:$outputs);
}

class Dygraph_DataOp<string mnemonic, string keyword, dag more>
    : Common_Op<Dygraph_Dialect, mnemonic, "Brings in data", [Pure]> {
  let description = "The operand is passed by position or as `" # keyword # "`.";
  let arguments = !con((ins AnyRankedTensor:$input, DefaultNone<TypeAttr>:$dtype), more, Dygraph_Keywords);
  let results = (outs AnyTensor:$result);
}

def Dygraph_ToTensorOp : Dygraph_DataOp<"to_tensor", "data",
    (ins DefaultNone<StrAttr>:$place, DefaultFlag<"true">:$stop_gradient)>;
def Dygraph_ToVariableOp : Dygraph_DataOp<"to_variable", "value",
    (ins DefaultNone<StrAttr>:$name, DefaultNone<BoolAttr>:$zero_copy)>;

def Dygraph_InPlaceOp : Common_Op<Dygraph_Dialect, "in_place", "Overwrites a tensor",
    [MemoryEffects<[MemWrite]>]> {
  let description = [{
    Stands for `x.add_(y)` or `x[i] = v`, with `value` as the whole new content.
    Later ops read that through `target` as well as through the result. A write
    to a tensor from outside its region reaches later ops only by being yielded.
  }];
  let arguments = (ins AnyRankedTensor:$target, AnyRankedTensor:$value);
  let results = (outs AnyTensor:$result);
}

#endif // DYGRAPH_CALL_TD

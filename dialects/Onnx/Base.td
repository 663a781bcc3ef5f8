#ifndef ONNX_BASE_TD
#define ONNX_BASE_TD

include "Common.td"

def Onnx_Dialect : Dialect {
  let name = "onnx";
  let cppNamespace = "::mlir::onnx";
  let summary = "An ONNX graph as its file has it";
  let description = [{
    Ops and attributes keep ONNX's names. An op lists the inputs and attributes
    of all its versions, and the module's `onnx.opset` attribute decides their
    meaning. An omitted input is the result of `onnx.none`. A value whose
    element type the file does not give has type `none`, as do sequences,
    optionals, strings and tensors of the 2- to 8-bit types. `If`, `Loop`, `Scan`
    and `SequenceMap` are an `onnx.node` with regions.
  }];
  let extraClassDeclaration = [{
  private:
    void addGraphOps();
    void addElementwiseOps();
    void addShapeOps();
    void addNetworkOps();
    void addMathOps();
    void addIndexOps();
    void addLayerOps();
    void addSignalOps();
    void addOtherOps();
  }];
}

def Onnx_Value : AnyTypeOf<[AnyTensor, NoneType]>;

class Onnx_Op<string mnemonic, string text, dag args, list<Trait> traits = []>
    : Common_Op<Onnx_Dialect, mnemonic, text, traits # [Pure]> {
  let arguments = args;
  let results = (outs Onnx_Value:$result);
}

// An op with optional outputs after the first.
class Onnx_MultiResultOp<string mnemonic, string text, dag args> : Onnx_Op<mnemonic, text, args> {
  let results = (outs Onnx_Value:$result, Variadic<Onnx_Value>:$extras);
}

class Onnx_UnaryOp<string mnemonic, string text, dag attributes = (ins)>
    : Onnx_Op<mnemonic, text, !con((ins Onnx_Value:$x), attributes)>;
class Onnx_BinaryOp<string mnemonic, string text, list<Trait> traits = []>
    : Onnx_Op<mnemonic, text, (ins Onnx_Value:$x, Onnx_Value:$y), traits>;

class Onnx_ReduceOp<string mnemonic, string text> : Onnx_Op<mnemonic, text,
    (ins Onnx_Value:$x, Onnx_Value:$axes_input, OptionalAttr<Ints>:$axes, Default<Int, "1">:$keepdims,
         Default<Int, "0">:$noop_with_empty_axes)>;

// Not pure, since two calls give two results.
class Onnx_RandomOp<string mnemonic, string text, dag args>
    : Common_Op<Onnx_Dialect, mnemonic, text, []> {
  let arguments = args;
  let results = (outs Onnx_Value:$result);
}

#endif // ONNX_BASE_TD

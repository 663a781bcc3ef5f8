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
    element type the file does not give has type `none`.
  }];
  let extraClassDeclaration = [{
  private:
    void addGraphOps();
    void addElementwiseOps();
    void addShapeOps();
    void addNetworkOps();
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

#endif // ONNX_BASE_TD

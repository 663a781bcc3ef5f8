// The structure of a graph: constants, omitted inputs and unmodelled nodes.

#ifndef ONNX_GRAPH_TD
#define ONNX_GRAPH_TD

include "Onnx/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Onnx_ConstantOp : Op<Onnx_Dialect, "Constant", [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "An initializer or a Constant node";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Onnx_NoneOp : Op<Onnx_Dialect, "none", [Pure]> {
  let summary = "An omitted optional input";
  let results = (outs NoneType:$result);
  let assemblyFormat = "attr-dict";
}

def Onnx_NodeOp : Op<Onnx_Dialect, "node"> {
  let summary = "A node that has no op of its own";
  let description = "`graph_names` names the attribute that each region came from.";
  let arguments = (ins Variadic<Onnx_Value>:$inputs, StrAttr:$op_type, OptionalAttr<StrAttr>:$domain,
                       OptionalAttr<DictionaryAttr>:$attrs, OptionalAttr<StrArrayAttr>:$graph_names);
  let results = (outs Variadic<Onnx_Value>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$graphs);
  let assemblyFormat = [{
    $op_type `(` $inputs `)` attr-dict-with-keyword `:` functional-type($inputs, $outputs) $graphs
  }];
}

def Onnx_YieldOp : Op<Onnx_Dialect, "yield", [Pure, Terminator, HasParent<"NodeOp">]> {
  let summary = "The outputs of a subgraph";
  let arguments = (ins Variadic<Onnx_Value>:$outputs);
  let assemblyFormat = "attr-dict ($outputs^ `:` type($outputs))?";
}

#endif // ONNX_GRAPH_TD

// Ops that bring values into a program.

#ifndef PADDLE_CONSTANT_TD
#define PADDLE_CONSTANT_TD

include "Paddle/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

class Paddle_ConstantLikeOp<string mnemonic, string text, Attr kind>
    : Op<Paddle_Dialect, mnemonic, [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = text;
  let arguments = (ins kind:$value);
  let results = (outs StaticShapeTensorOf<[Paddle_Element]>:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Paddle_SplatAttr : ElementsAttrBase<
    CPred<"::llvm::isa<::mlir::SplatElementsAttr>($_self)">, "one repeated value">;

def Paddle_FullOp : Paddle_ConstantLikeOp<"full", "Tensor filled with one value", Paddle_SplatAttr>;

def Paddle_ConstantOp : Paddle_ConstantLikeOp<"constant", "Weight or other constant tensor", ElementsAttr> {
  let description = "A weight is a `dense_resource`, which rewrites replace and never edit.";
}

def Paddle_ParameterOp : Common_Op<Paddle_Dialect, "parameter", "Weight whose values were not loaded", [Pure]> {
  let arguments = (ins StrAttr:$source);
  let results = (outs Paddle_Tensor:$result);
}

def Paddle_OpaqueOp : Common_Op<Paddle_Dialect, "opaque", "Place of an op that could not be imported", []> {
  let description = [{
    Lets a report list everything unsupported in one go. `reason` is absent
    when the op only failed for want of an earlier opaque op's shape. `source`
    holds the op as its file did, so that it can be written to that format.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs, StrAttr:$op_type, OptionalAttr<StrAttr>:$reason,
      OptionalAttr<DictionaryAttr>:$source);
  let results = (outs Variadic<AnyType>:$outputs);
}

#endif // PADDLE_CONSTANT_TD

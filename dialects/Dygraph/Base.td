#ifndef DYGRAPH_BASE_TD
#define DYGRAPH_BASE_TD

include "Common.td"
include "mlir/IR/AttrTypeBase.td"

def Dygraph_Dialect : Dialect {
  let name = "dygraph";
  let cppNamespace = "::mlir::dygraph";
  let summary = "Imperative Paddle: layers are values, which calls apply";
  let description = [{
    A constructor op stands for the Paddle class in its summary. Its operands are
    the layer's parameters, and its attributes are the class's arguments, with
    their names and defaults; `unit` is Python's `None`. A layer is in evaluation
    mode. An op `fn.NAME` is a call of a tensor function, and `operator` a call of
    one of Paddle's C++ ops.
  }];
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void addCallOps();
    void addLayerOps();
    void addActivationOps();
    void addScheduleOps();
    void addFunctionOps();
  }];
}

def Dygraph_LayerType : TypeDef<Dygraph_Dialect, "Layer"> {
  let mnemonic = "layer";
  let summary = "layer";
}

def ConstructorOpInterface : OpInterface<"ConstructorOpInterface"> {
  let cppNamespace = "::mlir::dygraph";
  let description = "An op that stands for a call of a Python class.";
  let methods = [
    StaticInterfaceMethod<"The class's name.", "::llvm::StringRef", "getClassName">,
    StaticInterfaceMethod<"The operands' names and then the attributes', in Python's order.",
      "::llvm::SmallVector<::llvm::StringRef>", "getArgumentNames">
  ];
}

// An int for every axis, or a list of them.
def Sizes : AnyAttrOf<[I64Attr, Ints], "integer or array of integers"> {
  let constBuilderCall = "$_builder.getI64IntegerAttr($0)";
}
def Padding : AnyAttrOf<[I64Attr, Ints, OneOf<["SAME", "VALID"]>], "integers, SAME or VALID"> {
  let constBuilderCall = "$_builder.getI64IntegerAttr($0)";
}
def Doubles : TypedArrayAttrBase<F64Attr, "array of 64-bit floats">;

class NoneOr<Attr attr> : AnyAttrOf<[attr, UnitAttr], attr.summary # " or None"> {
  let constBuilderCall = "$_builder.getUnitAttr()";
}
class DefaultNone<Attr attr> : Default<NoneOr<attr>, "None">;
class DefaultFormat<string first, string last> : DefaultString<OneOf<[first, last]>, first>;
class DefaultFlag<string value> : Default<BoolAttr, value>;

class Dygraph_ConstructorOp<string mnemonic, string className, dag args = (ins),
                            string package = "paddle.nn">
    : Common_Op<Dygraph_Dialect, mnemonic, package # "." # className,
                [Pure, DeclareOpInterfaceMethods<ConstructorOpInterface>]> {
  let arguments = args;
  let results = (outs Dygraph_LayerType:$layer);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins), [{ $_state.addTypes($_builder.getType<LayerType>()); }]>];
  let familyDefinitions = [{
    ::llvm::StringRef $cppClass::getClassName() { return "}] # className # [{"; }
    ::llvm::SmallVector<::llvm::StringRef> $cppClass::getArgumentNames() { return {}] #
    !interleave(!foreach(i, !range(!size(args)), "\"" # !getdagname(args, i) # "\""), ", ") # "};}";
}

#endif // DYGRAPH_BASE_TD

#ifndef RT_BASE_TD
#define RT_BASE_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Rt_Dialect : Dialect {
  let name = "rt";
  let cppNamespace = "::mlir::paddle::rt";
  let summary = "What the entry function of a compiled model asks of the runtime";
  let description = [{
    What the entry function of a compiled model asks of the runtime, before its
    calling convention is chosen. Addresses are LLVM's pointers, and sizes are
    i64. After a failure the remaining ops of a run do nothing.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def Rt_Address : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">, "address">,
                 BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;
def Rt_ElementType : TypeAttrOf<AnyTypeOf<[AnyInteger, AnyFloat]>>;
def Rt_Position : ConfinedAttr<I32Attr, [IntNonNegative]>;

class Rt_Op<string mnemonic, string text, list<Trait> traits = []> : Op<Rt_Dialect, mnemonic, traits> {
  let summary = text;
}

#endif // RT_BASE_TD

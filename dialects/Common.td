// What the ops of all dialects share: attribute kinds, defaults and assembly.

#ifndef PADDLE_MLIR_COMMON_TD
#define PADDLE_MLIR_COMMON_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def DefaultsOpInterface : OpInterface<"DefaultsOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = "An op whose absent attributes stand for default values.";
  let methods = [
    StaticInterfaceMethod<"The default of an attribute, or null if it has none.",
      "::mlir::Attribute", "getDefaultAttr",
      (ins "::mlir::Builder":$builder, "::llvm::StringRef":$name)>
  ];
}

def ElementwiseOpInterface : OpInterface<"ElementwiseOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = "An op that applies one formula to its broadcast operands.";
  let methods = [
    InterfaceMethod<"One result element, given one element of each operand.",
      "::mlir::paddle::Formula", "getFormula",
      (ins "::llvm::ArrayRef<::mlir::paddle::Formula>":$operands)>
  ];
}

def ReduceOpInterface : OpInterface<"ReduceOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = "An op that folds its operand along axes, in any order.";
  let methods = [
    InterfaceMethod<"For each axis of the operand, whether it is reduced.",
      "::llvm::SmallVector<bool>", "getReducedAxes">,
    InterfaceMethod<"The accumulator's first value.", "double", "getStart">,
    InterfaceMethod<"The accumulator after one more element.",
      "::mlir::paddle::Formula", "getStep",
      (ins "const ::mlir::paddle::Formula &":$a, "const ::mlir::paddle::Formula &":$x)>,
    InterfaceMethod<"The result, from the accumulator and the element count.",
      "::mlir::paddle::Formula", "getFinish",
      (ins "const ::mlir::paddle::Formula &":$a, "const ::mlir::paddle::Formula &":$n)>
  ];
}

def ViewOpInterface : OpInterface<"ViewOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = [{
    An op whose result is its first operand read with other strides. Its other
    operands only describe sizes.
  }];
  let methods = [
    InterfaceMethod<[{
        The result's layout in the operand's memory, or nothing if the operand
        must be made dense first.
      }],
      "::std::optional<::mlir::paddle::Layout>", "getView",
      (ins "const ::mlir::paddle::Layout &":$source,
           "::mlir::paddle::ShapeAnalysis &":$shapes)>
  ];
}

def ShapeOpInterface : OpInterface<"ShapeOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = "An op that derives its results' sizes from its operands'.";
  let methods = [
    InterfaceMethod<"How many leading operands have their elements read. The others only give sizes.",
      "unsigned", "getNumDataOperands", (ins), "", "return $_op->getNumOperands();">,
    InterfaceMethod<"Reports the results' shapes and what the operands must satisfy.",
      "::llvm::LogicalResult", "inferShape",
      (ins "::mlir::paddle::Inference &":$inference), [{
        return ConcreteOp::infer(typename ConcreteOp::Adaptor($_op), inference);
      }]>
  ];
}

def DecomposableOpInterface : OpInterface<"DecomposableOpInterface"> {
  let cppNamespace = "::mlir::paddle";
  let description = [{
    An op that can be said in simpler ones. Code generation and each writer
    decompose those that they have no better way for.
  }];
  let methods = [
    InterfaceMethod<"False for a form that is a primitive, such as a convolution without a bias.",
      "bool", "isComposite", (ins), "", "return true;">,
    InterfaceMethod<"Builds the results of a composite, from ops that may be composites in turn.",
      "::llvm::SmallVector<::mlir::Value>", "decompose", (ins "::mlir::paddle::GraphBuilder &":$builder)>
  ];
}
defvar Decomposable = DeclareOpInterfaceMethods<DecomposableOpInterface>;
defvar SometimesDecomposable = DeclareOpInterfaceMethods<DecomposableOpInterface, ["isComposite"]>;

// Interfaces.h says what these mean.
class Common_Trait<string name> : NativeOpTrait<name> { let cppNamespace = "::mlir::paddle"; }
def MovesElements : Common_Trait<"MovesElements">;
def OnlyDecomposed : Common_Trait<"OnlyDecomposed">;
def TakesIndices : Common_Trait<"TakesIndices">;

// Attribute kinds whose getters return plain C++ values.
def Int : SignlessIntegerAttrBase<I64, "64-bit integer attribute"> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
class Real<F type> : FloatAttrBase<type, type.bitwidth # "-bit float attribute"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}
def Float : Real<F32>;
def Double : Real<F64>;
def Ints : TypedArrayAttrBase<I64Attr, "array of 64-bit integers"> {
  let returnType = "::llvm::SmallVector<int64_t>";
  let convertFromStorage = "::mlir::paddle::getInts($_self)";
  let constBuilderCall = "$_builder.getI64ArrayAttr($0)";
}
def Floats : TypedArrayAttrBase<F32Attr, "array of 32-bit floats"> {
  let returnType = "::llvm::SmallVector<float>";
  let convertFromStorage = "::mlir::paddle::getFloats($_self)";
  let constBuilderCall = "$_builder.getF32ArrayAttr($0)";
}
class OneOf<list<string> cases> : StringBasedAttr<
    And<[StrAttr.predicate, Or<!foreach(case, cases,
      CPred<"::llvm::cast<::mlir::StringAttr>($_self).getValue() == \"" # case # "\"">)>]>,
    "one of " # !interleave(cases, ", ")>;

// An attribute that may be absent, and then means `value`. This is the only
// place where a default is written.
class Default<Attr attr, string value> : DefaultValuedOptionalAttr<attr, value> {
  code build = !subst("$0", value, !subst("$_builder", "builder", attr.constBuilderCall));
}
class DefaultString<Attr attr, string value> : Default<attr, "\"" # value # "\"">;
class DefaultInts<string values>
    : Default<Ints, "::llvm::SmallVector<int64_t>{" # values # "}">;

// Prints as `dialect.name %a, %b {attributes} : (A, B) -> R`, or `: R` when all
// types agree. Unlike `attr-dict`, it shows a stored attribute that equals its
// default.
class Common_Op<Dialect dialect, string mnemonic, string text, list<Trait> traits>
    : Op<dialect, mnemonic, traits # [DeclareOpInterfaceMethods<DefaultsOpInterface>]> {
  let summary = text;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  code familyDefinitions = "";

  // Bytecode holds attributes by name, where MLIR would store them by position.
  // So an op can gain an attribute and still read what was stored before.
  let useCustomPropertiesEncoding = 1;
  code bytecodeDefinitions = !if(
      !empty(!filter(j, !range(!size(arguments)), !initialized(!getdagarg<Attr>(arguments, j)))), "", [{
    ::llvm::LogicalResult $cppClass::readProperties(::mlir::DialectBytecodeReader &reader,
                                                    ::mlir::OperationState &state) {
      return ::mlir::paddle::readAttributes(reader, state);
    }
    void $cppClass::writeProperties(::mlir::DialectBytecodeWriter &writer) {
      writer.writeOptionalAttribute((*this)->getPropertiesAsAttribute());
    }
  }]);

  let extraClassDefinition = familyDefinitions # bytecodeDefinitions # [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return ::mlir::paddle::parseOp(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      ::mlir::paddle::printOp(printer, *this);
    }
    ::llvm::LogicalResult $cppClass::verify() {
      return ::mlir::paddle::verifyAttributeNames(*this);
    }
    ::mlir::Attribute $cppClass::getDefaultAttr(::mlir::Builder builder,
                                                ::llvm::StringRef name) {
  }] # !interleave(!foreach(i,
      !filter(j, !range(!size(arguments)), !initialized(!getdagarg<Default>(arguments, j))),
      "if (name == \"" # !getdagname(arguments, i) # "\") return " #
      !getdagarg<Default>(arguments, i).build # ";"), "\n") # [{
      return {};
    }
  }];
}

#endif // PADDLE_MLIR_COMMON_TD

#ifndef PADDLE_BASE_TD
#define PADDLE_BASE_TD

include "Common.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Paddle_Dialect : Dialect {
  let name = "paddle";
  let cppNamespace = "::mlir::paddle";
  let summary = "The hub: every model is inferred, folded, fused and lowered here";
  let description = [{
    Ops carry today's Paddle names and work on builtin tensors. Images are
    NCHW, broadcasting is NumPy's, and negative axes count from the end.
  }];
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
  private:
    void addConstantOps();
    void addUnaryOps();
    void addBinaryOps();
    void addReduceOps();
    void addShapeOps();
    void addIndexOps();
    void addWindowOps();
    void addNetworkOps();
    void addControlOps();
    void addCompositeOps();
    void addInliner();
  }];
}

def Paddle_Float : AnyTypeOf<[F16, BF16, F32, F64], "floating-point">;
def Paddle_Integer : AnyTypeOf<[I8, I16, I32, I64, UI8, UI16, UI32, UI64], "integer">;
def Paddle_Element : AnyTypeOf<[Paddle_Float, Paddle_Integer, I1]>;

def Paddle_Tensor : TensorOf<[Paddle_Element]>;
def Paddle_FloatTensor : TensorOf<[Paddle_Float]>;
def Paddle_NumberTensor : TensorOf<[Paddle_Float, Paddle_Integer]>;
def Paddle_BoolTensor : TensorOf<[I1]>;
def Paddle_BitsTensor : TensorOf<[Paddle_Integer, I1]>;
def Paddle_IndexTensor : TensorOf<[I32, I64]>;

// A pure op, with one result unless it says otherwise. Its static function
// `infer` is the one source of its result types, its verifier and the checks
// that compiled code makes.
class Paddle_Op<string mnemonic, string text, list<Trait> traits = [], list<Trait> effects = [Pure]>
    : Common_Op<Paddle_Dialect, mnemonic, text, traits # effects # [ShapeOpInterface,
        DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let results = (outs Paddle_Tensor:$result);
  let hasFolder = !eq(!size(results), 1);
  // How many leading operands have their elements read, if the others only give sizes.
  int dataOperands = -1;
  code familyDeclarations = "";
  let extraClassDeclaration = familyDeclarations #
    !if(!lt(dataOperands, 0), "", "static unsigned getNumDataOperands() { return " # dataOperands # "; }") # [{
    static ::llvm::LogicalResult infer(Adaptor op, Inference &in);
    static bool isCompatibleReturnTypes(::mlir::TypeRange a, ::mlir::TypeRange b) {
      return areCompatible(a, b);
    }
  }];
  // The body of `infer`, where a family supplies it.
  code inferBody = "";
  code opDefinitions = "";
  let familyDefinitions = opDefinitions # [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *, ::std::optional<::mlir::Location> loc,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      Adaptor op(operands, attributes, properties, regions);
      return inferTypes(getOperationName(), loc, operands, types,
                        [&](Inference &in) { return infer(op, in); });
    }
  }] # !if(hasFolder, "::mlir::OpFoldResult $cppClass::fold(FoldAdaptor) { return foldOp(*this); }", "") #
  !if(!empty(inferBody), "",
    "::llvm::LogicalResult $cppClass::infer(Adaptor op, Inference &in) {" # inferBody # "}");
}

// `formula` is a C++ expression over Formula values. It serves constant
// folding, the linalg route and the vector kernels alike.
class Paddle_ElementwiseOp<string mnemonic, string text, list<string> names,
                           string formula, string resultElement, list<Trait> traits>
    : Paddle_Op<mnemonic, text,
        traits # [DeclareOpInterfaceMethods<ElementwiseOpInterface>]> {
  // Set for a function of floats without attributes, if Paddle has it under this
  // name in both file formats and as `paddle.NAME`: its input slots and then its
  // output slot in a .pdmodel. It is then read and written with no more code.
  string slots = "";
  let familyDeclarations = "static constexpr ::llvm::StringLiteral slots = \"" # slots # "\";";
  let description = "Computes `" # formula # "` for each element.";
  let inferBody = "return inferElementwise(op.getOperands(), " # resultElement # ", in);";
  let opDefinitions = "Formula $cppClass::getFormula(::llvm::ArrayRef<Formula> operands) {" #
    !interleave(!foreach(i, !range(names),
      "const Formula &" # names[i] # " = operands[" # i # "];"), "") #
    "return " # formula # ";}";
}

#endif // PADDLE_BASE_TD

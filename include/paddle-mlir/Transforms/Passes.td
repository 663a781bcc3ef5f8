#ifndef PADDLE_MLIR_TRANSFORMS_PASSES_TD
#define PADDLE_MLIR_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ApplyPatterns : Pass<"apply-patterns", "::mlir::ModuleOp"> {
  let summary = "Load files of patterns and apply them";
  let options = [ListOption<"files", "file", "std::string", "The .pdll files, or .pdl files that Python saved">];
}

def SetInputShapes : Pass<"paddle-set-shapes", "::mlir::ModuleOp"> {
  let summary = "Fix dynamic sizes of the model's inputs";
  let description = [{
    Inputs that share a dimension name follow. `--paddle-fold-constants` then
    carries the sizes through the graph.
  }];
  let options = [ListOption<"shapes", "shapes", "std::string", "Shapes as x=1x3x?x640">,
                 ListOption<"dims", "dims", "std::string", "Named sizes as batch=1">];
}

def FoldConstants : Pass<"paddle-fold-constants", "::mlir::ModuleOp"> {
  let summary = "Infer shapes, and compute what depends only on constants and static sizes";
  let description = [{
    A large result stays an op if it would add to the bytes of the model's
    constants, unless it holds one value throughout. Unused ops are erased.
  }];
  let options = [
    Option<"mayGrow", "may-grow", "bool", "false",
           "Also widen weights and rearrange shared ones, as compiled code wants">,
    Option<"keepNarrowWeights", "keep-narrow-weights", "bool", "false",
           "But not the 16-bit weights of products and convolutions, which kernels widen as they load them">,
    Option<"keepQuantized", "keep-quantized", "bool", "false",
           "Nor quantized weights, which `--fuse-quantized` is yet to see">
  ];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

def InlineCalls : Pass<"paddle-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Replace each call in the model with the body of its function";
  let description = [{
    Unlike `--inline`, it changes nothing else, and refuses a function that has
    no body or calls itself.
  }];
}

def InlineDefinedOps : Pass<"paddle-inline-defined-ops", "::mlir::ModuleOp"> {
  let summary = "Replace each op that a user has defined with its body";
}

def Decompose : Pass<"paddle-decompose", "::mlir::ModuleOp"> {
  let summary = "Decompose composite ops into the primitives that code generation knows";
  let options = [Option<"keepTuned", "keep-tuned", "bool", "false", "Keep the ops that have a tuned kernel">];
  let dependentDialects = ["::mlir::paddle::PaddleDialect"];
}

#endif // PADDLE_MLIR_TRANSFORMS_PASSES_TD

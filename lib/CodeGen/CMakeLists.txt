paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/CodeGen/Passes.td
  CodeGen/Passes.h.inc -gen-pass-decls -name CodeGen)
paddle_mlir_component(CodeGen PrecompiledLowering)

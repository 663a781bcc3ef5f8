paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/Conversion/Passes.td
  Conversion/Passes.h.inc -gen-pass-decls -name Conversion)
paddle_mlir_tablegen(PaddleToOnnx/OneToOne.td Conversion/OneToOneBack.inc -gen-rewriters)
file(GLOB pattern_files CONFIGURE_DEPENDS */*.pdll)
foreach(file ${pattern_files})
  paddle_mlir_patterns(${file})
endforeach()
paddle_mlir_component(Conversion PrecompiledLowering)

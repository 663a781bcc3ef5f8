function(embed_pdll source name)
  set(path ${PROJECT_SOURCE_DIR}/include/paddle-mlir/Rewrite/${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/Patterns/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
embed_pdll(paddle.pdll PaddlePdll)
embed_pdll(dygraph.pdll DygraphPdll)
file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/Patterns/Tool.inc
  CONTENT "#define PADDLE_MLIR_PDLL \"@LLVM_TOOLS_BINARY_DIR@/mlir-pdll\"\n" @ONLY)

paddle_mlir_component(Rewrite PrecompiledOps)

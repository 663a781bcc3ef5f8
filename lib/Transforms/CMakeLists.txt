paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/Transforms/Passes.td
  Transforms/Passes.h.inc -gen-pass-decls -name Transforms)
file(GLOB pattern_files CONFIGURE_DEPENDS */*.pdll)
foreach(file ${pattern_files})
  paddle_mlir_patterns(${file})
endforeach()
paddle_mlir_component(Transforms
  BuiltinPatterns.cpp PatternPass.cpp
  Decompose/Decompose.cpp FoldConstants/FoldConstants.cpp SetShapes/SetShapes.cpp)

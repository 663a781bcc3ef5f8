paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/Transforms/Passes.td
  Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

# Each folder's .pdll file is a pass. FuseGelu.pdll is --fuse-gelu, and its first line is its summary.
file(GLOB pattern_files CONFIGURE_DEPENDS */*.pdll)
foreach(file ${pattern_files})
  paddle_mlir_patterns(${file})
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "([a-z])([A-Z])" "\\1-\\2" flag ${name})
  string(TOLOWER ${flag} flag)
  string(APPEND table "{\"${flag}\",\n#include \"Patterns/${name}.inc\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/Patterns/Table.inc CONTENT "@table@" @ONLY)

paddle_mlir_component(Transforms PrecompiledOps)

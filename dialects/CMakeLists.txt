paddle_mlir_tablegen(Common.td Dialect/Interfaces.h.inc -gen-op-interface-decls)
paddle_mlir_tablegen(Common.td Dialect/Interfaces.cpp.inc -gen-op-interface-defs)

# Each family is generated on its own, which keeps translation units small.
function(add_dialect name)
  string(TOLOWER ${name} prefix)
  paddle_mlir_tablegen(${name}/Base.td Dialect/${name}/Dialect.h.inc -gen-dialect-decls -dialect=${prefix})
  paddle_mlir_tablegen(${name}/Base.td Dialect/${name}/Dialect.cpp.inc -gen-dialect-defs -dialect=${prefix})
  foreach(family ${ARGN})
    paddle_mlir_tablegen(${name}/${family}.td Dialect/${name}/${family}.h.inc -gen-op-decls)
    paddle_mlir_tablegen(${name}/${family}.td Dialect/${name}/${family}.cpp.inc -gen-op-defs)
  endforeach()
endfunction()

add_dialect(Paddle Constant Unary Binary Reduce Shape Index Window Network Control)
add_dialect(Onnx Graph Elementwise Shape Network Math Index Layer Signal Other)

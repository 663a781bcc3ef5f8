function(add_tool name)
  paddle_mlir_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib;${LLVM_LIBRARY_DIR}")
  install(TARGETS ${name} DESTINATION libexec/paddle-mlir)
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/cmake/launcher.sh DESTINATION bin RENAME ${name})
endfunction()

file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/Python.inc
  CONTENT "#define PADDLE_MLIR_BUILD_PYTHON \"@Python_EXECUTABLE@\"\n" @ONLY)

add_tool(paddle-opt paddle-opt.cpp)
add_tool(paddle-translate paddle-translate.cpp)
file(GLOB commands CONFIGURE_DEPENDS paddle-mlir/*.cpp)
add_tool(paddle-mlir ${commands})
add_tool(paddle-lsp-server paddle-lsp-server.cpp)

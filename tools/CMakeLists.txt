function(add_tool name)
  paddle_mlir_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
  install(TARGETS ${name} DESTINATION bin)
endfunction()

add_tool(paddle-opt paddle-opt.cpp)
add_tool(paddle-translate paddle-translate.cpp)
add_tool(paddle-mlir paddle-mlir/Bench.cpp paddle-mlir/Info.cpp paddle-mlir/Main.cpp paddle-mlir/Run.cpp)

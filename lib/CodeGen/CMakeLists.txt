paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/CodeGen/Passes.td
  CodeGen/Passes.h.inc -gen-pass-decls -name CodeGen)
set(header ${PROJECT_SOURCE_DIR}/include/paddle-mlir/Runtime/CApi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX REPLACE "/\\* NOLINT[^\n]*\n\n" "" text "${text}")
file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/CodeGen/CApi.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
paddle_mlir_component(CodeGen PrecompiledLowering)

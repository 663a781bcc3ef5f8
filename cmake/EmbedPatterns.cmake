# Writes the first line and the PDL of INPUT to OUTPUT as C++ string literals, without the path prefix STRIP.
# mlir-pdll warns of each op whose definition it was not given, so only errors are shown.
execute_process(COMMAND ${PDLL} -x mlir ${INPUT} -I${LIBRARY}
  OUTPUT_VARIABLE text ERROR_VARIABLE errors RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  string(REGEX REPLACE "[^\n]*warning: operation result types[^\n]*\n[^\n]*\n[^\n]*\n" "" errors "${errors}")
  message(NOTICE "${errors}")
  message(FATAL_ERROR "cannot compile ${INPUT}")
endif()
string(REPLACE "${STRIP}" "" text "${text}")
file(STRINGS ${INPUT} summary LIMIT_COUNT 1)
string(REGEX REPLACE "^// *" "" summary "${summary}")
file(WRITE ${OUTPUT} "R\"embedded(${summary})embedded\",\nR\"embedded(${text})embedded\"\n")

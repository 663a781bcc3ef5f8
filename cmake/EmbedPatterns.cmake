# Writes the PDL of INPUT to OUTPUT as a C++ string literal, without the path prefix STRIP.
# mlir-pdll warns of each op whose definition it was not given, so only errors are shown.
execute_process(COMMAND ${PDLL} -x mlir ${INPUT} -I${LIBRARY}
  OUTPUT_VARIABLE text ERROR_VARIABLE errors RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(NOTICE "${errors}")
  message(FATAL_ERROR "cannot compile ${INPUT}")
endif()
string(REPLACE "${STRIP}" "" text "${text}")
file(WRITE ${OUTPUT} "R\"embedded(${text})embedded\"\n")

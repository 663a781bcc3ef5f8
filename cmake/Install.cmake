# What `find_package(PaddleMLIR)` needs beside the library and the tools.

install(DIRECTORY include/paddle-mlir DESTINATION include)
install(DIRECTORY dialects/ DESTINATION include/paddle-mlir/dialects FILES_MATCHING PATTERN *.td)
install(DIRECTORY ${PADDLE_MLIR_GENERATED}/ DESTINATION include/paddle-mlir/generated
  FILES_MATCHING PATTERN *.h.inc PATTERN *.pb.h PATTERN Patterns EXCLUDE)
configure_file(cmake/PaddleMLIRConfig.cmake.in PaddleMLIRConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/PaddleMLIRConfig.cmake DESTINATION lib/cmake/PaddleMLIR)

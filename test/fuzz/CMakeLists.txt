# The readers and the dialects that they build, without the rest of the library.
add_library(PaddleMLIR STATIC)
target_link_libraries(PaddleMLIR PUBLIC PaddleMLIROptions MLIR LLVM protobuf::libprotobuf-lite)
add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Dialect Dialect)
add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Format Format)

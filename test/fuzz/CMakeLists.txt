# The readers and the dialects that they build, without the rest of the library.
add_library(PaddleMLIR STATIC)
target_link_libraries(PaddleMLIR PUBLIC PaddleMLIROptions MLIR LLVM protobuf::libprotobuf-lite)
add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Dialect Dialect)
add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Format Format)

paddle_mlir_executable(paddle-mlir-fuzz Mutate.cpp Targets.cpp)
target_include_directories(paddle-mlir-fuzz-objects PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_options(paddle-mlir-fuzz PRIVATE -fsanitize=fuzzer)

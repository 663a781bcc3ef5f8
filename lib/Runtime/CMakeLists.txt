# Without the LLVM include folders, so that the runtime cannot come to need them.
add_library(PaddleMLIRRuntime OBJECT Arena.cpp Context.cpp Executable.cpp ThreadPool.cpp)
target_include_directories(PaddleMLIRRuntime PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntime PRIVATE -Wall -O2)
target_link_libraries(PaddleMLIR PRIVATE PaddleMLIRRuntime)

# Without the LLVM include folders, so that the runtime cannot come to need them.
add_library(PaddleMLIRRuntime OBJECT Arena.cpp Context.cpp Executable.cpp Fork.cpp Interrupt.cpp
  Session.cpp ThreadPool.cpp)
target_include_directories(PaddleMLIRRuntime PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntime PRIVATE -Wall -O2)
target_link_libraries(PaddleMLIR PRIVATE PaddleMLIRRuntime)

# What `paddle-mlir compile` links a model with. Other architectures build it from the sources.
add_library(PaddleMLIRRuntimeArchive STATIC Library/CApi.cpp $<TARGET_OBJECTS:PaddleMLIRRuntime>)
target_include_directories(PaddleMLIRRuntimeArchive PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntimeArchive PRIVATE -Wall -O2)
set_target_properties(PaddleMLIRRuntimeArchive PROPERTIES
  OUTPUT_NAME PaddleMLIRRuntime ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(PaddleMLIR PaddleMLIRRuntimeArchive)
install(TARGETS PaddleMLIRRuntimeArchive DESTINATION lib)
install(DIRECTORY ./ DESTINATION share/paddle-mlir/runtime PATTERN CMakeLists.txt EXCLUDE)

# Without the LLVM include folders, so that the runtime cannot come to need them.
add_library(PaddleMLIRRuntime OBJECT Arena.cpp Context.cpp Executable.cpp Fork.cpp Interrupt.cpp
  Session.cpp ThreadPool.cpp)
target_include_directories(PaddleMLIRRuntime PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntime PRIVATE -Wall -O2)
target_link_libraries(PaddleMLIR PRIVATE PaddleMLIRRuntime)

# For a model that is compiled to an .o file. Other architectures build it from the sources.
add_library(PaddleMLIRRuntimeArchive STATIC Library/CApi.cpp $<TARGET_OBJECTS:PaddleMLIRRuntime>)
target_include_directories(PaddleMLIRRuntimeArchive PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntimeArchive PRIVATE -Wall -O2)
set_target_properties(PaddleMLIRRuntimeArchive PROPERTIES
  OUTPUT_NAME PaddleMLIRRuntime ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(PaddleMLIR PaddleMLIRRuntimeArchive)
install(TARGETS PaddleMLIRRuntimeArchive DESTINATION lib)

# What `paddle-mlir compile` links a library with: the runtime, and all that a C++ compiler would add
# to it. Generated code may call any routine of libgcc, so that stays an archive.
function(find_compiler_file variable name)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${${variable}} ${path} PARENT_SCOPE)
endfunction()
find_compiler_file(first crtbeginS.o)
foreach(name libstdc++.a libgcc_eh.a libc_nonshared.a crtendS.o)
  find_compiler_file(last ${name})
endforeach()
find_compiler_file(libgcc libgcc.a)
paddle_mlir_bundle(${libgcc} libgcc.a FILES)

add_library(PaddleMLIRRuntimeInterface OBJECT Library/CApi.cpp)
target_include_directories(PaddleMLIRRuntimeInterface PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(PaddleMLIRRuntimeInterface PRIVATE -Wall -O2)
target_compile_definitions(PaddleMLIRRuntimeInterface PRIVATE PADDLE_MLIR_OWN_LIBSTDCXX)
set(objects $<TARGET_OBJECTS:PaddleMLIRRuntimeInterface> $<TARGET_OBJECTS:PaddleMLIRRuntime>)
add_custom_command(OUTPUT ${PADDLE_MLIR_LIBEXEC}/runtime.o
  COMMAND ${PADDLE_MLIR_LLD} --relocatable -o ${PADDLE_MLIR_LIBEXEC}/runtime.o ${first} ${objects} ${last}
  DEPENDS PaddleMLIRRuntimeInterface PaddleMLIRRuntime ${objects} COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(PaddleMLIRLinkedRuntime DEPENDS ${PADDLE_MLIR_LIBEXEC}/runtime.o)
add_dependencies(PaddleMLIR PaddleMLIRLinkedRuntime)
install(FILES ${PADDLE_MLIR_LIBEXEC}/runtime.o DESTINATION libexec/paddle-mlir)
paddle_mlir_bundle(${PADDLE_MLIR_LLD} ld.lld PROGRAMS)

install(DIRECTORY ./ DESTINATION share/paddle-mlir/runtime PATTERN CMakeLists.txt EXCLUDE)

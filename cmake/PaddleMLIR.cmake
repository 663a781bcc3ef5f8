# Build rules shared by every folder.

set(PADDLE_MLIR_GENERATED ${PROJECT_BINARY_DIR}/generated)
list(REMOVE_DUPLICATES MLIR_INCLUDE_DIRS)
file(CONFIGURE OUTPUT ${PADDLE_MLIR_GENERATED}/Version.inc CONTENT "\"@PROJECT_VERSION@\"\n" @ONLY)

add_library(PaddleMLIROptions INTERFACE)
target_include_directories(PaddleMLIROptions INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(PaddleMLIROptions SYSTEM INTERFACE
  ${PADDLE_MLIR_GENERATED} ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(PaddleMLIROptions INTERFACE -Wall
  # Lets ccache reuse objects that were compiled against the precompiled header.
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Copies a file of the toolchain to where `getOwnFile` finds it. `kind` is FILES or PROGRAMS.
set(PADDLE_MLIR_LIBEXEC ${PROJECT_BINARY_DIR}/libexec/paddle-mlir)
function(paddle_mlir_bundle source name kind)
  configure_file(${source} ${PADDLE_MLIR_LIBEXEC}/${name} COPYONLY)
  install(${kind} ${PADDLE_MLIR_LIBEXEC}/${name} DESTINATION libexec/paddle-mlir)
endfunction()

# Every generated header, so that sources compile only after all exist.
add_custom_target(PaddleMLIRGenerated)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
foreach(header Precompiled PrecompiledOps PrecompiledLowering)
  add_library(PaddleMLIR${header} OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  target_link_libraries(PaddleMLIR${header} PRIVATE PaddleMLIROptions)
  target_precompile_headers(PaddleMLIR${header} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/${header}.h)
  add_dependencies(PaddleMLIR${header} PaddleMLIRGenerated)
endforeach()

function(_paddle_mlir_track output)
  file(RELATIVE_PATH name ${PADDLE_MLIR_GENERATED} ${output})
  string(MAKE_C_IDENTIFIER "generate_${name}" target)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_target(${target} DEPENDS ${output})
  add_dependencies(PaddleMLIRGenerated ${target})
endfunction()

# paddle_mlir_tablegen(<file.td> <output under generated/> <mlir-tblgen flags>...)
function(paddle_mlir_tablegen source output)
  set(output ${PADDLE_MLIR_GENERATED}/${output})
  cmake_path(ABSOLUTE_PATH source)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${source} ${includes}
            -I${PROJECT_SOURCE_DIR}/dialects --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
  _paddle_mlir_track(${output})
endfunction()

# Compiles <Name>.pdll to PDL and wraps that in a string literal, Patterns/<Name>.inc.
function(paddle_mlir_patterns source)
  cmake_path(GET source STEM name)
  cmake_path(ABSOLUTE_PATH source)
  set(output ${PADDLE_MLIR_GENERATED}/Patterns/${name}.inc)
  set(library ${PROJECT_SOURCE_DIR}/include/paddle-mlir/Rewrite)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DPDLL=${LLVM_TOOLS_BINARY_DIR}/mlir-pdll -DLIBRARY=${library}
            -DINPUT=${source} -DOUTPUT=${output} -DSTRIP=${PROJECT_SOURCE_DIR}/
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPatterns.cmake
    DEPENDS ${source} ${library}/paddle.pdll ${library}/dygraph.pdll VERBATIM)
  _paddle_mlir_track(${output})
endfunction()

# Compiles <Name>.proto to Proto/<Name>.pb.h and an object in libPaddleMLIR.
function(paddle_mlir_proto source)
  cmake_path(GET source STEM name)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source PARENT_PATH folder)
  set(output ${PADDLE_MLIR_GENERATED}/Proto/${name}.pb)
  add_custom_command(OUTPUT ${output}.h ${output}.cc
    COMMAND protobuf::protoc -I${folder} --cpp_out=${PADDLE_MLIR_GENERATED}/Proto ${source}
    DEPENDS ${source} VERBATIM)
  _paddle_mlir_track(${output}.h)
  add_library(PaddleMLIR${name}Proto OBJECT ${output}.cc)
  add_dependencies(PaddleMLIR${name}Proto PaddleMLIRGenerated)
  target_link_libraries(PaddleMLIR PRIVATE PaddleMLIR${name}Proto)
endfunction()

# Every source under the current folder, as objects of libPaddleMLIR. `header` is one of cmake/*.h.
function(paddle_mlir_component name header)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(PaddleMLIR${name} OBJECT ${sources})
  target_link_libraries(PaddleMLIR${name} PRIVATE PaddleMLIROptions)
  target_precompile_headers(PaddleMLIR${name} REUSE_FROM PaddleMLIR${header})
  add_dependencies(PaddleMLIR${name} PaddleMLIRGenerated)
  target_link_libraries(PaddleMLIR PRIVATE PaddleMLIR${name})
endfunction()

# A program that uses libPaddleMLIR. Its sources are compiled as an object library, with the
# flags that the precompiled header was made with.
function(paddle_mlir_executable name)
  add_library(${name}-objects OBJECT ${ARGN})
  target_link_libraries(${name}-objects PRIVATE PaddleMLIROptions)
  target_precompile_headers(${name}-objects REUSE_FROM PaddleMLIRPrecompiled)
  add_dependencies(${name}-objects PaddleMLIRGenerated)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}-objects PaddleMLIR)
endfunction()

# Finds what the build needs, and names all that is missing at once with its Debian package.

set(missing "")
macro(require condition what package)
  if(NOT ${condition})
    string(APPEND missing "\n  ${what}, from the package ${package}")
  endif()
endmacro()

# Where one of these is absent, LLVM's own configuration files stop without naming its package.
find_path(MLIR_DIR MLIRConfig.cmake HINTS /usr/lib/llvm-22 PATH_SUFFIXES lib/cmake/mlir)
require(MLIR_DIR "MLIR 22" libmlir-22-dev)
find_path(LLVM_DIR LLVMConfig.cmake HINTS ${MLIR_DIR}/../../.. /usr/lib/llvm-22 PATH_SUFFIXES lib/cmake/llvm)
require(LLVM_DIR "LLVM 22" llvm-22-dev)
find_program(PADDLE_MLIR_PDLL mlir-pdll HINTS ${LLVM_DIR}/../../../bin /usr/lib/llvm-22/bin NO_CACHE)
require(PADDLE_MLIR_PDLL mlir-pdll mlir-22-tools)
find_package(ZLIB QUIET)
require(ZLIB_FOUND zlib zlib1g-dev)
# For the proofs of check-patterns. Debian's LLVM links the same library.
find_library(Z3_LIBRARY z3)
require(Z3_LIBRARY Z3 libz3-dev)

find_package(Protobuf QUIET)
require(Protobuf_LITE_LIBRARY libprotobuf-lite libprotobuf-dev)
require(Protobuf_PROTOC_EXECUTABLE protoc protobuf-compiler)
if(PADDLE_MLIR_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  require(Python_FOUND "Python 3.11 or later with its headers" python3-dev)
endif()
if(PADDLE_MLIR_TESTS)
  find_package(GTest QUIET)
  require(GTest_FOUND GoogleTest libgtest-dev)
endif()
if(missing)
  message(FATAL_ERROR "The build needs:${missing}")
endif()

find_package(MLIR REQUIRED CONFIG)
find_package(Threads REQUIRED)

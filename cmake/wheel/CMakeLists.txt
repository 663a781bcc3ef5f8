# `make wheel` gives scikit-build-core this project. It installs the library and the tools from
# build/, so the wheel holds the very binaries that `make test` ran. Only the extension module is
# compiled, for the Python that the wheel is for.
cmake_minimum_required(VERSION 3.25)
project(PaddleMLIRWheel C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
load_cache(${root}/build READ_WITH_PREFIX built_ MLIR_DIR)
find_package(MLIR REQUIRED CONFIG HINTS ${built_MLIR_DIR})
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

add_library(PaddleMLIR SHARED IMPORTED)
set_target_properties(PaddleMLIR PROPERTIES IMPORTED_LOCATION ${root}/build/lib/libPaddleMLIR.so)
target_include_directories(PaddleMLIR INTERFACE ${root}/include ${root}/build/generated ${MLIR_INCLUDE_DIRS})
target_link_libraries(PaddleMLIR INTERFACE MLIR LLVM)
add_subdirectory(${root}/python python)
install(SCRIPT ${root}/build/cmake_install.cmake)

execute_process(COMMAND ${Python_EXECUTABLE} ${root}/scripts/collect_notices.py ${PROJECT_BINARY_DIR}/notices
  COMMAND_ERROR_IS_FATAL ANY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/notices/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)

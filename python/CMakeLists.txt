find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package is put together in build/python, which `make` adds to the environment's path.
set(package ${CMAKE_CURRENT_BINARY_DIR}/paddle_mlir)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS paddle_mlir/*.py paddle_mlir/*.pyi paddle_mlir/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

nanobind_add_module(_native NB_SUPPRESS_WARNINGS paddle_mlir/Native.cpp)
target_link_libraries(_native PRIVATE PaddleMLIR)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

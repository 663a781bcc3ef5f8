execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package is put together in build/python, which `make` adds to the environment's path.
set(package ${CMAKE_CURRENT_BINARY_DIR}/paddle_mlir)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi py.typed)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

file(GLOB bindings CONFIGURE_DEPENDS paddle_mlir/*.cpp)
# The stable ABI holds only in a wheel for Python 3.12 or later.
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_native PRIVATE PaddleMLIR)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/lib;${LLVM_LIBRARY_DIR}")

# Only in a wheel, where the package's folder is the prefix.
install(TARGETS _native DESTINATION . COMPONENT Python EXCLUDE_FROM_ALL)
install(FILES _paddle_mlir_tools.py DESTINATION .. COMPONENT Python EXCLUDE_FROM_ALL)

# Bytecode, as pip would make it. Without it, each import may compile the front end anew.
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE originals)
add_custom_command(OUTPUT bytecode.stamp
  COMMAND Python::Interpreter -m compileall -q ${package}
  COMMAND ${CMAKE_COMMAND} -E touch bytecode.stamp
  DEPENDS ${originals} VERBATIM)
add_custom_target(PaddleMLIRBytecode ALL DEPENDS bytecode.stamp)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
paddle_mlir_executable(paddle-mlir-unit-tests ${unit_tests})
target_include_directories(paddle-mlir-unit-tests-objects PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(paddle-mlir-unit-tests PRIVATE GTest::gtest_main)

# The tests build the examples out of tree. Here they are compiled for clang-tidy's sake.
set(plugin ${PROJECT_SOURCE_DIR}/docs/examples/plugin)
paddle_mlir_tablegen(${plugin}/Patterns.td ExamplePlugin/Patterns.inc -gen-rewriters)
add_library(ExamplePlugin OBJECT ${plugin}/Plugin.cpp ${PROJECT_SOURCE_DIR}/docs/examples/cpp/Main.cpp)
target_include_directories(ExamplePlugin SYSTEM PRIVATE ${PADDLE_MLIR_GENERATED}/ExamplePlugin)
target_link_libraries(ExamplePlugin PRIVATE PaddleMLIROptions)
add_dependencies(ExamplePlugin PaddleMLIRGenerated)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_package(GTest REQUIRED)
paddle_mlir_executable(paddle-mlir-unit-tests unit/ArenaTest.cpp unit/DimTest.cpp unit/OpDescTest.cpp)
target_include_directories(paddle-mlir-unit-tests-objects PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(paddle-mlir-unit-tests PRIVATE GTest::gtest_main)

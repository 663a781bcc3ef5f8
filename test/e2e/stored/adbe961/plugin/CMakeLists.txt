cmake_minimum_required(VERSION 3.25)
project(ExamplePlugin C CXX)

find_package(PaddleMLIR REQUIRED)
add_library(ExamplePlugin MODULE Plugin.cpp)
paddle_mlir_drr(ExamplePlugin Patterns.td)
target_link_libraries(ExamplePlugin PRIVATE PaddleMLIR::PaddleMLIR)

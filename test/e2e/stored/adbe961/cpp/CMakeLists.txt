cmake_minimum_required(VERSION 3.25)
project(Example C CXX)

find_package(PaddleMLIR REQUIRED)
add_executable(example Main.cpp)
target_link_libraries(example PRIVATE PaddleMLIR::PaddleMLIR)

# `make wheel` gives scikit-build-core this project, which only installs from build/. The wheel
# then holds the very binaries that `make test` ran, and nothing is compiled twice.
cmake_minimum_required(VERSION 3.25)
project(PaddleMLIRWheel NONE)
install(SCRIPT ${PROJECT_SOURCE_DIR}/../../build/cmake_install.cmake ALL_COMPONENTS)

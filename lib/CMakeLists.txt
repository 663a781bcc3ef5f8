# One shared library, which the tools, the Python extension and plugins all use.
add_library(PaddleMLIR SHARED)
set_target_properties(PaddleMLIR PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(PaddleMLIR PUBLIC PaddleMLIROptions MLIR LLVM protobuf::libprotobuf-lite
                                 PRIVATE Threads::Threads ${Z3_LIBRARY})
# The compile cache tells builds apart by the build ID.
target_link_options(PaddleMLIR PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions LINKER:--build-id)

add_subdirectory(Dialect)
add_subdirectory(Format)
add_subdirectory(OnnxOps)
add_subdirectory(Conversion)
add_subdirectory(Rewrite)
add_subdirectory(Transforms)
add_subdirectory(Runtime)
add_subdirectory(CodeGen)
add_subdirectory(Driver)

set_target_properties(PaddleMLIR PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
install(TARGETS PaddleMLIR DESTINATION lib)

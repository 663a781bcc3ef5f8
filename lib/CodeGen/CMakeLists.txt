paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/CodeGen/Passes.td
  CodeGen/Passes.h.inc -gen-pass-decls -name CodeGen)
paddle_mlir_component(CodeGen
  Description.cpp EmitKernels.cpp Jit.cpp Kernel.cpp KernelsToLLVM.cpp Program.cpp Schedule.cpp
  Support.cpp Target.cpp
  Kernels/Contraction.cpp Kernels/Convolution.cpp Kernels/Linalg.cpp Kernels/Map.cpp
  Kernels/Reduce.cpp Kernels/RowNorm.cpp Kernels/Stencil.cpp Kernels/Vectors.cpp)

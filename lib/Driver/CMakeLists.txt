paddle_mlir_component(Driver Load.cpp Model.cpp Pipelines.cpp Verify.cpp)

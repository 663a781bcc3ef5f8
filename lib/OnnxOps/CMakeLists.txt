paddle_mlir_tablegen(OneToOne.td OnnxOps/OneToOne.inc -gen-rewriters)
paddle_mlir_component(OnnxOps Precompiled)

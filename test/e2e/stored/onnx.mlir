#loc = loc("sample.onnx")
#loc1 = loc("input"(#loc))
#loc6 = loc("x"(#loc1))
#loc7 = loc("n"(#loc1))
module attributes {onnx.ir_version = 9 : i64, onnx.opset = 17 : i64} {
  func.func @main(%arg0: tensor<?x4xf32> {paddle.dim_names = ["N", ""], paddle.name = "x"} loc("x"(#loc1)), %arg1: tensor<i64> {paddle.name = "n"} loc("n"(#loc1))) -> (tensor<?x5xf32> {onnx.sizes = array<i64: -1, 5>, paddle.dim_names = ["N", ""], paddle.name = "y"}) attributes {onnx.graph_name = "g"} {
    %0 = onnx.Constant dense_resource<w> : tensor<4x5xf32> loc(#loc8)
    %1 = onnx.none loc(#loc9)
    %2 = onnx.Gemm %arg0, %0, %1 {alpha = 5.000000e-01 : f32} : (tensor<?x4xf32>, tensor<4x5xf32>, none) -> tensor<*xf32> loc(#loc9)
    %3 = onnx.Constant dense<2> : tensor<i64> loc(#loc10)
    %4 = onnx.Less %3, %arg1 : (tensor<i64>, tensor<i64>) -> tensor<*xi1> loc(#loc11)
    %5 = onnx.node "If"(%4) attributes {graph_names = ["then_branch", "else_branch"]} : (tensor<*xi1>) -> tensor<?x5xf32> {
      %6 = onnx.Neg %2 : (tensor<*xf32>) -> tensor<?x5xf32> loc(#loc13)
      onnx.yield %6 : tensor<?x5xf32> loc(#loc12)
    }, {
      %6 = onnx.LeakyRelu %2 {alpha = 2.500000e-01 : f32} : (tensor<*xf32>) -> tensor<?x5xf32> loc(#loc14)
      onnx.yield %6 : tensor<?x5xf32> loc(#loc12)
    } loc(#loc12)
    return %5 : tensor<?x5xf32> loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc2 = loc("initializer"(#loc))
#loc3 = loc("node 0"(#loc))
#loc4 = loc("node 1"(#loc))
#loc5 = loc("node 2"(#loc))
#loc8 = loc("w"(#loc2))
#loc9 = loc("p"(#loc3))
#loc10 = loc("two"(#loc2))
#loc11 = loc("c"(#loc4))
#loc12 = loc("y"(#loc5))
#loc13 = loc("t"(#loc3))
#loc14 = loc("e"(#loc3))

{-#
  dialect_resources: {
    builtin: {
      w: "0x01000000000000C00000E0BF0000C0BF0000A0BF000080BF000040BF000000BF000080BE000000000000803E0000003F0000403F0000803F0000A03F0000C03F0000E03F00000040000010400000204000003040"
    }
  }
#-}

// y = leaky_relu(x @ w, 0.25)
func.func @main(%x: tensor<?x4xf32> {paddle.name = "x"}) -> (tensor<?x5xf32> {paddle.name = "y"}) {
  %w = paddle.constant dense_resource<w> : tensor<4x5xf32>
  %linear = dygraph.linear %w {in_features = 4, out_features = 5} : (tensor<4x5xf32>) -> !dygraph.layer
  %leaky = dygraph.leaky_relu {negative_slope = 0.25} : !dygraph.layer
  %product = dygraph.call %linear, %x : (!dygraph.layer, tensor<?x4xf32>) -> tensor<?x5xf32>
  %y = dygraph.call %leaky, %product {keywords = ["x"]} : (!dygraph.layer, tensor<?x5xf32>) -> tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}

{-#
  dialect_resources: {
    builtin: {
      w: "0x04000000000000C00000E0BF0000C0BF0000A0BF000080BF000040BF000000BF000080BE000000000000803E0000003F0000403F0000803F0000A03F0000C03F0000E03F00000040000010400000204000003040"
    }
  }
#-}

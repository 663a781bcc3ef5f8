// x * (1 + erf(x / sqrt(2))) * 0.5, as exporters spell it.
func.func @main(%x: tensor<?x8xf32> {paddle.name = "x"}) -> (tensor<?x8xf32> {paddle.name = "y"}) {
  %sqrt2 = paddle.full dense<1.4142135381698608> : tensor<1xf32>
  %one = paddle.full dense<1.0> : tensor<1xf32>
  %half = paddle.full dense<0.5> : tensor<1xf32>
  %0 = paddle.divide %x, %sqrt2 : (tensor<?x8xf32>, tensor<1xf32>) -> tensor<?x8xf32>
  %1 = paddle.erf %0 : tensor<?x8xf32>
  %2 = paddle.add %1, %one : (tensor<?x8xf32>, tensor<1xf32>) -> tensor<?x8xf32>
  %3 = paddle.multiply %x, %2 : tensor<?x8xf32>
  %4 = paddle.multiply %3, %half : (tensor<?x8xf32>, tensor<1xf32>) -> tensor<?x8xf32>
  return %4 : tensor<?x8xf32>
}

// y = x @ w, which is then doubled n times, and negated if n is over 2.
func.func @main(%x: tensor<?x4xf32> {paddle.name = "x"}, %n: tensor<i64> {paddle.name = "n"}) -> (tensor<?x5xf32> {paddle.name = "y"}) {
  %w = paddle.constant dense_resource<w> : tensor<4x5xf32>
  %zero = paddle.full dense<0> : tensor<i64>
  %one = paddle.full dense<1> : tensor<i64>
  %two = paddle.full dense<2> : tensor<i64>
  %product = paddle.matmul %x, %w : (tensor<?x4xf32>, tensor<4x5xf32>) -> tensor<?x5xf32>
  %starts = paddle.less_than %zero, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %loop:2 = paddle.while %starts, %zero, %product : (tensor<i1>, tensor<i64>, tensor<?x5xf32>) -> (tensor<i64>, tensor<?x5xf32>) {
  ^bb0(%i: tensor<i64>, %value: tensor<?x5xf32>):
    %next = paddle.add %i, %one : tensor<i64>
    %doubled = paddle.add %value, %value : tensor<?x5xf32>
    %goes_on = paddle.less_than %next, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
    paddle.yield %goes_on, %next, %doubled : tensor<i1>, tensor<i64>, tensor<?x5xf32>
  }
  %is_over = paddle.less_than %two, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %y = paddle.if %is_over : (tensor<i1>) -> tensor<?x5xf32> {
    %negated = paddle.scale %loop#1 {scale = -1.0} : tensor<?x5xf32>
    paddle.yield %negated : tensor<?x5xf32>
  } else {
    paddle.yield %loop#1 : tensor<?x5xf32>
  }
  return %y : tensor<?x5xf32>
}

{-#
  dialect_resources: {
    builtin: {
      w: "0x04000000000000C00000E0BF0000C0BF0000A0BF000080BF000040BF000000BF000080BE000000000000803E0000003F0000403F0000803F0000A03F0000C03F0000E03F00000040000010400000204000003040"
    }
  }
#-}

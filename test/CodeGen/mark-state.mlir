// RUN: paddle-opt %s --paddle-mark-state=pairs=past=next | FileCheck %s
// RUN: not paddle-opt %s --paddle-mark-state=pairs=past=x 2>&1 | FileCheck %s --check-prefix=WRONG

// CHECK: %arg0: tensor<?xf32> {paddle.name = "past", paddle.state = 0 : i64}
// CHECK-SAME: %arg1: tensor<1xf32> {paddle.name = "x"}
// WRONG: the model has no output 'x'
func.func @main(%past: tensor<?xf32> {paddle.name = "past"}, %x: tensor<1xf32> {paddle.name = "x"})
    -> (tensor<?xf32> {paddle.name = "next"}) {
  %0 = paddle.concat %past, %x : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: paddle-opt %s --fuse-pool-pad | FileCheck %s

!t = tensor<1x2x4x4xf32>
!padded = tensor<1x2x6x6xf32>

// CHECK-LABEL: @zeros_before_an_average_are_folded
// CHECK-NEXT: paddle.pool2d %arg0 {exclusive = false, {{.*}}paddings = [1, 1, 1, 1]
func.func @zeros_before_an_average_are_folded(%x: !t) -> !t {
  %0 = paddle.pad %x {paddings = [0, 0, 0, 0, 1, 1, 1, 1]} : (!t) -> !padded
  %1 = paddle.pool2d %0 {pooling_type = "avg", kernel_size = [3, 3]} : (!padded) -> !t
  return %1 : !t
}

// CHECK-LABEL: @zeros_before_a_maximum_are_kept
// CHECK-NEXT: paddle.pad 
func.func @zeros_before_a_maximum_are_kept(%x: !t) -> !t {
  %0 = paddle.pad %x {paddings = [0, 0, 0, 0, 1, 1, 1, 1]} : (!t) -> !padded
  %1 = paddle.pool2d %0 {pooling_type = "max", kernel_size = [3, 3]} : (!padded) -> !t
  return %1 : !t
}

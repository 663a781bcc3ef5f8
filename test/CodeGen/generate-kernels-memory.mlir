// RUN: paddle-opt %s --split-input-file --paddle-generate-kernels | FileCheck %s

!x = tensor<1x16x256x256xf32>
!wide = tensor<1x96x256x256xf32>
!expand = tensor<96x16x1x1xf32>
!depthwise = tensor<96x1x3x3xf32>

// A large image is computed in bands, in a loop that holds the wide tensor.
// CHECK-LABEL: module
// CHECK: scf.for
// CHECK: rt.alloc
// CHECK: rt.launch @conv
// CHECK: rt.launch @depthwise
// CHECK-NEXT: }
func.func @large_chain_runs_in_bands(%x: !x) -> !wide {
  %e = paddle.full dense<0.5> : !expand
  %d = paddle.full dense<0.5> : !depthwise
  %0 = paddle.conv2d %x, %e : (!x, !expand) -> !wide
  %1 = paddle.conv2d %0, %d {groups = 96, paddings = [1, 1, 1, 1]} : (!wide, !depthwise) -> !wide
  return %1 : !wide
}

// -----

!x = tensor<1x16x8x8xf32>
!wide = tensor<1x96x8x8xf32>
!expand = tensor<96x16x1x1xf32>
!depthwise = tensor<96x1x3x3xf32>

// CHECK-LABEL: module
// CHECK: rt.input 0
// CHECK-NOT: scf.for
// CHECK: rt.output
func.func @small_chain_runs_whole(%x: !x) -> !wide {
  %e = paddle.full dense<0.5> : !expand
  %d = paddle.full dense<0.5> : !depthwise
  %0 = paddle.conv2d %x, %e : (!x, !expand) -> !wide
  %1 = paddle.conv2d %0, %d {groups = 96, paddings = [1, 1, 1, 1]} : (!wide, !depthwise) -> !wide
  return %1 : !wide
}

// -----

!t = tensor<4x64xf32>

// CHECK-LABEL: module
// CHECK: %[[BUFFER:.*]] = rt.alloc
// CHECK-NOT: rt.alloc
// CHECK: rt.launch @map{{.*}}(%[[BUFFER]], %[[BUFFER]] :
func.func @dying_tensor_is_overwritten(%x: !t) -> !t {
  %0 = paddle.softmax %x : !t
  %1 = paddle.relu %0 : !t
  return %1 : !t
}

// -----

!t = tensor<4x64xf32>

// CHECK-LABEL: module
// CHECK: %[[KEPT:.*]] = rt.alloc
// CHECK: %[[OTHER:.*]] = rt.alloc
// CHECK: rt.launch @map{{.*}}(%[[OTHER]], %[[KEPT]] :
func.func @living_tensor_is_kept(%x: !t) -> (!t, !t) {
  %0 = paddle.softmax %x : !t
  %1 = paddle.relu %0 : !t
  return %0, %1 : !t, !t
}

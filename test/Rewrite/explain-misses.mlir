// RUN: paddle-opt %s --fuse-gelu --fuse-rms-norm --explain-misses --mlir-print-op-on-diagnostic=false -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: paddle-opt %s > %t.before
// RUN: diff %t.before %t

!t = tensor<4x8xf32>
!c = tensor<f32>

func.func @main(%x: !t, %z: !t) -> (!t, !t, !t, !t) {
  %one = paddle.full dense<1.0> : !c
  %wrong = paddle.full dense<1.415> : !c

  // The nearest comes first, though it is not the first in the file.
  // CHECK: mlir:[[@LINE+11]]:8: remark: FuseErfGelu ({{.*}}FuseGelu.pdll:6:1) missed: the divisor is 1.415, not 1.41421
  // CHECK: mlir:[[@LINE+4]]:8: remark: FuseErfGelu {{.*}} missed: one value is expected in two places
  %0 = paddle.scale %x {scale = 0.70710678} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {scale = 0.5, bias = 0.5} : !t
  %3 = paddle.multiply %z, %2 : !t

  %4 = paddle.divide %x, %wrong : (!t, !c) -> !t
  %5 = paddle.erf %4 : !t
  %6 = paddle.add %5, %one : (!t, !c) -> !t
  %7 = paddle.multiply %x, %6 : !t
  %8 = paddle.scale %7 {scale = 0.5} : !t

  // CHECK: remark: FuseRmsNorm {{.*}} missed: FirstOfTrailingAxes fails: the axes [0] are not the trailing ones
  %9 = paddle.square %x : !t
  %10 = paddle.mean %9 {axis = [0], keepdim = true} : (!t) -> tensor<1x8xf32>
  %11 = paddle.scale %10 {bias = 1.0e-6} : tensor<1x8xf32>
  %12 = paddle.rsqrt %11 : tensor<1x8xf32>
  %13 = paddle.multiply %12, %x : (tensor<1x8xf32>, !t) -> !t

  // Never close.
  %14 = paddle.erf %z : !t
  %15 = paddle.multiply %14, %x : !t
  return %3, %8, %13, %15 : !t, !t, !t, !t
}

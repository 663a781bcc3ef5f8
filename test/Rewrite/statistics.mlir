// RUN: paddle-opt %s --remove-identities --fuse-gelu --fuse-silu --static-to-dygraph --mlir-pass-statistics -o %t 2>&1 \
// RUN:   | FileCheck %s
// RUN: paddle-opt %s --remove-identities -o %t 2>&1 | count 0

// CHECK: Pass statistics report
// CHECK: remove-identities
// CHECK-NEXT: (S) 2 RemoveAssign
// CHECK-NEXT: (S) 1 RemoveDropout
// CHECK-NEXT: fuse-silu
// CHECK-NEXT: (S) 1 FuseSilu
// CHECK-NEXT: static-to-dygraph
// CHECK-NEXT: (S) 1 LinearWithoutBias

!t = tensor<2x2xf32>

func.func @main(%x: !t) -> !t {
  %w = paddle.full dense<2.0> : !t
  %0 = paddle.assign %x : !t
  %1 = paddle.sigmoid %0 : !t
  %2 = paddle.dropout %1 : !t
  %3 = paddle.multiply %x, %2 : !t
  %4 = paddle.assign %3 : !t
  %5 = paddle.matmul %4, %w : !t
  return %5 : !t
}

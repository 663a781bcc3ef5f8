// Each rewrite is an action, which MLIR's tools can log, count and skip.
// DEFINE: %{fuse} = paddle-opt %s --fuse-silu --remove-default-attrs

// RUN: %{fuse} --log-actions-to=- -o %t | FileCheck %s --check-prefix=LOG
// LOG: begins {{.*}}`paddle-rewrite` pattern: FuseSilu ({{.*}}FuseSilu.pdll:{{.*}}paddle.multiply
// LOG-NEXT: completed `paddle-rewrite`
// LOG-NEXT: begins {{.*}}`paddle-rewrite` pattern: FuseSilu
// LOG: begins {{.*}}`paddle-rewrite` pattern: RemoveDefaultAttrs {{.*}}paddle.softmax {{.*}}axis = -1
// LOG-NOT: begins {{.*}}paddle-rewrite

// Users come first, so the first rewrite is that of the last product.
// RUN: %{fuse} --mlir-disable-threading --mlir-debug-counter=paddle-rewrite-count=1 | FileCheck %s --check-prefix=FIRST
// FIRST: paddle.sigmoid
// FIRST-NEXT: paddle.multiply
// FIRST-NEXT: paddle.silu
// FIRST-NEXT: paddle.softmax %{{.*}} {axis = -1 : i64}

// RUN: %{fuse} --mlir-disable-threading --mlir-debug-counter=paddle-rewrite-skip=1 | FileCheck %s --check-prefix=REST
// REST: paddle.silu
// REST-NEXT: paddle.sigmoid
// REST-NEXT: paddle.multiply
// REST-NEXT: paddle.softmax %{{[0-9]+}} :

!t = tensor<4xf32>

func.func @main(%x: !t) -> !t {
  %0 = paddle.sigmoid %x : !t
  %1 = paddle.multiply %x, %0 : !t
  %2 = paddle.sigmoid %1 : !t
  %3 = paddle.multiply %1, %2 : !t
  %4 = paddle.softmax %3 {axis = -1} : !t
  return %4 : !t
}

"""onnxruntime's FusedMatMul and BiasGelu become standard ops."""

from paddle_mlir.patterns import Rule, onnx, ops


def fused_matmul(a, b, *, alpha, left, right):
    return onnx.node("com.microsoft.FusedMatMul", a, b, alpha=alpha, transA=left, transB=right)


def plain_matmul(a, b, *, alpha, left, right):
    return ops.matmul(a, b, transpose_x=left, transpose_y=right) * alpha


lower_matmul = Rule(fused_matmul, plain_matmul)
lower_gelu = Rule(
    lambda x, bias: onnx.node("com.microsoft.BiasGelu", x, bias),
    lambda x, bias: ops.gelu(x + bias),
)

"""A MatMul between DequantizeLinear and QuantizeLinear is a QLinearMatMul, give or take a step."""

from paddle_mlir.patterns import Rule, onnx


def in_floats(a, sa, za, b, sb, zb, sy, zy):
    y = onnx.DequantizeLinear(a, sa, za) @ onnx.DequantizeLinear(b, sb, zb)
    return onnx.QuantizeLinear(y, sy, zy)


quantized_matmul = Rule(
    in_floats,
    lambda *inputs: onnx.QLinearMatMul(*inputs),
    where=lambda sa, sb, sy: sa.ndim == sb.ndim == sy.ndim == 0,
    tolerance=1,
)

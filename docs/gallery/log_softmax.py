"""Log of Softmax is LogSoftmax, whether or not the node states its axis."""

from paddle_mlir.patterns import Rule, onnx

log_softmax = Rule(
    lambda x, *, axis: onnx.Log(onnx.Softmax(x, axis=axis)),
    lambda x, *, axis: onnx.LogSoftmax(x, axis=axis),
)

"""Zeros around an image become the padding of its AveragePool."""

from paddle_mlir.patterns import Constant, Rule, onnx


def padded(x, pads: Constant, *, kernel, strides):
    return onnx.AveragePool(onnx.Pad(x, pads), kernel_shape=kernel, strides=strides)


def pooled(x, pads, *, kernel, strides):
    pads = pads.numpy().reshape(2, -1)
    if pads[:, :2].any() or (pads < 0).any() or (pads[:, 2:] >= kernel).any():
        return None
    window = {"kernel_shape": kernel, "strides": strides, "pads": pads[:, 2:].ravel()}
    return onnx.AveragePool(x, count_include_pad=1, **window)


pad_into_pool = Rule(padded, pooled)

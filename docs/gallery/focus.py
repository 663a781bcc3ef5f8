"""YOLOv5's four strided slices are a SpaceToDepth, with its channels in another order."""

import numpy as np

from paddle_mlir.patterns import Constant, Rule, onnx


def slices(x, ends: Constant):
    starts = [0, 0], [1, 0], [0, 1], [1, 1]
    return onnx.Concat([onnx.Slice(x, s, ends, [2, 3], [2, 2]) for s in starts], axis=1)


def space_to_depth(x):
    order = np.arange(4 * x.shape[1]).reshape(2, 2, -1).swapaxes(0, 1).ravel()
    return onnx.Gather(onnx.SpaceToDepth(x, blocksize=2), order, axis=1)


def fits(x):
    is_odd = any(isinstance(size, int) and size % 2 for size in x.shape[2:])
    return x.ndim == 4 and isinstance(x.shape[1], int) and not is_odd


focus = Rule(slices, space_to_depth, where=fits)

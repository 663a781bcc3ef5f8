"""PyTorch's pixel shuffle is a DepthToSpace, at any batch size."""

from paddle_mlir.patterns import Rule, onnx, ops


def shuffle(x, split, shape):
    return ops.reshape(ops.transpose(ops.reshape(x, split), perm=[0, 1, 4, 2, 5, 3]), shape)


def depth_to_space(x, split):
    batch, channels, rows, columns, *image = ops.reshape(x, split).shape
    if rows != columns or x.shape != (batch, channels * rows * columns, *image):
        return None
    return onnx.DepthToSpace(x, blocksize=rows, mode="CRD")


pixel_shuffle = Rule(shuffle, depth_to_space)

// Functions that a written file defines for what Paddle lacks.

#include "Expressions.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral helpers[] = {
    R"(def _expand(x, shape):
    """Broadcasts both ways, where a size of 1 or -1 keeps that of x."""
    return x.expand(paddle.broadcast_shape(x.shape, [1 if size == -1 else size for size in shape]))
)",
    R"(def _gather(x, index, axis):
    axis %= x.ndim
    positions = paddle.where(index < 0, index + x.shape[axis], index).flatten()
    picked = x.contiguous().index_select(positions, axis)
    return picked.reshape([*x.shape[:axis], *index.shape, *x.shape[axis + 1 :]])
)",
    R"(def _fmod(x, y):
    return paddle.sign(x) * (x.abs() % y.abs())
)",
    R"(def _same_padding(x, kernel, strides, dilations, extra_first):
    """Pads so that each output size is the input's over the stride, rounded up."""
    sides = []
    for size, taps, stride, dilation in zip(x.shape[2:], kernel, strides, dilations):
        total = max((-(-size // stride) - 1) * stride + (taps - 1) * dilation + 1 - size, 0)
        before = (total + extra_first) // 2
        sides += [before, total - before]
    return sides
)",
    R"(def _resize(x, size, scale, coordinates, divides, rounding=None):
    """Linear, or with a rounding the nearest neighbour."""
    for axis in (2, 3):
        old = paddle.to_tensor(x.shape[axis], "float32")
        new = size[axis - 2] if size else int(old * scale[axis - 2])
        factor = paddle.to_tensor(scale[axis - 2], "float32") if scale else None
        shift = 0.5 if "half_pixel" in coordinates else 0.0
        at = paddle.arange(new, dtype="float32") + shift
        count = paddle.to_tensor(new, "float32")
        if new == 1 and coordinates in ("align_corners", "pytorch_half_pixel"):
            at = at * 0
        elif coordinates == "align_corners":
            at = at * (old - 1) / (count - 1) if divides else at * ((old - 1) / (count - 1))
        elif divides:
            at = at / (factor if scale else count / old) - shift
        else:
            at = at * (factor.reciprocal() if scale else old / count) - shift
        at = at.clip(0, x.shape[axis] - 1)
        low = {
            "ceil": at.ceil(),
            "round_prefer_floor": (at - 0.5).ceil(),
            "round_prefer_ceil": (at + 0.5).floor(),
        }.get(rounding, at.floor())
        picked = x.index_select(low.astype("int64"), axis)
        if not rounding:
            share = (at - low).astype(x.dtype).reshape([-1] + [1] * (3 - axis))
            picked += (x.index_select(at.ceil().astype("int64"), axis) - picked) * share
        x = picked
    return x
)",
    R"(def _set_value(x, index, value):
    result = x.clone()
    result[index] = value
    return result
)",
    R"(def _scatter_nd(x, index, updates, reduce):
    places = paddle.gather_nd(paddle.arange(x.size).reshape(x.shape), index)
    return x.flatten().put_along_axis(places.flatten(), updates.flatten(), 0, reduce).reshape(x.shape)
)",
    R"(def _nms(boxes, scores, least, overlap, limit, top_k, eta, offset):
    """1 for each box that non-maximum suppression keeps, by image and class."""
    kept = paddle.zeros(scores.shape, "int32")
    for image in range(scores.shape[0]):
        for kind, row in enumerate(scores[image]):
            order = row.argsort(descending=True, stable=True)[: int((row > least).sum())]
            order = order[:top_k] if top_k >= 0 else order
            chosen, threshold = [], float(overlap)
            for i in order.tolist():
                if len(chosen) >= int(limit):
                    break
                if chosen:
                    box, others = boxes[image, i], boxes[image][chosen]
                    sides = others[:, 2:].minimum(box[2:]) - others[:, :2].maximum(box[:2]) + offset
                    shared = sides.clip(0).prod(1)
                    areas = (others[:, 2:] - others[:, :2] + offset).prod(1)
                    if (shared / (areas + (box[2:] - box[:2] + offset).prod() - shared) > threshold).any():
                        continue
                chosen.append(i)
                kept[image, kind, i] = 1
                threshold *= eta if threshold > 0.5 else 1
    return kept
)"};

std::string python::defineHelpers(StringRef code) {
  std::string definitions;
  for (StringRef helper : helpers)
    if (code.contains(helper.slice(strlen("def "), helper.find('(') + 1)))
      definitions += helper.str() + "\n\n";
  return definitions;
}

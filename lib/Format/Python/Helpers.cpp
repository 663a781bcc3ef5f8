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
    R"(def _same_padding(x, kernel, strides, dilations, extra_first):
    """Pads so that each output size is the input's over the stride, rounded up."""
    sides = []
    for size, taps, stride, dilation in zip(x.shape[2:], kernel, strides, dilations):
        total = max((-(-size // stride) - 1) * stride + (taps - 1) * dilation + 1 - size, 0)
        before = (total + extra_first) // 2
        sides += [before, total - before]
    return sides
)",
    R"(def _set_value(x, index, value):
    result = x.clone()
    result[index] = value
    return result
)"};

std::string python::defineHelpers(StringRef code) {
  std::string definitions;
  for (StringRef helper : helpers)
    if (code.contains(helper.slice(strlen("def "), helper.find('(') + 1)))
      definitions += helper.str() + "\n\n";
  return definitions;
}

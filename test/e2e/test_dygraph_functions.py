"""Paddle's functions, tensor methods, operators and indexing against eager Paddle."""

import math
import runpy

import numpy as np
import pytest
from eager import check, paddle
from support import normal

F = paddle.nn.functional

# A paragraph is one model. x and y are [batch, 4, 6], i is [batch, 4] with values below 4, and
# n is the batch size.
EXPRESSIONS = """
x + y, x - 2, 2 - x, x * y, 3 * x, x / y, 1 / x, x ** 2, x.abs() ** y, 2 ** x, -x, abs(x), +x,
x // 0.7, x % 0.7,

i + 1, i * 0.5, i / 2, (i - 2) // 3, (i - 2) % 3, i ** 2, 7 // (i + 1), i & i[:1], i | i[:1],
i ^ i[:1], ~i, i << 2, i >> 1,

x > y, x >= 0, 0 < x, x <= y, i == 1, i != i[:, :1], i > 1.5, (x > 0) & (y > 0), (x > 0) | (y > 0),
~(x > 0),

x.astype('float64') + y, (x > 0) + 1, x * np.float32(2), x.sum() * i, i.astype('int32') + i.sum(),

paddle.add(x, y), x.subtract(y), paddle.multiply(input=x, other=y), x.divide(y), x.pow(3),
x.maximum(y), x.minimum(y), paddle.mod(i, i + 1), x.atan2(y), x.copysign(y),

paddle.equal(i, i), x.less_than(y), x.greater_equal(y), paddle.logical_and(x > 0, y > 0),
paddle.logical_xor(x > 0, y > 0), (x > 0).logical_not(), paddle.equal_all(i[0], i[-1]),

x.exp(), x.abs().log(), x.abs().sqrt(), x.abs().rsqrt(), x.square(), x.reciprocal(), x.erf(),
x.tanh(), x.sin(), x.cos(), x.sign(), x.sigmoid(), x.abs().log2(), x.abs().log10(),

(x * 3).floor(), (x * 3).ceil(), (i / 2).round(), (x * 3).trunc(), x.log().isnan(),
(1 / (i * 1.0)).isinf(), x.log().isfinite(), x.atan(), x.sinh(), x.expm1(),

x.clip(-0.5, 0.5), x.clip(min=0), i.clip(1, 2), x.clip(max=y.mean()), paddle.scale(x, 2, 1),
x.scale(2.0, 1.0, False), paddle.lerp(x, y, 0.3),

paddle.where(x > 0, x, y), paddle.where(x > 0, x, 0.0), x.masked_fill(y > 0, -1),
paddle.where(i > 1),

x @ y.transpose([0, 2, 1]), paddle.matmul(x, y, transpose_x=True), paddle.bmm(x, y.mT),
x[0].mm(y[0].T), x[0].dot(y[0]), paddle.outer(x[0, 0], y[0, 1]),
paddle.einsum('bij,bkj->bik', x, y),

x.sum(), x.sum(1), x.sum([0, 2], keepdim=True), x.sum(dim=-1), (x > 0).sum(),
i.astype('int32').sum(1), x.sum(1, 'float64'), x.mean(-1), x.mean(), x.prod(1), x.max(),
x.min(1, True), x.amax(0), (x > 0).any(1), (x > -2).all(),

x.var(1), x.var(0, unbiased=False), x.std([1, 2]), x.logsumexp(-1), x.norm(), paddle.norm(x, 1, 2),
paddle.linalg.norm(x, axis=1, keepdim=True),

x.argmax(), x.argmax(1), x.argmin(-1, keepdim=True, dtype='int32'), x.argsort(1),
x.sort(descending=True), x.topk(2), x.topk(3, 1, largest=False), x.cumsum(1), i.cumsum(),

x.reshape([n, -1]), x.reshape([0, 6, 4]), x.reshape(-1, 8), paddle.reshape(x=x, shape=[n * 2, 12]),
x.reshape(paddle.shape(y)), x.flatten(1), x.flatten(), x.view([-1, 3]), x.unflatten(2, [2, 3]),

x.transpose([2, 0, 1]), x.transpose(0, 2), x.permute(1, 0, 2), x.T, x[0].t(), x.moveaxis(0, -1),
x.unsqueeze(1), x.unsqueeze([0, -1]), x[:, :1].squeeze(1), x.squeeze(1), x[0, :1].squeeze(),

x[:, :1].expand([-1, 3, -1]), x[0, 0].expand([n, 6]), x[:, :1].expand_as(y),
paddle.broadcast_to(i[..., None], x.shape), x.tile([2, 1, 2]), i.tile([n, 1]),
x.repeat_interleave(2, 1),

paddle.concat([x, y]), paddle.concat([x, y, x], -1), paddle.stack([x, y], 1),
paddle.stack([x, y], -1), x.split(3, 2), x.split([1, -1, 1], 1), x.chunk(2, 1), x.unbind(1),
paddle.unstack(i, 1), paddle.split(paddle.concat([x, y]), 2),

x.flip([0, 2]), x.roll(1, 2), x.roll([n, -1], [1, 0]), x.tril(), x.triu(1),
paddle.slice(x, [1, 2], [1, 0], [3, -2]), paddle.strided_slice(x, [2], [0], [6], [2]),
x.narrow(2, 1, 3),

x.astype('int32'), x.cast(paddle.float64), i.astype(x.dtype), x.astype('bool'), i.float(),
x.clone(), x.detach(), paddle.assign(x), x.numel(), paddle.shape(x), x.size, x.ndim, len(x),
x.sum().item() > 0,

paddle.zeros([n, 2]), paddle.ones([n], 'int32'), paddle.full([n, 1], 3),
paddle.full([2], n, 'int64'), paddle.zeros_like(x), paddle.ones_like(i, 'float32'),
paddle.full_like(x, 2.5), paddle.eye(n),

paddle.arange(n), paddle.arange(1, n + 4, 2, dtype='float32'), paddle.arange(n, 0, -1),
paddle.arange(0, n, 0.5), paddle.meshgrid(paddle.arange(n), paddle.arange(3)),

paddle.to_tensor(n), paddle.to_tensor([n, 2]), paddle.to_tensor(n / 2),
paddle.to_tensor(data=x, dtype='float64'), paddle.to_tensor([1.5, 2]) * n,
paddle.to_tensor(np.arange(6, dtype='float32'), place='cpu') + x,

n + 1, n // 2, -n % 3, n / 4, n ** 2, n ** -0.5, max(n, 3), min([n, 2, 5]), int(n * 1.5), float(n),
math.sqrt(n), math.ceil(n / 2), round(n * 0.75), abs(2 - n), x / n, i * n, n > 2,

x[0], x[-1], x[:, 1], x[..., -1], x[1:], x[:, ::2], x[::-1], x[:, 3:0:-2], x[None, :, 2, None],
x[:, None, 2], x[:n - 1], x[n - 1], x[i[0, 0] * 0], x[:, i[0, 0]:], x[0, 1, 2], x[()],

x[:, [0, 2]], x[:, i[0]], x[:, :, i], x[paddle.arange(n), i[:, 0]],
x[paddle.arange(n)[:, None], :, i], x[:, i[0], i[-1]], x[:, np.array([[1], [3]]), 1:],
x[0, :, i[0]], x[:, -1 - i[0]],

x[x > 0], x[i > 1], x[:, i[0] > 0], x[x[:, 0, 0] > -9, 1], x.masked_select(y > 0),
(i > 1).nonzero(), x[x > 99],

x.gather(i[0], 1), paddle.index_select(x, i[0], 2), x.take_along_axis(i[..., None], 2),
paddle.gather_nd(x[0], i[:, :2]), paddle.index_sample(x[:, 0], i),

x.put_along_axis(i[..., None], 9.0, 2), x.put_along_axis(i[..., None], y[..., :1], 2, 'add'),
paddle.scatter(x[0], i[0, :1], y[0, :1]), paddle.scatter(x[0], i[0], y[0], False),
paddle.scatter_nd_add(x[0], i[0][:, None], y[0]),

F.relu(x), F.gelu(x, approximate=True), F.softmax(x, 1), F.log_softmax(x),
F.hardsigmoid(x, 0.2, 0.4), F.silu(x), F.dropout(x, 0.4, training=False),
F.linear(x, y[0].T, y[0, :, 0]), F.normalize(x), F.cosine_similarity(x, y),

F.one_hot(i, 5), F.embedding(i, x[0]), F.layer_norm(x, [6], y[0, 0]),
F.conv1d(x, y[0, None, :, :3], padding=1), F.avg_pool2d(x[None], 2), F.sequence_mask(i, 4),

F.pad(x, [1, 2]), F.pad(x, [0, 1, 2, 0, 0, 1]), F.pad(i * 1.0, [1, 2]),
F.pad(x, [0, n], value=2.0), F.pad(x[None], [1, 1, 0, 0], 'replicate'),

F.interpolate(x[:, None], [n + 2, 5]),
F.interpolate(x[:, None], paddle.shape(y)[1:] * 2, mode='bilinear'),
F.interpolate(x[:, None], [2, 3], mode='area'), F.grid_sample(x[:, None], y.reshape([n, 3, 4, 2])),

F.scaled_dot_product_attention(*(v.unflatten(2, [2, 3]) for v in (x, y, x)), is_causal=True),

x * paddle.linalg.inv(paddle.eye(2) * 2).sum(),
x[:, : int(paddle.to_tensor([1, 2]).numpy().sum())],
"""

WRITES = """
x.add_(y)
x.scale_(2.0).clip_(-1, 1)
F.relu_(x)
paddle.assign(y, x)
paddle.add(y, y, out=x)
x.zero_()
x.masked_fill_(y > 0, 3)
x[0] = 1
x[:, 1] = y[:, 2]
x[..., ::2] = y[0, 0, :3]
x[n - 1, -1, 1:] += 2
x[:, i[0, 0], None] = y[:, :1]
x[x > 0] = 0
x[i > 1] = y[0, 0]
x[y > 0] = y[y > 0]
x[paddle.arange(n), i[:, 0]] = y[:, 0]
x[:, [0, 3], 1] = 5
x[:] = y[0]
z = paddle.zeros([3]); z[1] = x.sum(); z[2] = 4; x = z
z = x.clone(); z[0] = 0; x = x + z
z = x; x += 1; x = x * z
z = x; x.add_(y); x = z
"""


def inputs(batch):
    indices = np.random.default_rng(batch).integers(0, 4, (batch, 4))
    return normal(batch, 4, 6), normal(batch, 4, 6, seed=1), indices


BODIES = [
    *(f"return ({expressions})" for expressions in EXPRESSIONS.strip().split("\n\n")),
    *(f"{statement}; return x" for statement in WRITES.strip().splitlines()),
]


def define(body, folder):
    path = folder / "case.py"
    path.write_text(f"def case(x, y, i):\n    n = x.shape[0]\n    {body}\n")
    return runpy.run_path(str(path), {"paddle": paddle, "F": F, "np": np, "math": math})["case"]


@pytest.mark.parametrize("body", BODIES, ids=lambda text: text[:40])
def test_functions(body, tmp_path):
    check(define(body, tmp_path), inputs(3), inputs(2), optimize=False)

"""Times `optimize` on ONNX graphs of growing size, which should take linear time.

A graph is a chain of blocks, each a linear layer, a GELU, a residual and a layer norm, all
decomposed and with weights of their own.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx

import paddle_mlir

BLOCK = """
m=MatMul(x,W) h=Add(m,B) a=Div(h,root2) e=Erf(a) p=Add(e,one) q=Mul(h,p) g=Mul(q,half) r=Add(g,x)
u=ReduceMean<axes=[-1]>(r) d=Sub(r,u) s=Pow(d,two) v=ReduceMean<axes=[-1]>(s) w=Add(v,epsilon)
t=Sqrt(w) n=Div(d,t) k=Mul(n,G) y=Add(k,B)
"""
SHARED = {"root2": 2**0.5, "one": 1, "half": 0.5, "two": 2, "epsilon": 1e-5}
WEIGHTS = {"W": (8, 8), "B": (8,), "G": (8,)}


def save_chain(ops: int, path: Path) -> int:
    """Returns the number of blocks."""
    header = '<ir_version: 9, opset_import: ["" : 17]> g (float[N,8] y0) => (float[N,8] y)'
    model = onnx.parser.parse_model(f"{header} {{ {BLOCK} }}")
    graph, block = model.graph, list(model.graph.node)
    del graph.node[:]
    rng = np.random.default_rng(0)
    constants = {name: np.array(value, np.float32) for name, value in SHARED.items()}
    blocks = -(-ops // len(block))
    for i in range(1, blocks + 1):
        names = {"x": f"y{i - 1}"} | {name: name for name in SHARED}
        for template in block:
            node = graph.node.add()
            node.CopyFrom(template)
            node.input[:] = [names.get(name, f"{name}{i}") for name in template.input]
            node.output[0] += str(i)
        constants |= {f"{n}{i}": rng.normal(size=s).astype(np.float32) for n, s in WEIGHTS.items()}
    graph.output[0].name += str(blocks)
    graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in constants.items())
    onnx.save(model, path)
    return blocks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    print(f"{'ops':>8}{'seconds':>9}{'us/op':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for ops in parser.parse_args().sizes:
            path = Path(scratch) / f"{ops}.onnx"
            blocks = save_chain(ops, path)
            times = []
            for _ in range(3):
                module = paddle_mlir.load(path)
                start = time.perf_counter()
                module.optimize()
                times.append(time.perf_counter() - start)
            counts = module.count_ops()
            if any(counts[f"paddle.{op}"] != blocks for op in ("linear", "gelu", "layer_norm")):
                raise SystemExit(f"expected {blocks} of each fused op, but found {counts}")
            print(f"{ops:8}{min(times):9.2f}{min(times) / ops * 1e6:8.1f}", flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env bash
# How the files of this folder were made. They are never made again.
# usage: recipe.sh CHECKOUT, a checkout of commit adbe961 after `make`
set -euo pipefail
old=$(realpath "$1")
cd "$(dirname "$0")"
export PATH=$old/build/bin:$old/.venv/bin:$PATH PYTHONPATH=$old/build/python

python - <<'PYTHON'
import numpy as np
import onnx

model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 17]>
sample (float[batch, 4, height, width] x) => (float[batch, 5] y) {
  c = Conv<pads = [1, 1, 1, 1]>(x, filter)
  n = BatchNormalization(c, scale, bias, mean, variance)
  s = Sigmoid(n)
  g = Mul(n, s)
  u = Mul(g, c)
  p = ReduceMean<axes = [2, 3], keepdims = 0>(u)
  l = Gemm(p, weight, offset)
  y = Softmax(l)
}""")
random = np.random.default_rng(0)
shapes = dict(filter=(8, 4, 3, 3), scale=8, bias=8, mean=8, variance=8, weight=(8, 5), offset=5)
for name, shape in shapes.items():
    values = random.uniform(0.5 if name == "variance" else -0.5, 0.7, shape).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
onnx.save(model, "model.onnx")
PYTHON

paddle-translate --import-onnx model.onnx -o imported.mlir
paddle-opt imported.mlir --emit-bytecode -o imported.mlirbc
paddle-mlir convert model.onnx -o fused.mlir
paddle-mlir convert model.onnx -o fused.mlirbc
paddle-mlir compile model.onnx --cpu x86-64 -o libmodel.so
cp -r "$old"/docs/examples/* .
# Its own patterns stand for those that users wrote against its library.
(cd "$old/lib/Transforms" && tar --create --gzip --owner=0 --group=0 --mtime=@0 -- */*.pdll) > patterns.tar.gz
(cd "$old/include" && find paddle-mlir -type f | sort) > headers.txt

# The two programs must work with that commit.
scratch=$(mktemp -d)
cp -r . "$scratch"
cd "$scratch"
python -c 'import numpy; numpy.save("x.npy", numpy.ones((2, 4, 6, 6), "float32"))'
python program.py
bash commands.sh

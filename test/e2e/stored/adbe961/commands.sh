# Every command and flag of commit adbe961. Each folder out-* gets the model's output for x.npy.
set -euo pipefail
run() { paddle-mlir run "$@" --input x=x.npy -o "$(mktemp -d out-XXXXXX)"; }

paddle-mlir info model.onnx --json --graph graph.dot | grep '"onnx.Conv": 1'
paddle-mlir convert model.onnx -o a.pdmodel --check --input x=x.npy
paddle-mlir convert a.pdmodel --params a.pdiparams -o b.onnx --opset 18 --external-data
run b.onnx --threads 2 --shape 'x=?x4x6x6' --no-winograd
run model.onnx -O0 --patterns swiglu.pdll --explain-misses --verify-rewrites
run model.onnx --count-hits --disable-pattern=FuseSilu
paddle-mlir compile model.onnx --cpu native -o libnew.so
run ./libnew.so
paddle-mlir bench model.onnx --random-inputs --profile --seconds 0 | grep median

paddle-translate --import-paddle a.pdmodel -o c.mlir
paddle-opt c.mlir --apply-patterns=file=swiglu.pdll --paddle-optimize --remove-default-attrs -o d.mlir \
  --mlir-print-debuginfo
for pair in onnx:e.onnx paddle:e.pdmodel pir:f.json; do
  paddle-translate "--export-${pair%:*}" d.mlir -o "${pair#*:}"
  run "${pair#*:}"
done
paddle-translate --export-python d.mlir -o g.py
paddle-opt gelu.mlir --fuse-gelu '--paddle-lower-to-llvm=tuned=false winograd=false cpu=native' | grep llvm.func

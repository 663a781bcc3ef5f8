# Each target installs what it needs. See scripts/setup.sh.

PYTHON := .venv/bin/python

# PyTorch, and the models that it exports.
TORCH ?= build/torch
TRANSFORMERS ?= build/transformers
ARCHITECTURES ?= build/architectures
OPTIMUM ?= build/optimum
MODELS ?= build/models
CLIENTS ?= build/clients
# Pythons of 3.12 or later. The first builds the wheel for the stable ABI, and each tests it.
WHEEL_PYTHONS ?=

.PHONY: build demo test test-all test-slow test-install wheel docs site lint format
.PHONY: test-fresh-root test-clients bench-clients bench-start clients
.PHONY: sweep fuzz mutants bench bench-builds bench-convert bench-import bench-patterns
.PHONY: bench-quantized bench-published bench-ops transformers models architectures

build:
	scripts/setup.sh build
	cmake --preset default > /dev/null
	cmake --build build

demo:
	scripts/setup.sh build
	cmake --preset default > /dev/null
	cmake --build build --target paddle-opt paddle-mlir
	@printf '\n== GELU, decomposed\n'
	build/bin/paddle-opt docs/examples/gelu.mlir
	@printf '== Fused\n'
	build/bin/paddle-opt --fuse-gelu docs/examples/gelu.mlir
	@printf '== Compiled and run\n'
	build/bin/paddle-mlir run docs/examples/gelu.mlir --random-inputs

test: build
	scripts/setup.sh test
	/usr/lib/llvm-22/bin/lit --succinct build/test
	build/bin/paddle-mlir-unit-tests --gtest_brief=1
	$(PYTHON) -m pytest --numprocesses=auto --dist=worksteal

test-all: export PADDLE_MLIR_ALL_TESTS := 1
test-all: test

# The glibc of the tag is the one that Debian 12's LLVM needs.
wheel: build
	scripts/setup.sh wheel
	$(RM) -r build/wheel dist
	for python in $(PYTHON) $(firstword $(WHEEL_PYTHONS)); do \
	  $(PYTHON) -m pip --python $$python wheel --quiet --no-deps --wheel-dir build/wheel \
	    --config-settings cmake.source-dir=cmake/wheel . || exit; \
	done
	PATH=$(abspath .venv/bin):$$PATH auditwheel repair --plat manylinux_2_36_$$(uname -m) \
	  --wheel-dir dist build/wheel/*.whl

test-install: wheel $(TORCH)/installed
	scripts/setup.sh install
	PADDLE_MLIR_TORCH=$(abspath $(TORCH)) PADDLE_MLIR_NEWER_PYTHONS='$(WHEEL_PYTHONS)' \
	  $(PYTHON) -m pytest test/install --ignore test/install/test_fresh_root.py

test-fresh-root: wheel
	scripts/setup.sh install
	$(PYTHON) -m pytest test/install/test_fresh_root.py

test-clients: build clients
	PADDLE_MLIR_CLIENTS=$(CLIENTS) $(PYTHON) -m pytest test/slow/test_clients.py

bench-clients: build clients
	PADDLE_MLIR_CLIENTS=$(CLIENTS) $(PYTHON) benchmarks/benchmark_clients.py $(ARGS)

bench-start: build
	scripts/setup.sh test
	$(PYTHON) benchmarks/benchmark_start.py $(ARGS)

clients: $(CLIENTS)/installed

# They come last on the path, so the environment's own onnxruntime and NumPy are the ones in use.
$(CLIENTS)/installed:
	scripts/setup.sh test
	$(PYTHON) -m pip install --quiet --upgrade --target $(CLIENTS) magika==1.0.3 rapidocr==3.10.0
	touch $@

sweep: build
	scripts/setup.sh test
	$(PYTHON) test/sweep/run.py $(ARGS)

fuzz: build
	scripts/setup.sh fuzz
	cmake --preset fuzz > /dev/null
	cmake --build build/fuzz
	$(PYTHON) test/fuzz/run.py $(ARGS)

mutants: build
	$(PYTHON) test/mutation/mutate_patterns.py $(ARGS)

docs: build
	$(PYTHON) scripts/generate_docs.py

site:
	scripts/setup.sh site
	$(PYTHON) -m mkdocs build

lint: build site
	scripts/setup.sh lint
	$(PYTHON) scripts/lint.py

format:
	scripts/setup.sh lint
	$(PYTHON) scripts/lint.py --format

bench: build
	scripts/setup.sh bench
	$(PYTHON) benchmarks/benchmark.py $(ARGS)

bench-builds: build
	scripts/setup.sh test
	$(PYTHON) benchmarks/benchmark_builds.py $(ARGS)

bench-import: build
	scripts/setup.sh test
	$(PYTHON) benchmarks/benchmark_import.py

test-slow: build transformers architectures clients $(MODELS)/wheels
	scripts/setup.sh test
	PADDLE_MLIR_TRANSFORMERS=$(TRANSFORMERS) PADDLE_MLIR_ARCHITECTURES=$(ARCHITECTURES) \
	  PADDLE_MLIR_CLIENTS=$(CLIENTS) $(PYTHON) -m pytest test/slow

architectures: $(ARCHITECTURES)/installed

# Only their model code is used, so they come without their dependencies.
$(ARCHITECTURES)/installed:
	scripts/setup.sh test
	$(PYTHON) -m pip install --quiet --no-deps --upgrade --target $(ARCHITECTURES) paddledet==2.6.0 \
	  paddleseg==2.8.0 paddleclas==2.6.0 paddlenlp==2.8.1 pyyaml==6.0.5 six==1.17.0
	touch $@

# Paddle2ONNX asks for an older onnx than it needs.
bench-convert: build transformers
	scripts/setup.sh bench
	$(PYTHON) -m pip install --quiet --no-deps paddle2onnx==2.1.0
	$(PYTHON) benchmarks/benchmark_convert.py --transformers $(TRANSFORMERS) $(ARGS)

bench-patterns: build transformers
	scripts/setup.sh bench
	$(PYTHON) benchmarks/benchmark_python_patterns.py $(TRANSFORMERS)/bert-dynamo/model.onnx $(ARGS)

bench-quantized: build models
	scripts/setup.sh bench
	$(PYTHON) benchmarks/benchmark_quantized.py --models $(MODELS) --transformers $(TRANSFORMERS) $(ARGS)

bench-ops: build
	scripts/setup.sh test
	$(PYTHON) benchmarks/benchmark_ops.py $(ARGS)

bench-published: build models
	scripts/setup.sh bench
	$(PYTHON) benchmarks/benchmark.py --peers OpenVINO --published $(MODELS) $(ARGS)
	$(PYTHON) benchmarks/benchmark_session.py $(MODELS)/smollm2/model.onnx

EXPORT := $(OPTIMUM)/bin/optimum-cli export onnx --opset 18

models: $(MODELS)/smollm2/model.onnx $(MODELS)/whisper/decoder_model_merged.onnx
models: $(MODELS)/wav2vec2/model.onnx $(MODELS)/t5/decoder_model_merged.onnx
models: $(MODELS)/detr/model.onnx $(MODELS)/vision/unet.onnx $(MODELS)/wheels

$(MODELS)/smollm2/model.onnx: | $(OPTIMUM)/installed
	$(EXPORT) --task text-generation-with-past --model HuggingFaceTB/SmolLM2-135M-Instruct $(@D)

$(MODELS)/whisper/decoder_model_merged.onnx: | $(OPTIMUM)/installed
	$(EXPORT) --task automatic-speech-recognition-with-past --model openai/whisper-tiny $(@D)

$(MODELS)/wav2vec2/model.onnx: | $(OPTIMUM)/installed
	$(EXPORT) --task automatic-speech-recognition --model facebook/wav2vec2-base-960h $(@D)

$(MODELS)/t5/decoder_model_merged.onnx: | $(OPTIMUM)/installed
	$(EXPORT) --task text2text-generation-with-past --model google-t5/t5-small $(@D)

# Its own weights hold the backbone's, so those need not be fetched.
$(MODELS)/detr/model.onnx: | $(OPTIMUM)/installed
	$(OPTIMUM)/bin/python -c 'from optimum.exporters.onnx import main_export; main_export( \
	  "facebook/detr-resnet-50", "$(@D)", "object-detection", opset=18, use_pretrained_backbone=False)'

$(MODELS)/vision/unet.onnx: | $(OPTIMUM)/installed
	$(OPTIMUM)/bin/python scripts/export_vision_models.py $(@D)

$(MODELS)/wheels: | $(OPTIMUM)/installed
	$(OPTIMUM)/bin/python -m pip install --quiet --no-deps --target $@ silero-vad==6.2.3 rapidocr==3.10.0

# Optimum needs an older transformers, so it has an environment of its own on top of PyTorch's.
$(OPTIMUM)/installed: $(TORCH)/installed
	$(TORCH)/bin/python -m venv --system-site-packages $(OPTIMUM)
	$(OPTIMUM)/bin/python -m pip install --quiet optimum-onnx==0.1.0 'transformers==4.57.*' onnxruntime==1.32.0 'timm==1.*'
	touch $@

transformers: $(TORCH)/installed
	$(TORCH)/bin/python scripts/export_transformers.py $(TRANSFORMERS)

# conda-forge's CPU build of PyTorch is far smaller than PyPI's.
$(TORCH)/installed:
	micromamba create --yes --prefix $(abspath $(TORCH)) --channel conda-forge \
	  python=3.11 pytorch-cpu=2.13 torchvision pip
	$(TORCH)/bin/python -m pip install --quiet transformers==5.27.1 onnx==1.24.0 onnxscript==0.7.2
	touch $@

# Each target installs what it needs. See tools/setup.sh.

PYTHON := .venv/bin/python

.PHONY: build demo test lint format bench

build:
	tools/setup.sh build
	cmake --preset default > /dev/null
	cmake --build build

demo:
	tools/setup.sh build
	cmake --preset default > /dev/null
	cmake --build build --target paddle-opt paddle-mlir
	@printf '\n== GELU, spelled out\n'
	build/bin/paddle-opt docs/examples/gelu.mlir
	@printf '== Fused\n'
	build/bin/paddle-opt --fuse-gelu docs/examples/gelu.mlir
	@printf '== Compiled and run\n'
	build/bin/paddle-mlir run docs/examples/gelu.mlir --random-inputs

test: build
	tools/setup.sh test
	/usr/lib/llvm-22/bin/lit --succinct build/test
	build/bin/paddle-mlir-unit-tests --gtest_brief=1
	$(PYTHON) -m pytest

lint: build
	tools/setup.sh lint
	$(PYTHON) tools/lint.py

format:
	tools/setup.sh lint
	$(PYTHON) tools/lint.py --format

bench: build
	tools/setup.sh bench
	$(PYTHON) tools/benchmark.py $(ARGS)

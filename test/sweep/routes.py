"""Sends a case down one route, and judges what comes back.

A written file runs in its own runtime, never in ours. The verdicts that pass are `match`,
`refused` (a paddle_mlir.Error) and `warned` (the writer said that the file loses precision or
will not run there). `wrong` and `fails` are faults, and so is a `crash`, which run.py sees.
"""

import runpy
import warnings

import numpy as np
import peers
import stock_mlir

import paddle_mlir

ROUTES = ["compile", "onnx", "pdmodel", "json", "py"]
# Taken only on request, since each case starts four programs.
OPTIONAL_ROUTES = ["linalg"]
FAULTS = ["wrong", "fails", "crash"]
# As shares of the largest reference value. A 16-bit float may be rounded at other places.
TOLERANCES = {"bfloat16": 4e-2, "float16": 5e-3}
# Inputs are about 1 in size, so a result that cancels to less still has their rounding errors.
LEAST_SCALES = {"bfloat16": 1, "float16": 1}


def find_difference(got, want, precision):
    """Why two arrays do not match, or None."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    if want.dtype.kind == "f":
        largest = np.abs(want[np.isfinite(want)].astype(float)).max(initial=0)
        scale = max(largest, LEAST_SCALES.get(precision, 0.01))
        allowed = TOLERANCES.get(precision, peers.TOLERANCE) * scale
        differs = ~np.isclose(got.astype(float), want.astype(float), 0, allowed, equal_nan=True)
    else:
        differs = got != want
    if not differs.any():
        return None
    place = tuple(np.argwhere(differs)[0].tolist())
    return f"{differs.sum()} of {want.size} differ: at {place}, {got[place]} and not {want[place]}"


def compare(case, results):
    for feed, got, want in zip(case.feeds, results, case.wanted, strict=True):
        if len(got) != len(want):
            return f"{len(got)} outputs, not {len(want)}"
        has_halves = any(array.dtype == np.float16 for array in [*feed, *want])
        precision = case.precision or ("float16" if has_halves else "")
        as_array = np.zeros_like if case.is_random else np.asarray
        for position, pair in enumerate(zip(got, want, strict=True)):
            if difference := find_difference(*map(as_array, pair), precision):
                return f"output {position}: {difference}"
    return None


def python_runner(path):
    paddle = peers.import_paddle()
    layer = runpy.run_path(str(path))["Model"]()

    def run(inputs):
        results = paddle.utils.flatten(layer(*map(paddle.to_tensor, inputs.values())))
        return dict(enumerate(result.numpy() for result in results))

    return run


RUNNERS = {
    "onnx": peers.onnxruntime_runner,
    "pdmodel": peers.paddle_runner,
    "json": peers.paddle_runner,
    "py": python_runner,
}


class Trip:
    """One case on its way down the routes, which share the work of loading it."""

    def __init__(self, case, folder, opset=None, optimizes=True):
        self.case, self.folder, self.opset, self.optimizes = case, folder, opset, optimizes
        self.module = None

    def describe(self):
        opset = f" (writes opset {self.opset})" if self.opset else ""
        return self.case.text + opset + ("" if self.optimizes else " (not optimized)")

    def run(self, runner, names):
        feeds = (dict(zip(names, feed, strict=True)) for feed in self.case.feeds)
        return [list(runner(feed).values()) for feed in feeds]

    def compile(self):
        model = paddle_mlir.compile(self.case.load(), optimize=self.optimizes)
        return self.run(model.run, [spec.name for spec in model.inputs])

    def lower_with_stock_tools(self):
        module = self.case.load()
        program = stock_mlir.build(module.optimize() if self.optimizes else module, self.folder)
        return self.run(program.run, [name for name, _, _ in program.inputs])

    def write(self, route):
        """Returns the file's path and what the writer warned of."""
        if self.module is None:
            module = self.case.load()
            self.module = module.optimize() if self.optimizes else module
        path = self.folder / f"written_{route}.{route}"
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.module.save(path, opset=self.opset if route == "onnx" else None)
        return path, [str(warning.message) for warning in caught]

    def take(self, route):
        """The verdict and its reason."""
        said = []
        try:
            if route == "compile":
                results = self.compile()
            elif route == "linalg":
                results = self.lower_with_stock_tools()
            else:
                path, said = self.write(route)
                # Paddle Inference may abort on such a type.
                if lacking := [text for text in said if "cannot run it on NumPy arrays" in text]:
                    return "warned", lacking[0]
                names = self.module._native.find_inputs("paddle.name")
                results = self.run(RUNNERS[route](path), names)
        except paddle_mlir.Error as error:
            return "refused", str(error)
        except Exception as error:
            announced = [text for text in said if "cannot run" in text]
            reason = f"{type(error).__name__}: {error}"
            return ("warned", announced[0]) if announced else ("fails", reason)
        if difference := compare(self.case, results):
            announced = [text for text in said if "precision" in text or "cannot run" in text]
            return ("warned", announced[0]) if announced else ("wrong", difference)
        return "match", ""

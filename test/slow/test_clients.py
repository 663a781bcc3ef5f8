"""Programs from PyPI, changed in nothing but their session class. `make test-clients` runs it."""

import clients
import onnxruntime
import pytest

import paddle_mlir


class Reference(onnxruntime.InferenceSession):
    def __init__(self, path, sess_options=None, **arguments):
        options = sess_options or onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        super().__init__(path, options, **arguments)


def compare(start, sessions, tolerance):
    """Gives the answers, which both runtimes agree on."""
    used = set()

    class Counted(paddle_mlir.InferenceSession):
        def run(self, *arguments):
            used.add(self)
            return super().run(*arguments)

    (answers, scores), (wanted, wanted_scores) = (
        zip(*start(kind)(), strict=True) for kind in (Counted, Reference)
    )
    assert len(used) == sessions
    assert answers == wanted
    assert scores == pytest.approx(wanted_scores, abs=tolerance)
    return answers


def test_rapidocr_reads_the_same_text():
    lines = compare(clients.start_rapidocr, sessions=3, tolerance=1e-4)
    assert "".join(lines).replace(" ", "") == "".join(clients.LINES).replace(" ", "")


def test_magika_gives_the_same_labels():
    """Its model is sensitive to rounding: onnxruntime's scores are 2e-4 from those in f64."""
    labels = compare(clients.start_magika, sessions=1, tolerance=2e-3)
    assert {"markdown", "python", "cpp"} <= set(labels)

import os
import zlib
from pathlib import Path

import peers
import pytest

os.environ["PADDLE_MLIR_VERIFY_PASSES"] = "1"
os.environ["PADDLE_MLIR_CACHE"] = "off"


def pytest_collection_modifyitems(config, items):
    """Leaves the long tail of the generated cases to `make test-all`."""
    # A test that is named on the command line always runs.
    if os.environ.get("PADDLE_MLIR_ALL_TESTS") or any("::" in arg for arg in config.args):
        return

    def is_kept(item):
        sample = item.get_closest_marker("sampled")
        if sample and hasattr(item, "callspec"):
            return zlib.crc32(item.name.encode()) % sample.args[0] == 0
        return not item.get_closest_marker("exhaustive")

    config.hook.pytest_deselected(items=[item for item in items if not is_kept(item)])
    items[:] = filter(is_kept, items)


def unavailable(reason):
    (pytest.fail if os.environ.get("PADDLE_MLIR_REQUIRE_MODELS") else pytest.skip)(reason)


def find_folder(variable, what):
    folder = os.environ.get(variable)
    if not folder or not Path(folder).is_dir():
        unavailable(f"needs {what}: set {variable} to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def models():
    return find_folder("PADDLE_MLIR_MODELS", "the sample Paddle models")


@pytest.fixture(scope="session")
def cases():
    return find_folder("PADDLE_MLIR_CASES", "the rewrite cases")


@pytest.fixture(scope="session")
def minilm():
    try:
        return peers.download_minilm()
    except OSError as error:
        return unavailable(f"needs MiniLM from Hugging Face: {error}")


@pytest.fixture(scope="session")
def paddle():
    return peers.import_paddle()

import os
from pathlib import Path

import peers
import pytest

os.environ["PADDLE_MLIR_VERIFY_PASSES"] = "1"
os.environ["PADDLE_MLIR_CACHE"] = "off"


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

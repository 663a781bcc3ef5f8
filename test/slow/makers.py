"""Imports the model code of PaddleDetection, PaddleSeg, PaddleClas and PaddleNLP.

`make architectures` installs the packages without what they need for data sets, training and
downloads. The models use none of that, so such a module is a mock.
"""

import importlib
import importlib.abc
import importlib.machinery
import os
import sys
import types
from unittest import mock

FOLDER = os.path.abspath(os.environ["PADDLE_MLIR_ARCHITECTURES"])
FINDERS = tuple(sys.meta_path)
# Importing one of these would import the whole of its package.
BARE = [
    "ppdet",
    "ppdet.data",
    "paddleclas",
    "paddleclas.ppcls",
    "paddleclas.ppcls.arch",
    "paddleclas.ppcls.arch.backbone",
    "paddleseg",
    "paddlenlp",
    "paddlenlp.transformers",
]


class Absent(types.ModuleType):
    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        # A class may be derived from.
        return (
            type(name, (), {"__init__": lambda *_, **__: None})
            if name[0].isupper()
            else mock.MagicMock()
        )


class Mocks(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Serves only the makers' code. It mocks Hugging Face's client too, whose API has changed."""

    def find_spec(self, name, path, target=None):
        frame = sys._getframe(1)
        while "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        top = name.partition(".")[0]
        is_absent = isinstance(sys.modules.get(top), Absent) or top == "huggingface_hub"
        is_absent |= top == name and not any(f.find_spec(name, None) for f in FINDERS)
        if is_absent and frame.f_code.co_filename.startswith(FOLDER):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return Absent(spec.name)

    def exec_module(self, module):
        pass


def _find_in_transformers(name):
    if not name[0].isupper():
        raise AttributeError(name)
    if name in ("PretrainedModel", "PretrainedConfig"):
        return getattr(load("paddlenlp.transformers.model_utils"), name)
    return getattr(Absent("tokenizers"), name)


def load(name):
    if FOLDER not in sys.path:
        sys.path.append(FOLDER)
        for package in BARE:
            module = sys.modules[package] = types.ModuleType(package)
            module.__path__ = [os.path.join(FOLDER, *package.split("."))]
            module.__version__ = "0"
        # PaddleNLP's models import its tokenizers from here.
        sys.modules["paddlenlp.transformers"].__getattr__ = _find_in_transformers
    sys.meta_path.insert(0, mocks := Mocks())
    try:
        return importlib.import_module(name)
    finally:
        sys.meta_path.remove(mocks)
        for key in [key for key, module in sys.modules.items() if isinstance(module, Absent)]:
            del sys.modules[key]

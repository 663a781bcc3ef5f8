"""Places in the user's code, and refusals that name them."""

import itertools
import linecache
import os
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FrameType
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Refusal(BaseException):
    """Not an Exception, so that the user's `except Exception` lets it pass."""

    def __init__(self, message: str, place: Place) -> None:
        source = linecache.getline(place.file, place.line).strip()
        super().__init__(f"{place}: error: {message}" + (f"\n    {source}" if source else ""))


class Missing(Refusal):
    """One of Paddle's C++ ops has no importer. The call that the user wrote reports it."""

    def __init__(self, op: str, place: Place) -> None:
        super().__init__(f"the op '{op}' is not supported", place)
        self.op = op


def package_of(frame: FrameType) -> str:
    """Ours, Paddle's, NumPy's or a standard module's; "" for the user's code and ready models."""
    return _package(str(frame.f_globals.get("__name__")), frame.f_code.co_filename)


@lru_cache(4096)
def _package(module: str, file: str) -> str:
    top = module.partition(".")[0]
    if top in ("paddle", "paddle_mlir"):
        return "" if module.startswith("paddle.vision.models") else top
    return top if top == "numpy" or is_standard(file) else ""


def is_standard(file: str) -> bool:
    in_folder = file.startswith(os.path.dirname(os.__file__) + os.sep) and "-packages" not in file
    return in_folder or file.startswith("<frozen")


@lru_cache(4096)
def _place(code: CodeType, file: str, instruction: int) -> Place:
    line, _, column, _ = next(itertools.islice(code.co_positions(), instruction // 2, None))
    return Place(file, line or code.co_firstlineno, (column or 0) + 1)


def choose_place(frames: Iterable[tuple[FrameType, int]]) -> Place:
    """Of frames from the innermost on: the user's, or if the model is all Paddle's, Paddle's."""
    fallback = None
    for frame, instruction in frames:
        package, code = package_of(frame), frame.f_code
        if not package:
            return _place(code, code.co_filename, instruction)
        if package == "paddle" and "forward" in code.co_qualname:
            fallback = fallback or _place(code, code.co_filename, instruction)
        elif fallback and code.co_name == "import_dygraph":
            break
    return fallback or Place("<unknown>", 0, 0)


def _stack(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    while frame:
        yield frame, frame.f_lasti
        frame = frame.f_back


def here() -> Place:
    return choose_place(_stack(sys._getframe(1)))


def frames_of(error: BaseException) -> list[tuple[FrameType, int]]:
    """From where it was raised outward."""
    frames, entry = list(_stack(sys._getframe(1))), error.__traceback__
    while entry:
        frames.insert(0, (entry.tb_frame, entry.tb_lasti))
        entry = entry.tb_next
    return frames

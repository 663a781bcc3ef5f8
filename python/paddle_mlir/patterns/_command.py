"""What `paddle-mlir --patterns rules.py` runs: applies patterns to a stored model, in place."""

import argparse
import os
import sys
import traceback
import warnings
from pathlib import Path

from paddle_mlir import Error
from paddle_mlir._module import Form, _from_bytecode


def report(error: Exception) -> None:
    """With only those frames of the traceback that are the user's."""
    package = os.path.dirname(os.path.dirname(__file__))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((package, "<frozen"))
    ]
    if isinstance(error, Error):
        lines = [f"{line}\n" for line in (error, *getattr(error, "__notes__", ()))]
    else:
        lines = traceback.format_exception_only(error)
    sys.stderr.writelines([*traceback.format_list(frames), *lines])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("known", type=Path, help="gets the names of the patterns")
    parser.add_argument("--last-form", type=int)
    parser.add_argument("--explain-at")
    for flag in ("--explain-misses", "--count-hits", "--verify-rewrites", "--strict"):
        parser.add_argument(flag, action="store_true")
    for flag in ("--disable", "--patterns"):
        parser.add_argument(flag, action="append", default=[])
    options = vars(parser.parse_args())
    model, known, patterns = options.pop("model"), options.pop("known"), options.pop("patterns")

    warnings.simplefilter("always", UserWarning)
    # The tool checks the disabled names and sums up, since it runs more patterns.
    warnings.filterwarnings("ignore", "warning: unknown pattern|remark: rewrites verified")
    warnings.showwarning = lambda message, *_: print(message, file=sys.stderr)
    try:
        module = _from_bytecode(model.read_bytes())
        module._apply(patterns, Form(options.pop("last_form")), options)
    except Exception as error:
        report(error)
        return 1
    counts = " ".join(map(str, module._native.count_verified()))
    known.write_text("\n".join([counts, *module._native.list_loaded_patterns()]), encoding="utf-8")
    model.write_bytes(module._native.to_bytecode())
    return 0


if __name__ == "__main__":
    sys.exit(main())

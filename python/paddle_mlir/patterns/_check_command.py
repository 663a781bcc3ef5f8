"""What `paddle-mlir check-patterns rules.py` runs."""

import argparse
import sys

from paddle_mlir.patterns._command import report
from paddle_mlir.patterns._files import load_rules


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    passes = True
    try:
        for rule in load_rules(options.file):
            check = rule._run_check(options.strict, options.seed)
            print(check, flush=True)
            passes &= check.passes(options.strict)
    except Exception as error:
        report(error)
        return 1
    return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())

"""Finds a function's source, and makes a rewritten copy of the function."""

import __future__

import ast
import copy
import dis
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from paddle_mlir._dygraph.rewrite import HOOKS, Function, rewrite

_ANNOTATIONS = __future__.annotations.compiler_flag


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _compile(tree: ast.Module, file: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(tree, file, "exec", flags, dont_inherit=True)
    return code


@lru_cache(64)
def _parse(text: str, file: str, flags: int) -> tuple[list[Function], list[CodeType]]:
    try:
        tree = ast.parse(text, file)
        codes = list(_nested(_compile(tree, file, flags)))
    except SyntaxError:
        return [], []
    return [
        node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.Lambda))
    ], codes


def _meaning(code: CodeType) -> list[Any]:
    """What stays the same whether a file is compiled whole or, as in a notebook, in parts."""
    steps = [
        (
            step.opname.replace("LOAD_METHOD", "LOAD_ATTR"),
            step.argrepr.removeprefix("NULL + ").removeprefix("NULL|self + "),
        )
        for step in dis.get_instructions(code)
        if step.opcode not in dis.hasjrel
        and not isinstance(step.argval, CodeType)
        and step.opname not in ("PUSH_NULL", "EXTENDED_ARG")
    ]
    return steps + [_meaning(inner) for inner in code.co_consts if isinstance(inner, CodeType)]


def _spans(node: ast.expr, code: CodeType) -> bool:
    first, last = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    return all(
        first <= (line or 0, column or 0) and (end_line or 0, end_column) <= last
        for line, end_line, column, end_column in code.co_positions()
        if end_column
    )


def _cut_out(code: CodeType, text: str) -> Function:
    """Parses one `def` alone. Paddle's files are long, and nobody edits them."""
    first = code.co_firstlineno
    lines = inspect.getblock(text.splitlines(keepends=True)[first - 1 :])
    opening = "if 1:\n" if lines[0][0].isspace() else "\n"
    tree = ast.parse("\n" * (first - 2) + opening + "".join(lines))
    return next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))


def _find(code: CodeType, text: str) -> Function | None:
    """None also if the file has been edited since the function was loaded."""
    nodes, codes = _parse(text, code.co_filename, code.co_flags & _ANNOTATIONS)
    found = [
        node
        for node in nodes
        if getattr(node, "name", "<lambda>") == code.co_name
        and min(part.lineno for part in (node, *getattr(node, "decorator_list", [])))
        == code.co_firstlineno
        and (not isinstance(node, ast.Lambda) or _spans(node.body, code))
    ]
    if not found:
        return None
    # Test runners compile `assert` in a way of their own.
    is_current = any(isinstance(node, ast.Assert) for node in ast.walk(found[-1])) or any(
        other.co_firstlineno == code.co_firstlineno
        and (other == code or _meaning(other) == _meaning(code))
        for other in codes
    )
    return found[-1] if is_current else None


@lru_cache(1024)
def _rewritten(code: CodeType, file: str, is_paddles: bool) -> CodeType | None:
    linecache.checkcache(file)
    text = "".join(linecache.getlines(file))
    is_whole_def = is_paddles and text and code.co_name != "<lambda>"
    node = (_cut_out if is_whole_def else _find)(code, text)
    if node is None:
        return None
    node = copy.deepcopy(node)
    # These were evaluated when the function was defined.
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    # The class decides how private names are mangled, and the outer function binds the free ones.
    *outer, _ = code.co_qualname.split(".")
    owners = [
        name
        for name, after in zip(outer, [*outer[1:], ""], strict=False)
        if "<locals>" not in (name, after)
    ]
    owner = owners[-1] if owners and owners[-1].isidentifier() else "_"
    is_free = owner in code.co_freevars
    tree: Any = ast.parse(
        f"def outer({', '.join([HOOKS, *code.co_freevars])}):\n"
        f"  {'pass' if is_free else f'global {owner}'}\n"
        f"  class {owner}: pass"
    )
    rewrite(node)
    tree.body[0].body[1].body = [
        ast.copy_location(ast.Expr(node), node) if isinstance(node, ast.Lambda) else node
    ]
    compiled = _compile(ast.fix_missing_locations(tree), file, code.co_flags & _ANNOTATIONS)
    # The first two are the outer function and the class.
    return next(inner for inner in [*_nested(compiled)][2:] if inner.co_name == code.co_name)


def is_rewritten(function: FunctionType) -> bool:
    return HOOKS in function.__code__.co_freevars


def convert(function: FunctionType, hooks: ModuleType) -> FunctionType:
    """`function` itself if its source is not at hand."""
    code = function.__code__
    linecache.lazycache(code.co_filename, function.__globals__)
    is_paddles = str(function.__globals__.get("__name__")).startswith("paddle.")
    new = _rewritten(code, code.co_filename, is_paddles)
    if new is None:
        return function
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells[HOOKS] = CellType(hooks)
    closure = tuple(cells[name] if name in cells else CellType() for name in new.co_freevars)
    result = FunctionType(new, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result

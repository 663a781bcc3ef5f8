"""Documents the Python package from the signatures and docstrings in its source.

Nothing is imported, so the page needs neither a build nor the package's optional dependencies.
"""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "python"
MAX_COLUMNS = 88
# Not exported, but signatures refer to them.
TYPES = {"paddle_mlir._module": ["EngineOptions", "Source"], "paddle_mlir._compile": ["Shapes"]}


@cache
def parse(module: str) -> ast.Module:
    base = SOURCES / module.replace(".", "/")
    paths = [base / "__init__.py", base.with_suffix(".py"), base.with_suffix(".pyi")]
    return ast.parse(next(filter(Path.exists, paths)).read_text())


def name_of(node: ast.stmt) -> str:
    """What a statement defines, or "". In `__init__`, `self.x = ...` defines x."""
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            name = ast.unparse(target).removeprefix("self.")
            return name if name.isidentifier() else ""
    return ""


def list_definitions(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    """Each with its docstring, which for a variable is the string that follows it."""
    for node, after in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node, ast.get_docstring(node) or ""
        elif name_of(node):
            match after:
                case ast.Expr(value=ast.Constant(value=str(text))):
                    yield node, inspect.cleandoc(text)
                case _:
                    yield node, ""


def list_imports(module: str) -> Iterator[tuple[str, ast.alias]]:
    for node in ast.walk(parse(module)):
        if isinstance(node, ast.ImportFrom) and node.module:
            yield from ((node.module, alias) for alias in node.names)


def find(module: str, name: str) -> tuple[ast.stmt, str]:
    """Follows imports to the definition."""
    for node, text in list_definitions(parse(module).body):
        if name_of(node) == name:
            return node, text
    for source, alias in list_imports(module):
        if (alias.asname or alias.name) == name:
            return find(source, alias.name)
    raise SystemExit(f"{module} does not define {name}")


def show_type(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)


def show_signature(name: str, function: ast.FunctionDef) -> str:
    # Commas inside brackets belong to a type or a default.
    parts = re.split(r", (?=[*/]|\w+(?:[:=]|$))(?![^\[(]*[\])])", ast.unparse(function.args))
    parts = [re.sub(r"(: .*?)=", r"\1 = ", part, count=1) for part in parts]
    parts = [part for part in parts if part not in ("", "self", "cls")]
    returns = None if function.name == "__init__" else function.returns
    result = f" -> {show_type(returns)}" if returns else ""
    line = f"{name}({', '.join(parts)}){result}"
    if len(line) > MAX_COLUMNS:
        line = "".join([f"{name}(\n", *(f"    {part},\n" for part in parts), f"){result}"])
    return f"```python\n{line}\n```"


def show_attribute(node: ast.stmt, text: str) -> str:
    code = name_of(node)
    if isinstance(node, ast.FunctionDef) and node.returns:
        code += f": {show_type(node.returns)}"
    if isinstance(node, ast.AnnAssign):
        code += f": {show_type(node.annotation)}"
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        value = ast.unparse(node.value)
        code += f" = {value}" if re.fullmatch(r"[-\w.']+", value) and value != name_of(node) else ""
    return f"- `{code}`" + (f": {' '.join(text.split())}" if text else "")


def is_method(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and not any(
        "property" in ast.unparse(decorator) for decorator in node.decorator_list
    )


def document_class(node: ast.ClassDef) -> Iterator[str]:
    members = list(list_definitions(node.body))
    for member, text in members[:]:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            # A constructor or an instance attribute is public if it has a docstring.
            if text:
                yield from (show_signature(node.name, member), text)
            members += [entry for entry in list_definitions(member.body) if entry[1]]
    members = [entry for entry in members if not name_of(entry[0]).startswith("_")]
    yield "\n".join(show_attribute(*entry) for entry in members if not is_method(entry[0]))
    for member, text in members:
        if isinstance(member, ast.FunctionDef) and is_method(member):
            yield from (f"#### `{node.name}.{member.name}`", show_signature(member.name, member))
            yield text


def document_name(module: str, name: str) -> Iterator[str]:
    node, text = find(module, name)
    if not text:
        raise SystemExit(f"{module}.{name} needs a docstring")
    yield f"### `{name}`"
    if isinstance(node, ast.FunctionDef):
        yield show_signature(name, node)
    elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call):
        yield f"```python\n{ast.unparse(node)}\n```"
    yield text
    if isinstance(node, ast.ClassDef):
        yield from document_class(node)


def list_exports(module: str) -> dict[str, list[str]]:
    """The names in `__all__` by the file that defines them, each file's in the order written."""
    exports, _ = find(module, "__all__")
    assert isinstance(exports, ast.Assign)
    public = ast.literal_eval(exports.value)
    files: dict[str, list[str]] = {}
    for source, alias in list_imports(module):
        if (name := alias.asname or alias.name) in public:
            files.setdefault(source, []).append(name)
    for names in files.values():
        names.sort(key=lambda name: (name[0].isupper(), find(module, name)[0].lineno))
    return files


def document_python() -> str:
    main, patterns = list_exports("paddle_mlir"), list_exports("paddle_mlir.patterns")
    onnxruntime = main.pop("paddle_mlir._inference")
    onnxruntime.sort(key=lambda name: (name != "InferenceSession", name[0].islower()))
    first = main.pop("paddle_mlir._module")
    sections = {
        "Loading and compiling": ("paddle_mlir", [first, *main.values()]),
        "In place of onnxruntime": ("paddle_mlir", [onnxruntime]),
        "Patterns": (
            "paddle_mlir.patterns",
            [patterns.pop("paddle_mlir.patterns._rule"), *patterns.values()],
        ),
    }
    parts = [
        "# The Python API",
        "For examples, see [Using the tools](../usage.md#python) and "
        "[Patterns in Python](../python-patterns.md). "
        "`paddle_mlir.backend` is [ONNX's standard interface](../onnx.md#the-backend).",
    ]
    for title, (module, files) in sections.items():
        parts += [f"## {title}", f"These are in `{module}`."]
        for name in (name for names in files for name in names):
            parts += document_name(module, name)
    parts.append("## Types in signatures")
    for module, names in TYPES.items():
        for name in names:
            parts += document_name(module, name)
    return "\n\n".join(filter(None, parts)) + "\n"

"""Rewrites a function's syntax tree so that its control flow and its calls go through `hooks`.

Each body of an `if` or a loop becomes a nested function on the same variables, which the hooks run
once if the condition is plain Python, and trace as a region if it is not. `break`, `continue` and
`return` set flags and leave that function, and the statements after them run unless a flag is set.
"""

import ast
import copy
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

HOOKS, FRAME = "_mlir_hooks", "_mlir_frame"
Node = TypeVar("Node", bound=ast.AST)
Function = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.While)
_RELATIONS = {ast.Eq: "equal", ast.NotEq: "unequal", ast.In: "is_in", ast.NotIn: "is_not_in"}


def _walk(nodes: Iterable[ast.AST], stop: tuple[type, ...] = _SCOPES) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, stop):
            yield from _walk(ast.iter_child_nodes(node), stop)


def _bound_names(body: Sequence[ast.stmt]) -> set[str]:
    names = {node.target.id for node in _walk(body) if isinstance(node, ast.NamedExpr)}
    for node in _walk(body, _SCOPES + _COMPREHENSIONS):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            names.add(name)
    return names


def _has(nodes: Iterable[ast.AST], *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in _walk(nodes))


def _leaves_loop(body: Iterable[ast.AST], *kinds: type) -> bool:
    """Whether a `break` or `continue` in `body` belongs to the loop around it."""
    return any(
        isinstance(node, kinds) or (isinstance(node, _LOOPS) and _leaves_loop(node.orelse, *kinds))
        for node in _walk(body, _SCOPES + _LOOPS)
    )


def _may_jump(statement: ast.stmt) -> bool:
    return _has([statement], ast.Return) or _leaves_loop([statement], ast.Break, ast.Continue)


def _always_jumps(body: Sequence[ast.stmt]) -> bool:
    def jumps(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return _always_jumps(statement.body) and _always_jumps(statement.orelse)
        if isinstance(statement, ast.While):
            is_endless = isinstance(statement.test, ast.Constant) and bool(statement.test.value)
            return is_endless and not _leaves_loop(statement.body, ast.Break)
        return isinstance(statement, (ast.Return, ast.Break, ast.Continue, ast.Raise))

    return any(map(jumps, body))


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _hook(name: str, *arguments: ast.expr, owner: str = HOOKS) -> ast.expr:
    return ast.Call(ast.Attribute(_name(owner), name, ast.Load()), list(arguments), [])


def _parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _thunk(value: ast.expr, *parameters: str) -> ast.expr:
    return ast.Lambda(_parameters(*parameters), value)


def _store(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _relate(left: ast.expr, relation: ast.cmpop, right: ast.expr) -> ast.expr:
    is_none = isinstance(right, ast.Constant) and right.value is None
    if is_none and isinstance(relation, (ast.Is, ast.IsNot)):
        return _hook("is_none" if isinstance(relation, ast.Is) else "is_not_none", left)
    hook = _RELATIONS.get(type(relation))
    return _hook(hook, left, right) if hook else ast.Compare(left, [relation], [right])


def _targets(target: ast.expr) -> tuple[Any, ...] | None:
    """How an assignment unpacks its value, if into a fixed number of parts."""
    if not isinstance(target, (ast.Tuple, ast.List)):
        return None
    is_fixed = not any(isinstance(part, ast.Starred) for part in target.elts)
    return tuple(map(_targets, target.elts)) if is_fixed else None


def _unpacked(value: ast.expr, target: ast.expr) -> ast.expr:
    targets: Any = _targets(target)
    return _at_start(_hook("unpacked", value, ast.Constant(targets)), target) if targets else value


def _at_start(new: Node, old: ast.stmt | ast.expr) -> Node:
    """A message then names the line of the `if`, and not the last line of its body."""
    if not hasattr(new, "lineno"):
        for end in ("", "end_"):
            setattr(new, f"{end}lineno", old.lineno)
            setattr(new, f"{end}col_offset", old.col_offset)
        for child in ast.iter_child_nodes(new):
            _at_start(child, old)
    return new


class _Expressions(ast.NodeTransformer):
    """Also rewrites the statements that hold no others."""

    def __init__(self, first_parameter: str | None) -> None:
        self._first_parameter = first_parameter

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            node.values = [_at_start(_Truth(value), value) for value in node.values]
        result: ast.expr = self.visit(node)
        return result

    def visit__Truth(self, node: "_Truth") -> ast.expr:
        return _at_start(_hook("truth", self.test(node.value)), node)

    def _can_defer(self, node: ast.AST) -> bool:
        return not _has([node], ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if not all(map(self._can_defer, node.values[1:])):
            return self.generic_visit(node)
        *values, result = map(self.visit, node.values)
        for value in reversed(values):
            result = _hook("and_" if isinstance(node.op, ast.And) else "or_", value, _thunk(result))
        return _at_start(result, node)  # type: ignore[no-any-return]

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not self._can_defer(node.body) or not self._can_defer(node.orelse):
            return self.generic_visit(node)
        sides = (_thunk(self.visit(side)) for side in (node.body, node.orelse))
        return _at_start(_hook("choose", self.test(node.test), *sides), node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _at_start(_hook("negate", self.test(node.operand)), node)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1:
            return _at_start(_relate(node.left, node.ops[0], node.comparators[0]), node)
        if not self._can_defer(node):
            return node
        links: list[ast.expr] = []
        for relation, right in zip(node.ops, node.comparators, strict=True):
            links += [_thunk(_relate(_name("a"), relation, _name("b")), "a", "b"), _thunk(right)]
        return _at_start(_hook("compare", node.left, *links), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            # Without arguments it would look for them in a body's nested function.
            if not node.args and self._first_parameter:
                node.args = [_name("__class__"), _name(self._first_parameter)]
            return node
        node.func = _at_start(_hook("call", node.func), node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        hook = "subscripted" if isinstance(node.ctx, ast.Load) else "with_item_changed"
        node.value = _at_start(_hook(hook, node.value), node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _at_start(_hook("with_attribute_changed", node.value), node)
        elif node.attr == "numel":
            return _at_start(_hook("attribute", node.value, ast.Constant(node.attr)), node)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _at_start(_hook("iterable", node.iter), node.iter)
        return node

    def _visit_display(self, node: ast.expr) -> ast.AST:
        self.generic_visit(node)
        is_target = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
        return node if is_target else _at_start(_hook("fresh", node), node)

    visit_List = visit_Dict = visit_Set = _visit_display
    visit_DictComp = visit_SetComp = _visit_display

    def _as_loops(self, element: ast.expr, loops: list[ast.comprehension]) -> ast.expr:
        """`[e for t in items if c]` is `each(items, lambda _: [c and add(out, e) for t in _])`."""
        if not loops:
            return _hook("add", _name("_mlir_out"), self.visit(element))
        first, *others = loops
        step = self._as_loops(element, others)
        for test in reversed(first.ifs):
            step = _hook("choose", self.test(test), _thunk(step), _thunk(ast.Constant(None)))
        loop = ast.comprehension(first.target, _name("_mlir_items"), [], 0)
        return _hook(
            "each", self.visit(first.iter), _thunk(ast.ListComp(step, [loop]), "_mlir_items")
        )

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        if not self._can_defer(node):
            return self._visit_display(node)
        loops = self._as_loops(node.elt, node.generators)
        return _at_start(_hook("listed", _thunk(loops, "_mlir_out")), node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        if not self._can_defer(node):
            return self._visit_display(node)
        items = self.visit(node.generators[0].iter)
        node.generators[0].iter = _at_start(_name("_mlir_source"), node)
        at_once: Any = self.visit_ListComp(copy.deepcopy(node))
        lazily: Any = self.generic_visit(node)
        forms = (_thunk(form, "_mlir_source") for form in (lazily, at_once))
        return _at_start(_hook("generated", items, *forms), node)

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return rewrite(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return rewrite(node)

    def _keep(self, node: ast.AST) -> ast.AST:
        return node

    visit_ClassDef = visit_AsyncFunctionDef = _keep
    visit_MatchValue = visit_MatchClass = visit_MatchMapping = _keep

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if self._can_defer(node):
            message = [_thunk(self.visit(copy.deepcopy(node.msg)))] if node.msg else []
            node.test = _at_start(_hook("holds", _thunk(self.test(node.test)), *message), node)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if not isinstance(node.exc, ast.Call) or not self._can_defer(node):
            return self.generic_visit(node)
        kind = _thunk(copy.deepcopy(node.exc.func))
        node.exc = _at_start(_hook("exception", _thunk(self.visit(node.exc)), kind), node)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if len(node.targets) == 1:
            node.value = _unpacked(node.value, node.targets[0])
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """A `nonlocal` name cannot be annotated."""
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.generic_visit(_at_start(plain, node))

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`a.b += c` changes `a`, and may change `a.b` in place."""
        self.generic_visit(node)
        target, steps = node.target, []
        if isinstance(target, ast.Name):
            old: ast.expr = _name(target.id)
        else:
            steps.append(_store("_mlir_owner", target.value))
            target.value = _name("_mlir_owner")
            if isinstance(target, ast.Subscript):
                key = ast.Subscript(
                    ast.Attribute(_name(HOOKS), "KEY", ast.Load()), target.slice, ast.Load()
                )
                steps.append(_store("_mlir_key", key))
                target.slice = _name("_mlir_key")
                old = _hook("peek", target.value, target.slice)
            else:
                old = ast.Attribute(target.value, target.attr, ast.Load())
        return [_at_start(step, node) for step in (*steps, ast.Expr(_hook("touch", old)), node)]


class _Truth(ast.expr):
    _fields = ("value",)

    def __init__(self, value: ast.expr) -> None:
        self.value = value


class _Statements:
    def __init__(self, function: ast.FunctionDef, expressions: _Expressions) -> None:
        def declared(kind: type[ast.Global | ast.Nonlocal]) -> list[str]:
            nodes = _walk(function.body)
            return sorted({name for node in nodes if isinstance(node, kind) for name in node.names})

        self._expressions = expressions
        self._globals, self._nonlocals = declared(ast.Global), declared(ast.Nonlocal)
        parameters = {node.arg for node in _walk([function.args]) if isinstance(node, ast.arg)}
        self._own = sorted(
            (_bound_names(function.body) | parameters) - {*self._globals, *self._nonlocals}
        )
        self._numbers = itertools.count()

    def _declare(self, nonlocals: list[str]) -> list[ast.stmt]:
        declarations = (ast.Global(self._globals), ast.Nonlocal(nonlocals))
        return [declaration for declaration in declarations if declaration.names]

    def function_body(self, body: list[ast.stmt]) -> list[ast.stmt]:
        naming = [
            _thunk(ast.Tuple([*map(_name, names)], ast.Load()))
            for names in (self._own, self._nonlocals)
        ]
        module = [ast.Call(_name("globals"), [], [])] if self._globals else []
        # Never run, but it makes them the function's own.
        bindings = ast.If(
            ast.Constant(False),
            [_store(name, ast.Constant(None)) for name in self._own] or [ast.Pass()],
            [],
        )
        *definitions, name = self._define(
            [*body, _at_start(ast.Return(None), body[-1])], in_loop=False
        )
        steps = [
            *self._declare(self._nonlocals),
            bindings,
            _store(FRAME, _hook("Frame", *naming, *module)),
            *definitions,
            ast.Expr(ast.Call(name, [], [])),
            ast.Return(ast.Attribute(_name(FRAME), "result", ast.Load())),
        ]
        return [_at_start(step, body[0]) for step in steps]

    def _define(
        self, body: list[ast.stmt], in_loop: bool, *parameters: str
    ) -> tuple[ast.stmt, ast.expr]:
        name = f"_mlir_body_{next(self._numbers)}"
        steps = self._declare(self._own + self._nonlocals) + self._block(body, in_loop)
        return ast.FunctionDef(name, _parameters(*parameters), steps, [], None), _name(name)

    def _with_bodies(
        self, hook: str, node: ast.stmt, first: list[ast.expr], *bodies: tuple[ast.stmt, ast.expr]
    ) -> list[ast.stmt]:
        call = ast.Expr(_hook(hook, *first, *(name for _, name in bodies), owner=FRAME))
        return [_at_start(step, node) for step in (*(definition for definition, _ in bodies), call)]

    def _block(self, body: list[ast.stmt], in_loop: bool) -> list[ast.stmt]:
        steps: list[ast.stmt] = []
        for position, statement in enumerate(body, 1):
            rest = [] if _always_jumps([statement]) else body[position:]
            if rest and isinstance(statement, ast.If):
                # The rest belongs to the side that goes on, and then needs no flag.
                for jumping, other in itertools.permutations((statement.body, statement.orelse)):
                    if rest and _always_jumps(jumping):
                        other += rest
                        rest = []
            may_jump = _may_jump(statement)
            steps += self._statement(statement, in_loop)
            if rest and may_jump:
                steps += self._guarded(rest, in_loop)
            if may_jump or not rest:
                break
        return steps or [ast.Pass()]

    def _guarded(self, body: list[ast.stmt], in_loop: bool) -> list[ast.stmt]:
        return self._with_bodies(
            "unless_jumped", body[0], [ast.Constant(in_loop)], self._define(body, in_loop)
        )

    def _loop(self, node: ast.For | ast.While, in_loop: bool) -> list[ast.stmt]:
        if isinstance(node, ast.For):
            first = self._expressions.visit(node.iter)
            bind = _at_start(ast.Assign([node.target], _name("_mlir_item")), node)
            body = self._define([bind, *node.body], True, "_mlir_item")
            bodies = [body]
        else:
            # A function, not a lambda, so that `:=` in it binds the right variable.
            name = f"_mlir_body_{next(self._numbers)}"
            steps = [
                *self._declare(self._own + self._nonlocals),
                ast.Return(self._expressions.test(node.test)),
            ]
            bodies = [
                (ast.FunctionDef(name, _parameters(), steps, [], None), _name(name)),
                self._define(node.body, True),
            ]
        if node.orelse:
            bodies.append(self._define(node.orelse, in_loop))
        return self._with_bodies(
            *(("for_", node, [first]) if isinstance(node, ast.For) else ("while_", node, [])),
            *bodies,
        )

    def _statement(self, node: ast.stmt, in_loop: bool) -> list[ast.stmt]:
        visit = self._expressions.visit
        if isinstance(node, ast.If):
            test = self._expressions.test(node.test)
            return self._with_bodies(
                "if_",
                node,
                [test],
                *(self._define(side, in_loop) for side in (node.body, node.orelse)),
            )
        if isinstance(node, _LOOPS):
            return self._loop(node, in_loop)
        if isinstance(node, (ast.Return, ast.Break, ast.Continue)):
            if isinstance(node, ast.Return):
                flag = _hook("leave", *([visit(node.value)] if node.value else []), owner=FRAME)
            else:
                flag = _hook("jump", ast.Constant(isinstance(node, ast.Break)), owner=FRAME)
            return [_at_start(step, node) for step in (ast.Expr(flag), ast.Return(None))]
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            return []
        if isinstance(node, ast.With):
            node.items = [visit(item) for item in node.items]
            node.body = self._block(node.body, in_loop)
        elif isinstance(node, (ast.Try, ast.TryStar)):
            guard = self._guarded if any(map(_may_jump, node.body)) else self._block
            node.orelse = node.orelse and guard(node.orelse, in_loop)
            node.finalbody = node.finalbody and self._block(node.finalbody, in_loop)
            for part in (node, *node.handlers):
                part.body = self._block(part.body, in_loop)
            if node.handlers:
                kinds = [copy.deepcopy(part.type) or _name("Exception") for part in node.handlers]
                catching = _hook("catching", _thunk(ast.Tuple(kinds, ast.Load())))
                node.body = [_at_start(ast.With([ast.withitem(catching)], node.body), node)]
        elif isinstance(node, ast.Match):
            node.subject = visit(node.subject)
            for case in node.cases:
                case.body = self._block(case.body, in_loop)
        else:
            result = visit(node)
            return result if isinstance(result, list) else [result]
        return [node]


def rewrite(function: Function) -> Function:
    """In place. A generator keeps its own control flow."""
    positional = function.args.posonlyargs + function.args.args
    expressions = _Expressions(positional[0].arg if positional else None)
    if isinstance(function, ast.Lambda):
        function.body = expressions.visit(function.body)
    elif _has(function.body, ast.Yield, ast.YieldFrom):
        body = expressions.visit(ast.Module(function.body, []))
        function.body = body.body
    else:
        function.body = _Statements(function, expressions).function_body(function.body)
    return function

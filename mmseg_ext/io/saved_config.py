"""Reading the config that MMEngine saves in a checkpoint as Python text, without running it."""

import ast
from contextlib import suppress
from typing import Any


def _literal(node: ast.expr) -> Any:
    """`ast.literal_eval`, with MMEngine's `dict(key=value)` and `dict({key: value})`."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "dict":
        return dict(*map(_literal, node.args), **{str(item.arg): _literal(item.value) for item in node.keywords})
    if isinstance(node, ast.Dict):
        return {_literal(key): _literal(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    return ast.literal_eval(node)


def parse_saved_config(text: str) -> dict[str, Any]:
    """The text's top-level entries that are plain data."""
    entries = {}
    with suppress(SyntaxError, ValueError, RecursionError):
        for statement in ast.parse(text).body:
            if isinstance(statement, ast.Assign) and isinstance(name := statement.targets[0], ast.Name):
                with suppress(TypeError, ValueError):
                    entries[name.id] = _literal(statement.value)
    return entries

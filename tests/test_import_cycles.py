"""No module imports another that imports it back, even inside a function."""

import ast
from graphlib import TopologicalSorter

from support import ROOT


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_modules_can_be_put_in_order():
    graph = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): set(imported_by(file))
        for file in (ROOT / "dasuite").rglob("[!_]*.py")
    }
    order = list(TopologicalSorter(graph).static_order())  # or else an error names the cycle
    assert order.index("dasuite.methods.plugins") < order.index("dasuite.methods.registry")

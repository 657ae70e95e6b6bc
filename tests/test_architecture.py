import ast

import pytest

from support import ROOT

PACKAGE = ROOT / "dasuite"
FOUNDATION = {
    "arrays",
    "declarations",
    "errors",
    "spec",
    "files",
    "fitted",
    "memory",
    "metrics",
    "portable",
    "progress",
    "__version__",
}
BELOW_EXPERIMENT = {"methods", "models", "numerics", "data", "predictor"}
MAY_IMPORT = {
    "numerics": set(),
    "models": {"numerics"},
    "data": {"numerics", "models"},
    "methods": {"numerics", "models"},
    "experiment": BELOW_EXPERIMENT,
    "report": {"experiment", *BELOW_EXPERIMENT},
    "predictor": {"data", "models"},
    "api": {"report", "experiment", *BELOW_EXPERIMENT},
    "estimator": {"experiment", *BELOW_EXPERIMENT},
    "cli": {"report", "experiment", *BELOW_EXPERIMENT},
} | {name: set() for name in FOUNDATION}
MODULES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("[!_]*.py"))]


def nodes(module):
    return ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8")))


def imports(module):
    for node in nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_imports_point_one_way_and_only_the_command_line_prints(module):
    layer = module.parts[0].removesuffix(".py")
    used = {parts[1] for parts in imports(module) if parts[0] == "dasuite" and len(parts) > 1}
    assert used <= {layer, *FOUNDATION, *MAY_IMPORT[layer]}
    if layer != "cli":
        assert not {parts[0] for parts in imports(module)} & {"click"}
        assert not any(isinstance(node, ast.Name) and node.id == "print" for node in nodes(module))

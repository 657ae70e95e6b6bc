"""Tables, figures, references and checks, all made from records.

Call `dasuite.report(results, format="latex")` for what the command `dasuite report` prints. It
takes the command's options as keywords; see `dasuite.report.outputs.report`.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing a subpackage rebinds its name in `dasuite`, so a function could not share it."""

    def __call__(self, results: object, **options: Any) -> Any:
        return import_module("dasuite.report.outputs").report(results, **options)


sys.modules[__name__].__class__ = _CallablePackage

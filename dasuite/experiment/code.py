"""The fingerprint of the code that a result depends on."""

from functools import cache
from pathlib import Path

import numpy as np

import dasuite
from dasuite.arrays import fingerprint

RESULT_CODE = (
    "data",
    "numerics",
    "models",
    "methods",
    "experiment",
    "arrays.py",
    "fitted.py",
    "metrics.py",
    "spec.py",
)


@cache
def package_code() -> str:
    """A fingerprint of all the package's code that a result can depend on."""
    paths = (Path(dasuite.__file__).parent / name for name in RESULT_CODE)
    files = (
        file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])
    )
    return fingerprint(*(np.frombuffer(file.read_bytes(), np.uint8) for file in files))

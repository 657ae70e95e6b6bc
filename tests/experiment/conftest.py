from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.fixture
def openmp():
    """The path of scikit-learn's OpenMP library, which loads far sooner than scikit-learn."""
    found = Path(find_spec("sklearn").origin).parents[1].glob("scikit_learn.libs/libgomp*")
    return str(next(found, None) or pytest.skip("scikit-learn was not installed with GNU OpenMP"))

"""Seeding the global generators, which a user's method may draw from, for one run."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import numpy as np


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's generators go on afterwards from where they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            torch.manual_seed(seed)
        else:
            sys.meta_path.insert(0, finder := _SeedsTorch(seed))
            stack.callback(sys.meta_path.remove, finder)
        yield


class _SeedsTorch:
    """Seeds PyTorch if `fit` is the first to import it. Importing it in advance takes seconds."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda torch: (execute(torch), torch.manual_seed(self.seed))
        return spec  # type: ignore[no-any-return]

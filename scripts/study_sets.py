"""The sets of tasks on which the scripts `study_*.py` measure."""

import json
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, shift
from sklearn import datasets

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark

HELP = """Each SET is one of these:

\b
- a benchmark's name, or SET@STEPS for any set with other preprocessing;
- a folder that holds the files source.* and target.*;
- files joined by commas, of which every ordered pair is a task;
- a JSON file of {FOLDER: {"tasks": [[SOURCE, TARGET], ...]}}, for FOLDER/SOURCE.npz beside it;
- SET#N, in which each target keeps only its first N classes;
- `faces`, which are generated, or `split` or `split-offset`, from scikit-learn's tables.
"""


class Transfer(NamedTuple):
    domains: tuple[Any, Any, Any, Any]  # what `dasuite.run` takes after the method
    options: dict[str, Any]


def study_sets(names: Sequence[str], most: int) -> Iterator[tuple[str, list[Transfer]]]:
    """Each set's name, and at most that many of its tasks, evenly spaced."""
    for given in names:
        given, _, steps = given.partition("@")
        given, _, classes = given.partition("#")
        options = {"benchmark": given} if given in NAMES else {}
        options |= {"preprocess": steps} if steps else {}
        for name, tasks in _tasks(given):
            places = np.unique(np.linspace(0, len(tasks) - 1, most).round().astype(int))
            tasks = [tasks[place] for place in places]
            if classes:
                name += f", {classes} classes"
                tasks = [_with_first_classes(task, int(classes)) for task in tasks]
            yield name + (f", {steps}" if steps else ""), [Transfer(t, options) for t in tasks]


def _tasks(given: str) -> Iterator[tuple[str, list[Any]]]:
    path = Path(given)
    if given in NAMES:
        yield given, [(s.name, None, t.name, None) for s, t in find_benchmark(given).pairs]
    elif given == "faces":
        yield given, [(*_faces(0), *_faces(1))]
    elif given in ("split", "split-offset"):
        yield given, list(_split_tables(offset=given != "split"))
    elif path.suffix == ".json":
        for name, entry in json.loads(path.read_text(encoding="utf-8")).items():
            pairs = [[path.parent / name / f"{each}.npz" for each in t] for t in entry["tasks"]]
            yield name, [(str(source), None, str(target), None) for source, target in pairs]
    elif path.is_dir():
        (source,), (target,) = path.glob("source.*"), path.glob("target.*")
        yield path.name, [(str(source), None, str(target), None)]
    else:
        files = given.split(",")
        yield Path(files[0]).stem, [(s, None, t, None) for s, t in permutations(files, 2)]


def _with_first_classes(task: Any, classes: int) -> Any:
    rows, labels = dasuite.load(task[2])
    kept = np.isin(labels, np.unique(labels)[:classes])
    return *dasuite.load(task[0]), rows[kept], labels[kept]


def _faces(pose: int, people: int = 40, photos: int = 20, side: int = 24) -> Any:
    """Smooth patterns, moved `pose` pixels sideways, under lighting that varies far more."""
    rng = np.random.default_rng(0)
    faces = gaussian_filter(rng.normal(size=(people, side, side)), (0, 1.5, 1.5))
    lights = gaussian_filter(rng.normal(size=(20, side, side)), (0, 3, 3))
    rng, labels = np.random.default_rng(1 + pose), np.repeat(np.arange(people), photos)
    images = shift(faces, (0, 0, pose))[labels] + 0.1 * rng.normal(size=(len(labels), side, side))
    images += np.tensordot(3 * rng.normal(size=(len(labels), len(lights))), lights, axes=1)
    return images.reshape(len(labels), -1), labels


def _split_tables(offset: bool) -> Iterator[Any]:
    """A change of population: a table is split at the median of its third column.

    With `offset`, an instrument also adds about one standard deviation to each target column.
    """
    rng, (measures, progress) = np.random.default_rng(0), datasets.load_diabetes(return_X_y=True)
    tables = [load(return_X_y=True) for load in (datasets.load_breast_cancer, datasets.load_wine)]
    for rows, labels in (*tables, (measures, progress > np.median(progress))):
        high, added = (
            rows[:, 2] > np.median(rows[:, 2]),
            rows.std(axis=0) * rng.normal(size=rows.shape[1]),
        )
        yield rows[high], labels[high], rows[~high] + (added if offset else 0), labels[~high]

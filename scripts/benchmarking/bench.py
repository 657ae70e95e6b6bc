"""What a part is given, and how it times functions and commands."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

DASUITE = (sys.executable, "-P", "-m", "dasuite")  # -P: never the current folder's copy

Line = dict[str, object]


class MeasurementError(Exception):
    """A command failed, or its answer was wrong."""


@dataclass(frozen=True)
class Bench:
    folder: Path  # for generated files
    only: tuple[str, ...]
    against: Path | None
    office31: tuple[str, str] | None

    @property
    def other_checkout(self) -> dict[str, str]:
        """The environment in which a command runs the code of `against`."""
        return {"PYTHONPATH": str(self.against)}

    def wants(self, method: str) -> bool:
        return not self.only or method in self.only

    def methods(self, among: Iterable[str] | None = None) -> list[str]:
        return list(filter(self.wants, among or built_in_methods()))


class Measured(NamedTuple):
    seconds: float
    megabytes: int  # the peak with its workers, shared pages counted once; 0 unless watched
    output: str

    @property
    def accuracy(self) -> float:
        """Of a `run` with --format json."""
        return float(json.loads(self.output)["results"][0]["accuracy"])


@cache
def built_in_methods() -> list[str]:
    listing = json.loads(measure([*DASUITE, "methods", "--format", "json"]).output)
    return [method["name"] for method in listing["methods"]]


def run_command(method: str, pair: Sequence[str], *options: object) -> tuple[str, ...]:
    return (*DASUITE, "run", method, "--src", pair[0], "--tgt", pair[1], *map(str, options))


def label(method: str, params: Mapping[str, object]) -> str:
    return " ".join([method, *(f"{key}={value}" for key, value in params.items())])


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of `repeats` timings."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return median(timings)


def measure(command: Sequence[str], watch: bool = False, **environment: str) -> Measured:
    """Run a command once. Watching its memory slows it a little."""
    peak, start = 0, time.perf_counter()
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env=os.environ | environment
        )
        while watch and process.poll() is None:
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(0.02 + (time.perf_counter() - start) / 200)
        process.wait()
        taken = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise MeasurementError(f"{' '.join(command)} failed: {errors.read()[-1000:]}")
        return Measured(taken, round(peak / 1e6), output.read())


def _resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        family = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
        return sum(getattr(each, "pss", each.rss) for each in family)
    return 0

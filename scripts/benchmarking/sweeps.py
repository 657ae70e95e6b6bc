"""Whole sweeps against `plain_jda.py`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import dasuite
from benchmarking.bench import DASUITE, Bench, Line, MeasurementError, measure
from dasuite.data.benchmarks import find_benchmark
from dasuite.data.named import obtain

PLAIN_JDA = Path(__file__).resolve().parent.with_name("plain_jda.py")
REPEATS = 5
OTHER_SWEEPS = ("jda_grid", "leaderboard", "multi_source")


def plain_jda() -> list[str]:
    """The yardstick's command."""
    files = [str(obtain(member, None)[0]) for member in find_benchmark("surf").members]
    return [sys.executable, str(PLAIN_JDA), *files]


def sweeps(bench: Bench) -> Iterator[Line]:
    """Whole commands against the plain JDA. It and `all12` are medians of five, taken in turn."""
    if not bench.wants("jda"):
        return
    plain, all12 = plain_jda(), [*DASUITE, "sweep", "all12"]
    peak = measure(all12, watch=True).megabytes
    turns = [(measure(plain, OPENBLAS_NUM_THREADS="1"), measure(all12)) for _ in range(REPEATS)]
    ours = [f"{record.accuracy:.2f}" for record in dasuite.sweep("all12", ["jda"])]
    if turns[0][0].output.split() != ours:
        raise MeasurementError("the plain JDA and ours disagree")
    yardstick, taken = (median(each.seconds for each in side) for side in zip(*turns, strict=True))

    def line(command: str, taken: float, peak: int | None = None) -> Line:
        return {
            "Command": command,
            "Seconds": taken,
            "Y / time": yardstick / taken,
            "Peak MB": peak,
        }

    yield line("plain SciPy JDA (Y)", yardstick)
    yield line("sweep all12", taken, peak)
    if bench.only:
        return
    stored = ("--out", str(bench.folder / "results"))
    for config in OTHER_SWEEPS:
        done = measure([*DASUITE, "sweep", config, *stored], watch=True)
        yield line(f"sweep {config}", done.seconds, done.megabytes)
    for name, arguments in {
        "sweep leaderboard, stored": ("sweep", "leaderboard", *stored),
        "--help": ("--help",),
    }.items():
        timings = [measure([*DASUITE, *arguments]).seconds for _ in range(3)]
        yield {"Command": name, "Seconds": median(timings)}
    if bench.against:
        yield from _against(bench, bench.against)


def _against(bench: Bench, checkout: Path) -> Iterator[Line]:
    """The other checkout's own configs, run by its code and by ours in turn."""
    for config, repeats in {"all12": 15, "leaderboard": 3, "multi_source": 1}.items():
        command = [*DASUITE, "sweep", str(checkout / "configs" / f"{config}.yaml")]
        turns = [
            (measure(command), measure(command, **bench.other_checkout)) for _ in range(repeats)
        ]
        ours, other = (median(each.seconds for each in side) for side in zip(*turns, strict=True))
        compared = {"Other (s)": other, "Speed-up": other / ours}
        yield {"Command": f"its {config}", "Seconds": ours} | compared

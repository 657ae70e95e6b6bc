"""A results folder: each outcome in a file of its own, and each sweep's list of runs.

records/KEY.json   written whole as its run ends, and never removed
sweeps/NAME.json   written before the runs start, so that an unfinished one shows as missing
"""

import logging
import time
from pathlib import Path
from typing import TypeVar

import msgspec

from dasuite.arrays import fingerprint
from dasuite.errors import InputError
from dasuite.experiment.results.records import SCHEMA, Record, Results, canonical, document
from dasuite.experiment.selection.choice import mark_selected
from dasuite.files import replacing

Stored = TypeVar("Stored")

MAX_BYTES = 2_000_000_000

log = logging.getLogger(__name__)


class _Sweep(msgspec.Struct):
    schema: int
    started: float
    runs: list[Record]


class _Version(msgspec.Struct):
    schema: int


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, planned: list[Record]) -> None:
        name = fingerprint(canonical(planned))
        _write(self.folder / "sweeps" / f"{name}.json", _Sweep(SCHEMA, time.time(), planned))

    def save(self, record: Record) -> None:
        _write(self._path(record), Results(SCHEMA, [record]))

    def lookup(self, planned: Record) -> Record:
        """`planned` with its stored outcome, or as it is if none can be read."""
        try:
            return planned.with_outcome_of(_read(self._path(planned), Results).results[0])
        except (FileNotFoundError, InputError, IndexError):
            return planned

    def records(self) -> list[Record]:
        """Every run of the latest sweep, and what earlier sweeps finished besides."""
        sweeps = [_read(path, _Sweep) for path in (self.folder / "sweeps").glob("*.json")]
        if not sweeps:
            raise InputError(
                f"{self.folder} holds no results; give a folder that sweep --out wrote"
            )
        sweeps.sort(key=lambda sweep: sweep.started)
        latest = {}
        for sweep in sweeps:
            for record in map(self.lookup, sweep.runs):
                if sweep is sweeps[-1] or record.status != "missing":
                    latest[record.run, canonical(record.name, record.grid, record.select)] = record
        current = dict(
            item for sweep in sweeps for run in sweep.runs for item in run.checksums.items()
        )
        kept = [record for record in latest.values() if record.checksums.items() <= current.items()]
        if len(kept) < len(latest):
            log.info(
                "left out %d earlier runs whose data has since changed", len(latest) - len(kept)
            )
        return mark_selected(kept)

    def _path(self, record: Record) -> Path:
        return self.folder / "records" / f"{Path(record.key).name}.json"


def load_results(path: Path) -> Results:
    """From a results folder or a saved JSON document."""
    if not path.exists():
        raise InputError(
            f"{path} does not exist; give a --out folder or a saved --format json file"
        )
    results = document(Store(path).records()) if path.is_dir() else _read(path, Results)
    if not results.results:
        raise InputError(f"{path} holds no results; give the output of a sweep or a run")
    return results


def _write(path: Path, content: msgspec.Struct) -> None:
    with replacing(path) as stream:
        stream.write(msgspec.json.encode(content))


def _read(path: Path, kind: type[Stored]) -> Stored:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES // 10**9} GB, so it is not a results file; check the path"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
        schema = msgspec.json.decode(text, type=_Version).schema
        if schema == SCHEMA:
            return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is not a results file ({error}); give JSON as --format json prints it, "
            "in UTF-8"
        ) from None
    raise InputError(f"{path} has schema {schema} and this version reads {SCHEMA}; upgrade dasuite")

"""A results folder: each outcome in a file of its own, and each sweep's list of runs.

records/KEY.json   written whole as its run ends, and never removed
sweeps/NAME.json   written before the runs start, so that an unfinished one shows as missing
"""

import logging
import time
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from dasuite.arrays import fingerprint
from dasuite.errors import InputError
from dasuite.experiment.results.history import current_results, retired_code
from dasuite.experiment.results.records import SCHEMA, Record, Results, canonical, document
from dasuite.experiment.results.upgrade import completed
from dasuite.experiment.selection import mark_selected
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


class Loaded(NamedTuple):
    document: Results
    damaged: list[Path]  # lists of runs that could not be read, and may hide newer results


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, planned: list[Record]) -> None:
        name = fingerprint(canonical(planned))
        _write(self.folder / "sweeps" / f"{name}.json", _Sweep(SCHEMA, time.time(), planned))

    def save(self, record: Record) -> None:
        _write(self._path(record), Results(SCHEMA, [record]))

    def lookup(self, planned: Record) -> Record:
        """`planned` with its stored outcome, or still `missing` if none can be read."""
        path = self._path(planned)
        try:
            return planned.with_outcome_of(completed(_read(path, Results).results[0]))
        except FileNotFoundError:
            return planned
        except (InputError, IndexError):
            return replace(planned, error=f"{path} cannot be read; sweep it again")

    def load(self) -> Loaded:
        """Every run of the latest sweep, and what earlier sweeps finished that still holds."""
        readable, damaged = [], []
        for path in sorted((self.folder / "sweeps").glob("*.json")):
            try:
                readable.append(_read(path, _Sweep))
            except InputError as error:
                damaged.append((path, error))
        if not readable:
            empty = f"{self.folder} holds no results; give a folder that sweep --out wrote"
            raise damaged[0][1] if damaged else InputError(empty)
        for path, _ in damaged:
            log.info("%s cannot be read, so its runs are left out; repeat that sweep", path)
        readable.sort(key=lambda sweep: sweep.started)
        sweeps = [[self.lookup(completed(run)) for run in sweep.runs] for sweep in readable]
        records = mark_selected(current_results(sweeps, retired_code(sweeps)))
        return Loaded(document(records), [path for path, _ in damaged])

    def _path(self, record: Record) -> Path:
        return self.folder / "records" / f"{Path(record.key).name}.json"


def load_results(path: Path) -> Loaded:
    """From a results folder or a saved JSON document."""
    if not path.exists():
        raise InputError(
            f"{path} does not exist; give a --out folder or a saved --format json file"
        )
    if path.is_dir():
        loaded = Store(path).load()
    else:
        saved = _read(path, Results)
        records, baseline = [*map(completed, saved.results)], [*map(completed, saved.baseline)]
        loaded = Loaded(replace(saved, results=records, baseline=baseline), [])
    if not loaded.document.results:
        raise InputError(f"{path} holds no results; give the output of a sweep or a run")
    return loaded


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

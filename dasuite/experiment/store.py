"""A results folder, and loading results from folders and saved JSON files.

records/KEY.json    The outcome of one run. It is written whole as the run ends.
sweeps/NAME.json    A sweep's command and runs. It is written first, so an unfinished run shows.
replaced/KEY.json   The outcome that was last set aside, to be computed again.
"""

import logging
import time
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from dasuite.arrays import fingerprint
from dasuite.errors import InputError
from dasuite.experiment.combining import combine, named_by_files, named_by_folder
from dasuite.experiment.records import SCHEMA, Provenance, Record, Results, StoredSweep, document
from dasuite.experiment.upgrade import completed, without_edited_code
from dasuite.files import replacing

Stored = TypeVar("Stored", Results, StoredSweep)

MAX_BYTES = 2_000_000_000

log = logging.getLogger(__name__)


class _Version(msgspec.Struct):
    schema: int


class Loaded(NamedTuple):
    document: Results
    damaged: list[Path]  # Files in sweeps/ that could not be read. They may hide newer results.


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, planned: list[Record], provenance: Provenance) -> None:
        """Store a sweep as the latest, even if an earlier one came from a clock that was ahead."""
        earlier, _ = self._sweeps()
        started = max([time.time(), *(each.started + 0.001 for each in earlier)])
        sweep = StoredSweep(SCHEMA, started, planned, provenance)
        _write(self.folder / "sweeps" / f"{fingerprint(*sweep.command)}.json", sweep)

    def save(self, record: Record) -> None:
        _write(self._path(record), Results(SCHEMA, [record]))

    def set_aside(self, planned: Iterable[Record]) -> None:
        """Keep these runs' stored outcomes from being shown or reused, without deleting them."""
        for record in planned:
            if self.lookup(record).status == "ok":
                (self.folder / "replaced").mkdir(exist_ok=True)
                self._path(record).replace(self._path(record, "replaced"))

    def lookup(self, planned: Record) -> Record:
        """`planned` with its stored outcome, or still `missing` if none can be read."""
        path = self._path(planned)
        try:
            return planned.with_outcome_of(_read(path, Results).results[0])
        except FileNotFoundError:
            return planned
        except InputError:
            return replace(planned, error=f"{path} cannot be read; sweep it again")

    def load(self, last_only: bool) -> Loaded:
        """The latest sweep for each config and options, or else the last sweep of all."""
        sweeps, damaged = self._sweeps()
        if not sweeps:
            empty = f"{self.folder} holds no results; give a folder that sweep --out wrote"
            raise next(iter(damaged.values()), InputError(empty))
        for path in damaged:
            log.info("%s cannot be read, so its runs are left out; repeat that sweep", path)
        latest = {sweep.command: sweep for sweep in without_edited_code(sweeps)}
        shown = sorted(latest.values(), key=lambda sweep: sweep.started)
        planned = named_by_files(shown[-1:] if last_only else shown)
        records = combine([[*map(self.lookup, runs)] for runs in planned])
        return Loaded(document(records), list(damaged))

    def _sweeps(self) -> tuple[list[StoredSweep], dict[Path, InputError]]:
        """The sweeps from the oldest, and the files that cannot be read."""
        sweeps, damaged = [], {}
        for path in sorted(self.folder.glob("sweeps/*.json")):
            try:
                sweeps.append(_read(path, StoredSweep))
            except InputError as error:
                damaged[path] = error
        return sorted(sweeps, key=lambda sweep: sweep.started), damaged

    def _path(self, record: Record, subfolder: str = "records") -> Path:
        return self.folder / subfolder / f"{Path(record.key).name}.json"


def load_results(path: Path, to_check: bool = False) -> Loaded:
    """From a folder or a saved JSON document. A check counts a folder's last sweep alone."""
    if not path.exists():
        raise InputError(f"{path} does not exist; give a --out folder or a --format json file")
    return Store(path).load(to_check) if path.is_dir() else Loaded(_read(path, Results), [])


def load_several(paths: Sequence[Path]) -> Results:
    """The results of several folders and files, as if each were swept after the one before."""
    documents = {path: load_results(path).document for path in paths}
    if len(documents) == 1:
        return documents[paths[0]]
    records = combine(named_by_folder({path: each.results for path, each in documents.items()}))
    return document(records, [record for each in documents.values() for record in each.baseline])


def _write(path: Path, content: msgspec.Struct) -> None:
    with replacing(path) as stream:
        stream.write(msgspec.json.encode(content))


def _read(path: Path, kind: type[Stored]) -> Stored:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**9} GB, so it is not a results file")
    try:
        text = path.read_text(encoding="utf-8-sig")
        schema = msgspec.json.decode(text, type=_Version).schema
        if schema == SCHEMA:
            stored = msgspec.json.decode(text, type=kind)
            for records in stored.record_lists:
                records[:] = [completed(record).checked() for record in records]
            return stored
    except (ValueError, zlib.error) as error:
        raise InputError(
            f"{path} is not a results file ({error}); give JSON as --format json prints it, "
            "in UTF-8"
        ) from None
    raise InputError(f"{path} has schema {schema} and this version reads {SCHEMA}; upgrade dasuite")

"""A results folder, and loading results from folders and saved JSON files.

records/KEY.json    The outcome of one run. It is written whole as the run ends.
sweeps/NAME.json    A sweep's command and runs. It is written first, so an unfinished run shows.
replaced/KEY.json   The outcome that `--fresh` last set aside.
"""

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from dasuite.arrays import fingerprint
from dasuite.errors import InputError
from dasuite.experiment.identity import Identity, identity
from dasuite.experiment.records import (
    SCHEMA,
    Provenance,
    Record,
    Results,
    StoredSweep,
    canonical,
    document,
)
from dasuite.experiment.results.history import add_up, latest_sweeps
from dasuite.experiment.results.namesakes import name_by_files, name_by_folder
from dasuite.experiment.selection import mark_selected
from dasuite.experiment.upgrade import completed, completed_sweep
from dasuite.files import replacing

Stored = TypeVar("Stored")

MAX_BYTES = 2_000_000_000

log = logging.getLogger(__name__)


class _Version(msgspec.Struct):
    schema: int


class _SweepHeader(msgspec.Struct):
    """A stored sweep without its runs, which is much quicker to read."""

    started: float
    provenance: Provenance = msgspec.field(default_factory=Provenance)


class Loaded(NamedTuple):
    document: Results
    damaged: list[Path]  # Files in sweeps/ that could not be read. They may hide newer results.


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def earlier_sweeps(self) -> list[Provenance]:
        return [header.provenance for header in self._headers()]

    def begin(self, planned: list[Record], provenance: Provenance) -> None:
        """Store a sweep as the latest, even if an earlier one came from a clock that was ahead."""
        started = max([time.time(), *(header.started + 0.001 for header in self._headers())])
        name = fingerprint(canonical(planned, replace(provenance, command="")))
        sweep = StoredSweep(SCHEMA, started, planned, provenance)
        _write(self.folder / "sweeps" / f"{name}.json", sweep)

    def save(self, record: Record) -> None:
        _write(self._path(record), Results(SCHEMA, [record]))

    def set_aside(self, planned: Iterable[Record]) -> None:
        """Keep these runs' stored outcomes from being shown or reused, without deleting them."""
        for path in filter(Path.exists, map(self._path, planned)):
            (self.folder / "replaced").mkdir(exist_ok=True)
            path.replace(self.folder / "replaced" / path.name)

    def lookup(self, planned: Record) -> Record:
        """`planned` with its stored outcome, or still `missing` if none can be read."""
        path = self._path(planned)
        try:
            return planned.with_outcome_of(completed(_read(path, Results).results[0]))
        except FileNotFoundError:
            return planned
        except (InputError, IndexError):
            return replace(planned, error=f"{path} cannot be read; sweep it again")

    def load(self, to_check: bool = False) -> Loaded:
        """The results that the folder shows, as `history.py` defines them."""
        sweeps, damaged = [], {}
        for path in self._sweep_files():
            try:
                sweeps.append(completed_sweep(_read(path, StoredSweep), path.stem))
            except InputError as error:
                damaged[path] = error
        if not sweeps:
            empty = f"{self.folder} holds no results; give a folder that sweep --out wrote"
            raise next(iter(damaged.values()), InputError(empty))
        for path in damaged:
            log.info("%s cannot be read, so its runs are left out; repeat that sweep", path)
        sweeps.sort(key=lambda sweep: sweep.started)
        current: list[StoredSweep] = []
        outdated: list[Record] = []
        for sweep, edited in latest_sweeps(_surely_current(sweeps) if to_check else sweeps):
            runs: list[Record] = []
            for run in map(self.lookup, sweep.runs):
                is_current = edited.isdisjoint([run.code, *run.checksums.values()])
                (runs if is_current else outdated).append(run)
            current.append(replace(sweep, runs=runs))
        records = add_up(list(name_by_files(current)), outdated)
        return Loaded(document(mark_selected(records)), list(damaged))

    def _headers(self) -> list[_SweepHeader]:
        headers = []
        for path in self._sweep_files():
            with suppress(InputError):
                headers.append(_read(path, _SweepHeader))
        return sorted(headers, key=lambda header: header.started)

    def _sweep_files(self) -> list[Path]:
        return sorted((self.folder / "sweeps").glob("*.json"))

    def _path(self, record: Record) -> Path:
        return self.folder / "records" / f"{Path(record.key).name}.json"


def _surely_current(sweeps: list[StoredSweep]) -> list[StoredSweep]:
    """A check must not pass on runs that sweeping into a new folder might not give.

    Those are the runs of another version of dasuite. They are also those of an earlier mapping from
    Python with the same options, since nothing tells an edited mapping from a second one.
    """
    last_mapping = {sweep.provenance.command: sweep.provenance.mapping for sweep in sweeps}
    same_code = [each for each in sweeps if each.provenance.code == sweeps[-1].provenance.code]
    kept = [s for s in same_code if s.provenance.mapping == last_mapping[s.provenance.command]]
    if len(same_code) < len(sweeps):
        log.info("sweeps by another version of dasuite than the latest sweep's are not checked")
    if len(kept) < len(same_code):
        log.info("only the latest mapping is checked; give dasuite.sweep what varies as keywords")
    return kept


def load_results(path: Path, to_check: bool = False) -> Loaded:
    """From a results folder or a saved JSON document."""
    if not path.exists():
        raise InputError(
            f"{path} does not exist; give a --out folder or a saved --format json file"
        )
    if path.is_dir():
        loaded = Store(path).load(to_check)
    else:
        saved = _read(path, Results)
        records, baseline = [*map(completed, saved.results)], [*map(completed, saved.baseline)]
        loaded = Loaded(replace(saved, results=records, baseline=baseline), [])
    if not loaded.document.results:
        raise InputError(f"{path} holds no results; give the output of a sweep or a run")
    return loaded


def load_several(paths: Sequence[Path]) -> Results:
    """The results of several folders and files, as if each were a later command than the last."""
    documents = {path: load_results(path).document for path in paths}
    if len(documents) == 1:
        return documents[paths[0]]
    results = name_by_folder({path: each.results for path, each in documents.items()})
    _note_disagreements(results)
    records = mark_selected(add_up(list(results.values())))
    return document(records, [record for each in documents.values() for record in each.baseline])


def _note_disagreements(results: dict[Path, list[Record]]) -> None:
    found: dict[Identity, tuple[Path, float]] = {}
    notes = []
    for path, records in results.items():
        for record in records:
            if record.accuracy is None:
                continue
            earlier, accuracy = found.get(key := identity(record), (path, record.accuracy))
            if accuracy != record.accuracy:
                notes.append(f"{record.name} differs between {earlier} and {path}")
            found[key] = path, record.accuracy
    for note in dict.fromkeys(notes):
        log.info("%s; the one given last is shown", note)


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

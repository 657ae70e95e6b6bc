"""What a folder keeps about a sweep besides its runs: its command, and the files that it read."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from uuid import uuid4

from xxhash import xxh3_128

from dasuite.arrays import fingerprint
from dasuite.experiment.code import package_code
from dasuite.experiment.config.sweep_config import Command, Config, Part
from dasuite.experiment.config.yaml_file import shipped_configs
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Input, Provenance
from dasuite.files import relative_path
from dasuite.methods.plugins import origin_of
from dasuite.methods.registry import is_built_in
from dasuite.spec import SWEEP_GROUPS, Execution, Outputs

# These say where and how to work, and not which runs to do.
NOT_PART_OF_A_COMMAND = {*Execution.names(), *Outputs.names(), "data", "device"}


def provenance_of(
    config: Config, runs: Sequence[Sequence[Run]], folder: Path, earlier: Sequence[Provenance]
) -> Provenance:
    """`runs` has the runs of each of the config's parts, and `earlier` the folder's sweeps."""
    assert config.command
    given = config.command.config
    name, mapping, paths_from = "", "", folder
    if not isinstance(given, Path):
        mapping = fingerprint(repr(given))
    elif given.resolve() in map(Path.resolve, shipped_configs().values()):
        name = f"shipped {given.stem}"
    else:
        name, paths_from = relative_path(given, folder), given.parent
    options = _options(config.command, paths_from)
    command = _earlier_command(name, [each for each in earlier if each.options == options], folder)
    inputs = (
        each
        for part, own in zip(config.parts, runs, strict=True)
        for each in (*_plugins(own, folder), *_data_files(part, own, folder))
    )
    return Provenance(
        command=command or uuid4().hex,
        config=name,
        mapping=mapping,
        options=options,
        code=package_code(),
        inputs=list(dict.fromkeys(inputs)),
    )


def _options(command: Command, paths_from: Path) -> str:
    """A fingerprint that is the same from any working directory, and from Python."""

    def spelled(value: object) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(spelled, value))
        # Unlike Path.exists, this does not raise on text that is too long for a path.
        if isinstance(value, str | Path) and os.path.exists(value):  # noqa: PTH110
            return relative_path(Path(value), paths_from)
        return str(value)

    options = dict(command.options)
    for group in SWEEP_GROUPS:
        options |= group.listed(command.options)
    words = [f"{name}={spelled(options[name])}" for name in options.keys() - NOT_PART_OF_A_COMMAND]
    for method in command.methods:
        file, _, name = (method if isinstance(method, str) else method.__name__).rpartition(":")
        words.append(f"{spelled(file)}:{name.lower()}")
    return fingerprint(*sorted(words))


def _earlier_command(config: str, same_options: Sequence[Provenance], folder: Path) -> str | None:
    """The command that this one repeats. If a config of this name is gone, it has moved here."""
    configs = {each.command: each.config for each in same_options}
    same = [command for command, path in configs.items() if path == config]
    moved = [
        command
        for command, path in configs.items()
        if Path(path).name == Path(config).name and not (folder / path).exists()
    ]
    return same[0] if same else moved[0] if len(moved) == 1 else None


def _plugins(runs: Sequence[Run], folder: Path) -> Iterator[Input]:
    for run in {type(run.method): run for run in runs}.values():
        cls = type(run.method)
        if origin := origin_of(run.method):
            path = relative_path(origin.script.path, folder)
            yield Input(path, origin.script.content, run.record.code)
        elif not is_built_in(cls):
            yield Input(f"{cls.__module__}.{cls.__qualname__}", cls.code, run.record.code)


def _data_files(part: Part, runs: Sequence[Run], folder: Path) -> Iterator[Input]:
    """A domain's checksum depends on its task, so an edit is told from the bytes of its file."""
    checksums = {each for run in runs for each in run.record.checksums.items()}
    sources = (source for transfer in part.transfers for source in transfer.domains)
    for name, path in dict.fromkeys((each.name, each.path) for each in sources if each.path):
        content = place = relative_path(path, folder)  # A folder of images is not read again.
        if path.is_file():
            with path.open("rb") as stream:
                content = hashlib.file_digest(stream, xxh3_128).hexdigest()
        for domain, checksum in sorted(checksums):
            # A domain may also be named by its whole path, or as FILE:PART.
            if {domain, domain.rpartition(":")[0]} & {name, str(path)}:
                yield Input(place, content, checksum)

"""What a folder keeps about a sweep besides its runs: its command, and the files that it read."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dasuite.arrays import fingerprint
from dasuite.experiment.config.entries import protocol_options
from dasuite.experiment.config.loading import Config
from dasuite.experiment.config.yaml_file import as_list, shipped_configs
from dasuite.experiment.plan import Run
from dasuite.experiment.records import Input, Provenance
from dasuite.files import relative_path
from dasuite.spec import Execution, Outputs

# These say where and how to work, and not which runs to do.
NOT_PART_OF_A_COMMAND = {*Execution.names(), *Outputs.names(), "data", "device"}


def provenance_of(config: Config, runs: Sequence[Run], folder: Path) -> Provenance:
    """It is the same from any working directory, and from Python."""

    def spelled(value: object) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(spelled, value))
        # Unlike Path.exists, this does not raise on text that is too long for a path.
        if isinstance(value, str | Path) and os.path.exists(value):  # noqa: PTH110
            return relative_path(Path(value), folder)
        return getattr(value, "__name__", str(value))

    given, methods, typed = config.command
    options = {**typed, **protocol_options(typed)}
    words = [f"{name}={spelled(options[name])}" for name in options.keys() - NOT_PART_OF_A_COMMAND]
    for method in as_list(methods):
        file, _, name = spelled(method).rpartition(":")
        words.append(f"{spelled(file)}:{name.lower()}")
    files = {checksum: path for run in runs for checksum, path in run.files.items()}
    found = Provenance(
        options=fingerprint(*sorted(words)),
        inputs=[Input(spelled(path), checksum) for checksum, path in files.items()],
    )
    if not isinstance(given, Path):
        return replace(found, mapping=fingerprint(repr(given)))
    is_shipped = any(map(given.samefile, shipped_configs().values()))
    return replace(found, config=f"shipped {given.stem}" if is_shipped else spelled(given))

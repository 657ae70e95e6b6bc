"""Refusing, before any work is done, output that cannot be made or would overwrite an input."""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from dasuite.errors import InputError
from dasuite.experiment.config.loading import Config
from dasuite.experiment.records import Record
from dasuite.experiment.selection import contest
from dasuite.experiment.tasks import with_images
from dasuite.methods.registry import is_savable
from dasuite.predictor import NOT_SAVABLE


def check_outputs(config: Config, others: Iterable[Path | None]) -> None:
    outputs = config.outputs
    if outputs.probabilities and not outputs.predictions:
        raise InputError("probabilities are columns of the predictions; give --predictions too")
    for entry in config.entries:
        if outputs.save_model and not is_savable(entry.method):
            raise InputError(f"{entry.name} {NOT_SAVABLE} to the class")
    protect(_inputs(config), [*outputs.files, *others])


def _inputs(config: Config) -> Iterator[Path]:
    tasks = (with_images(task, config.loading) for plan in config.plans for task in plan.tasks)
    for source in {source for task in tasks for source in task}:
        yield from source.inputs(config.loading)
    known_labels = config.entries[0].options.get("known_labels")
    for file in (known_labels, config.command.config, config.loading.weights):
        if isinstance(file, str | Path):
            yield Path(file).expanduser()


def protect(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Refuse to write over a file that is read, under any of its names, or to write one twice."""
    written = [path for path in outputs if path]
    for path in written:
        if sum(path.resolve() == other.resolve() for other in written) > 1:
            raise InputError(f"{path} is named for two outputs; give each its own name")
    if existing := [path for path in written if path.exists()]:
        for read, path in product(filter(Path.exists, inputs), existing):
            # Of the kinds of file that are written, only a figure could be one of the images.
            is_image = path.suffix.lower() == ".png" and read.resolve() in path.resolve().parents
            if is_image or path.samefile(read):
                raise InputError(
                    f"{path} is an input, which would be overwritten; choose another name"
                )


def check_one_answer(records: list[Record]) -> None:
    """Predictions and a saved model are those of one candidate on one task."""
    first = [record for record in records if record.trial == 0]
    is_one_choice = first[0].select and len(set(map(contest, first))) == 1
    if len(first) > 1 and not is_one_choice:
        raise InputError(
            "predictions and a saved model need one answer, and this sweep has several; give one "
            "task (--src and --tgt), one protocol, and either one --method or --select consensus"
        )

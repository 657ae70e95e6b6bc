"""`dasuite predict`: a saved model on new rows."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import working
from dasuite.spec import FileOptions, LoadingOptions, Outputs

log = logging.getLogger(__name__)


@click.command("predict")
@click.argument("model", type=Path)
@click.argument("file")
@options.from_spec(Outputs, only=("predictions", "probabilities"))
@options.from_spec(
    FileOptions, only=("tgt_features", "id", "drop", "missing", "encoding", "header", "decimal")
)
@options.from_spec(LoadingOptions, only=("data", "weights", "device"))
@click.option(
    "--accept-drift",
    is_flag=True,
    help="Label every row, even if a column is unlike those that the model was fitted on.",
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE.py",
    help="Run this file first, for a model that holds a plug-in's own fitted state.",
)
def command(
    model: Path, file: str, accept_drift: bool, plugins: tuple[str, ...], **keys: Any
) -> None:
    """Label the rows of FILE with a MODEL from --save-model.

    FILE holds raw rows of the target's kind, in any format that `run` reads, or is an image or a
    folder of images. The predictions go to stdout as CSV, unless --predictions names a file.
    """
    import shutil
    from tempfile import TemporaryFile

    import numpy as np

    from dasuite.data.sources import LoadOptions, locate
    from dasuite.experiment.execution.threads import cores
    from dasuite.experiment.outputs import protect
    from dasuite.experiment.splits import Predicted
    from dasuite.methods.plugins import run_file
    from dasuite.numerics.parallel import spare_cores
    from dasuite.predictor import load_model
    from dasuite.progress import activity
    from dasuite.report.exports import prediction_lines, write_text

    loading, outputs = LoadOptions.of(keys), Outputs.of(keys)
    protect([model, *locate(file).inputs(loading)], outputs.files)
    for plugin in plugins:
        run_file(plugin)
    predictor = load_model(model)
    in_file = FileOptions(**FileOptions.for_side(keys, "target"))

    def blocks() -> Iterator[tuple[int, Predicted, Any]]:
        done = 0
        with activity("Predicting", "row") as progress:
            for rows, ids in predictor.blocks(file, accept_drift, in_file, loading, log.info):
                found = predictor.probabilities(rows) if outputs.probabilities else None
                labels = predictor.classify(rows)
                yield 0, Predicted(done + np.arange(len(rows)), labels, found), ids
                done += len(rows)
                progress.update(len(rows))

    lines = prediction_lines(blocks(), predictor.answers.tolist())
    stdout = sys.stdout  # `working` sends what else is printed to stderr.
    with working(), spare_cores(cores()):
        if outputs.predictions:
            write_text(outputs.predictions, lines)
        else:  # A bad row late in the file must not leave a reader with what looks like an answer.
            with TemporaryFile("w+", encoding="utf-8", newline="") as held:
                held.writelines(lines)
                held.seek(0)
                shutil.copyfileobj(held, stdout)

"""`dasuite sweep`: the methods and tasks of a config."""

from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, running, working
from dasuite.errors import InputError
from dasuite.report.options import SWEEP_OPTIONS, ReportOptions
from dasuite.spec import SWEEP_GROUPS


@click.command("sweep", cls=options.GroupedCommand)
@click.argument("config")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Run this instead of the config's methods; repeatable.",
)
@click.option(
    "--select",
    metavar="RULE",
    help="Choose among all candidates by known-labels or consensus, or within grids by source-cv, "
    "reverse-validation, entropy, snd, mixval, iw-cv, dev, file.py:function or oracle.",
)
@options.from_spec(*SWEEP_GROUPS)
@options.from_spec(ReportOptions, only=SWEEP_OPTIONS)
def command(config: str, methods: tuple[str, ...], **keys: Any) -> None:
    """Run a config's methods over its tasks.

    CONFIG is a YAML file, or the name of a shipped one such as all12, leaderboard, choose or demo.
    An option replaces the config's key of the same name. --src and --tgt replace its tasks.
    """
    from dasuite.experiment.config.loading import load_config
    from dasuite.experiment.pipeline import run_experiment
    from dasuite.experiment.records import notes_of
    from dasuite.report.outputs import sweep_text

    shown = ReportOptions.take(keys, SWEEP_OPTIONS)
    with working():
        loaded = load_config(config, methods, **keys)
        if "distances" in shown.table and not loaded.execution.embeddings:
            raise InputError("--table distances needs the distances; give --embeddings as well")
        done = run_experiment(loaded)
    records, outputs = done.records, loaded.outputs
    notes = notes_of(records)
    text = sweep_text(records, shown)
    # Files are written first, in case stdout is closed. The results print even if that fails.
    try:
        done.require_success()
        if outputs.files:
            from dasuite.report.exports import write_outputs

            with running("the selected candidate"):
                chosen = done.chosen()
                notes = [*chosen.notes(), *notes]
                write_outputs(outputs, chosen)
    finally:
        note(notes)
        click.echo(text)

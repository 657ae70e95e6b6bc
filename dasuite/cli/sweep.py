"""`dasuite sweep`: the methods and tasks of a config."""

from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, working
from dasuite.cli.run import blaming
from dasuite.errors import InputError, RunError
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
    help="Choose among all candidates by consensus, or within grids by source-cv, "
    "reverse-validation or oracle.",
)
@options.from_spec(*SWEEP_GROUPS)
@options.from_spec(ReportOptions, only=SWEEP_OPTIONS)
def command(config: str, methods: tuple[str, ...], **keys: Any) -> None:
    """Run a config's methods over its tasks.

    CONFIG is a YAML file, or the name of a shipped one such as all12, leaderboard, choose or demo.
    An option replaces the config's key of the same name. --src and --tgt replace its tasks.
    """
    from dasuite.experiment.config.sweep_config import load_config
    from dasuite.experiment.sweep import run_sweep
    from dasuite.report.outputs import sweep_text

    shown = ReportOptions.take(keys, SWEEP_OPTIONS)
    with working():
        loaded = load_config(config, methods, **keys)
        loaded.check_outputs()
        if "distances" in shown.table and not loaded.execution.embeddings:
            raise InputError("--table distances needs the distances; give --embeddings as well")
        done = run_sweep(loaded)
    records, outputs = done.records, loaded.outputs
    note(remark for record in records for remark in record.remarks)
    text = sweep_text(records, shown)
    # Files are written first, in case stdout is closed. The results print even if that fails.
    try:
        if failed := [record for record in records if record.status != "ok"]:
            first = f"{failed[0].name} on {failed[0].task}: {failed[0].error}"
            raise RunError(f"{len(failed)} of {len(records)} runs failed, first {first}")
        if outputs.files:
            from dasuite.report.exports import write_outputs

            with working(), blaming("the selected candidate"):
                write_outputs(outputs, done.chosen())
    finally:
        click.echo(text)

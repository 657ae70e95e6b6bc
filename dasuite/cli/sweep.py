"""`dasuite sweep`: the methods and tasks of a config."""

from pathlib import Path

import click

from dasuite.cli.console import FAILED, note, working
from dasuite.cli.options import data_option, format_option


@click.command("sweep")
@click.argument("config")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Run this instead of the config's methods; repeatable.",
)
@click.option(
    "--select", metavar="RULE", help="Choose in grids by source-cv, reverse-validation or oracle."
)
@data_option
@click.option("--jobs", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Store results here, and reuse those already stored.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@format_option
@click.pass_context
def command(
    ctx: click.Context,
    config: str,
    methods: tuple[str, ...],
    select: str | None,
    data: Path | None,
    jobs: int | None,
    out: Path | None,
    scheduler: str | None,
    style: str,
) -> None:
    """Run a config's methods over its tasks.

    CONFIG is a YAML file, or the name of a shipped one such as all12, leaderboard or demo.
    """
    from dasuite.experiment.config.sweep_config import load_config
    from dasuite.experiment.results.records import document
    from dasuite.experiment.sweep import run_sweep
    from dasuite.report.formats import format_results
    from dasuite.report.summary import summarise
    from dasuite.report.tables import sweep_tables

    with working("run") as progress:
        records = run_sweep(
            load_config(config, methods, select), data, jobs, out, scheduler, progress
        )
    note(remark for record in records for remark in record.remarks)
    tables = (table for section in summarise(records) for table in sweep_tables(section))
    click.echo(format_results(document(records), tables, style))
    if failed := [record for record in records if record.status != "ok"]:
        first = f"{failed[0].name} on {failed[0].task}: {failed[0].error}"
        click.echo(f"error: {len(failed)} of {len(records)} runs failed, first {first}", err=True)
        ctx.exit(FAILED)

"""`dasuite run`: one method on one task."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import click

from dasuite.cli.console import note, working
from dasuite.cli.options import (
    OutputFile,
    data_option,
    format_option,
    plot_option,
    preprocess_option,
)
from dasuite.errors import InputError

METHOD_OPTIONS = "dasuite.method_options"


class RunCommand(click.Command):
    """Also has an option for each parameter of the method that is named first."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and not args[0].startswith("-"):
            from dasuite.cli.methods import parameter_options

            ctx.meta[METHOD_OPTIONS] = parameter_options(args[0])
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return super().collect_usage_pieces(ctx)[::-1]  # METHOD comes first

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get(METHOD_OPTIONS, ()), *super().get_params(ctx)]


@click.command("run", cls=RunCommand)
@click.argument("method_name", metavar="METHOD")
@click.option(
    "--src", required=True, multiple=True, metavar="DOMAIN", help="Source; repeat for several."
)
@click.option("--tgt", required=True, metavar="DOMAIN", help="Target.")
@data_option
@preprocess_option
@click.option(
    "--source-per-class", type=int, help="Use at most this many source rows of each class."
)
@click.option(
    "--shots", type=int, help="Label this many target rows of each class; they are not scored."
)
@click.option(
    "--blind", is_flag=True, default=None, help="Hide the target from fitting and preprocessing."
)
@click.option("--trials", type=int, help="Repeat with this many random splits.  [default: 1]")
@click.option("--seed", type=int, help="Seed of the splits and of the method.  [default: 0]")
@click.option("--src-features", metavar="NAME", help="Variable that holds the source's features.")
@click.option(
    "--src-labels", metavar="NAME", help="Variable or column that holds the source's labels."
)
@click.option("--tgt-features", metavar="NAME", help="Variable that holds the target's features.")
@click.option(
    "--tgt-labels", metavar="NAME", help="Variable or column of the target's labels, or none."
)
@click.option(
    "--predictions", type=OutputFile(".csv"), help="Write each scored row's prediction: .csv."
)
@click.option(
    "--save", type=OutputFile(".mat", ".npz"), help="Write the fitted arrays: .mat or .npz."
)
@plot_option
@format_option
def command(
    method_name: str,
    src: tuple[str, ...],
    tgt: str,
    data: Path | None,
    src_features: str | None,
    src_labels: str | None,
    tgt_features: str | None,
    tgt_labels: str | None,
    predictions: Path | None,
    save: Path | None,
    plot: Path | None,
    style: str,
    **values: Any,
) -> None:
    """Run one method on one task.

    METHOD is a name from `dasuite methods`, or file.py:ClassName; `dasuite run METHOD --help` adds
    its parameters. DOMAIN is caltech, amazon, webcam, dslr, another name from `dasuite data list`,
    or a .mat, .npz, .csv or .tsv file.
    """
    from dasuite.data.sources import locate
    from dasuite.data.variables import Names
    from dasuite.experiment.config.entries import single_entry
    from dasuite.experiment.execution.runner import explain
    from dasuite.experiment.protocols.transfers import Transfer, load_transfers
    from dasuite.experiment.results.records import document
    from dasuite.experiment.single import run_trials
    from dasuite.methods.registry import find_method
    from dasuite.report import exports
    from dasuite.report.formats import format_results
    from dasuite.report.tables import run_tables

    given = {
        name.removeprefix("param_"): value for name, value in values.items() if value is not None
    }
    entry = single_entry(find_method(method_name), given)
    sources = tuple(replace(locate(each), names=Names(src_features, src_labels)) for each in src)
    target = replace(locate(tgt), names=Names(tgt_features, tgt_labels))
    inputs = {each.path.resolve() for each in (*sources, target) if each.path}
    for output in filter(None, (predictions, save)):
        if output.resolve() in inputs:
            raise InputError(
                f"{output} is an input, which would be overwritten; choose another name"
            )

    with working(entry.method.step) as progress:
        (transfer,) = load_transfers([Transfer(sources, target)], data)
        steps = count(1)
        try:
            trials = run_trials(transfer, entry, True, lambda: progress(next(steps), None))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise click.ClickException(f"{entry.name} failed: {explain(error)}") from error

    note(remark for record in trials.records for remark in record.remarks)
    tables = run_tables(trials.records, trials.baseline)
    click.echo(format_results(document(trials.records, trials.baseline), tables, style))
    if predictions:
        exports.write_predictions(predictions, trials)
    elif trials.first.split.truth is None and style != "json" and not save:
        note(["give --predictions FILE.csv to keep the target's predicted labels"])
    if save:
        exports.write_run(save, trials)
        note([f"{save} holds the first trial"] * (len(trials.records) > 1))
    if plot:
        from dasuite.report.run_plot import plot_run

        plot_run(plot, trials.first)

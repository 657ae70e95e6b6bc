"""`dasuite run`: one method on one task."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, running
from dasuite.files import require_writable
from dasuite.report.options import RUN_OPTIONS, RunOptions
from dasuite.spec import RUN_GROUPS, Execution, Outputs

METHOD_OPTIONS = "dasuite.method_options"


class RunCommand(options.GroupedCommand):
    """Also has an option for each parameter of the method that is named first."""

    most_used = (
        "src",
        "tgt",
        "src_labels",
        "tgt_labels",
        "known_labels",
        "predictions",
        "save_model",
    )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and not args[0].startswith("-"):
            from dasuite.experiment.config.entries import check_parameter_names
            from dasuite.methods.registry import find_method, name_of

            method = find_method(args[0])
            check_parameter_names(method)
            heading = f"Parameters of {name_of(method)}"
            ctx.meta[METHOD_OPTIONS] = options.method_options(method, heading)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["METHOD [OPTIONS]"]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """A parameter such as `metric` takes the place of the option of that name."""
        own = ctx.meta.get(METHOD_OPTIONS, ())
        taken = {flag for option in own for flag in option.opts}
        return [*own, *(each for each in super().get_params(ctx) if not taken & {*each.opts})]


@click.command("run", cls=RunCommand)
@click.argument("method_name", metavar="METHOD")
@options.from_spec(*RUN_GROUPS)
@click.option(
    "--save",
    cls=options.HeadedOption,
    heading=Outputs.heading,
    type=Path,
    metavar="FILE.mat|FILE.npz",
    help="Write the embeddings.",
)
@options.from_spec(RunOptions, only=RUN_OPTIONS)
@options.from_spec(Execution, only=("jobs",))
def command(method_name: str, save: Path | None, **keys: Any) -> None:
    """Run one method on one task.

    \b
      dasuite run jda --src caltech --tgt amazon
      dasuite run loop --src lab.csv --tgt field.csv --predictions labels.csv

    METHOD is a name from `dasuite methods`, or file.py:ClassName; `dasuite run METHOD --help` adds
    its parameters. DOMAIN is caltech, amazon, webcam, dslr, another name from `dasuite data list`,
    a table or another file of features or texts, or a folder of images.
    """
    from dasuite.experiment.config.loading import single_config
    from dasuite.experiment.diagnostics import diagnose
    from dasuite.experiment.pipeline import run_experiment
    from dasuite.report import exports
    from dasuite.report.outputs import draw_run, run_text

    if save:
        require_writable(save, ".mat", ".npz")
    shown, prefix = RunOptions.take(keys, RUN_OPTIONS), options.PARAMETER_PREFIX
    typed = {key: value for key, value in keys.items() if value is not None}
    parameters = {key.removeprefix(prefix): typed.pop(key) for key in [*typed] if prefix in key}
    with running(method_name):
        config = replace(single_config(method_name, parameters, **typed), with_baseline=True)
        trials = run_experiment(config, also_written=(save, shown.plot))
        diagnostics = diagnose(trials)
        is_relied_on = save or config.outputs.files or trials.records[0].accuracy is None
        note(trials.notes(with_verdict=bool(is_relied_on)))

    records, outputs = trials.records, config.outputs
    if len(records) > 1:
        note(f"{file} holds the first trial" for file in (save, outputs.save_model) if file)
    text = run_text(trials, diagnostics, shown)
    # Files are written first, in case stdout is closed. The results print even if that fails.
    try:
        with running(method_name):
            exports.write_outputs(outputs, trials)
            if save:
                exports.write_run(save, trials)
            draw_run(trials, shown)
    finally:
        click.echo(text)

"""`dasuite run`: one method on one task."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, working
from dasuite.errors import InputError, RunError
from dasuite.report.options import RUN_OPTIONS, RunOptions
from dasuite.spec import RUN_GROUPS, Execution, Outputs, Protocol

METHOD_OPTIONS = "dasuite.method_options"


class RunCommand(options.GroupedCommand):
    """Also has an option for each parameter of the method that is named first."""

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
        return super().collect_usage_pieces(ctx)[::-1]  # METHOD comes first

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
    type=options.OutputFile(".mat", ".npz"),
    help="Write the embeddings.",
)
@options.from_spec(RunOptions, only=RUN_OPTIONS)
@options.from_spec(Execution, only=("jobs",))
def command(method_name: str, save: Path | None, **keys: Any) -> None:
    """Run one method on one task.

    METHOD is a name from `dasuite methods`, or file.py:ClassName; `dasuite run METHOD --help` adds
    its parameters. DOMAIN is caltech, amazon, webcam, dslr, another name from `dasuite data list`,
    a file of features or a folder of images.
    """
    from dasuite.experiment.config.entries import single_entry
    from dasuite.experiment.config.sweep_config import single_config
    from dasuite.experiment.diagnostics import diagnose
    from dasuite.experiment.execution.threads import cores
    from dasuite.experiment.trials import run_trials
    from dasuite.methods.registry import find_method
    from dasuite.report import exports
    from dasuite.report.outputs import draw_run, run_text

    shown = RunOptions.take(keys, RUN_OPTIONS)
    plot, style = shown.plot, shown.format
    prefix = options.PARAMETER_PREFIX
    parameters = {
        key.removeprefix(prefix): value
        for key, value in keys.items()
        if key.startswith(prefix) and value is not None
    }
    with working():
        entry = single_entry(find_method(method_name), parameters, Protocol.given(keys))
        config = single_config(entry, keys)
        config.check_outputs(save, plot)
        task, outputs = config.load_only_task(), config.outputs
        with blaming(entry.name):
            trials = run_trials(
                task,
                entry,
                config.loading,
                outputs.metric,
                with_baseline=True,
                jobs=config.execution.jobs or cores(),
                keep_model=bool(save or plot or outputs.save_model or outputs.probabilities),
            )
            diagnostics = diagnose(trials)

    records = trials.records
    note(remark for record in records for remark in record.remarks)
    if records[0].accuracy is None and style != "json" and not (save or outputs.files):
        note(["give --predictions FILE.csv to keep the target's predicted labels"])
    if len(records) > 1:
        note(f"{file} holds the first trial" for file in (save, outputs.save_model) if file)
    text = run_text(trials, diagnostics, shown)
    # Files are written first, in case stdout is closed. The results print even if that fails.
    try:
        with working(), blaming(entry.name):
            exports.write_outputs(outputs, trials)
            if save:
                exports.write_run(save, trials)
            draw_run(trials, shown)
    finally:
        click.echo(text)


@contextmanager
def blaming(method: str) -> Iterator[None]:
    """Report whatever the block raises as a failure of this method, on one line."""
    from dasuite.experiment.execution.runner import explain

    try:
        yield
    except (InputError, RunError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and error.filename:  # `main` reports these itself.
            raise
        raise RunError(f"{method} failed: {explain(error)}") from error

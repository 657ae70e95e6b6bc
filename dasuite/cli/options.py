"""Options that several commands have. Those that are also a config's keys default to None."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

FORMATS = ("table", "markdown", "latex", "csv", "json")

Command = TypeVar("Command", bound=Callable[..., Any])


class OutputFile(click.Path):
    """A file to write, checked before any work is done."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(str(super().convert(value, param, ctx)))
        if path.suffix.lower() not in self.suffixes:
            self.fail(f"{path} must end in {' or '.join(self.suffixes)}", param, ctx)
        if not (nearest := next(filter(Path.exists, path.absolute().parents))).is_dir():
            self.fail(f"{nearest} is not a folder", param, ctx)
        return path


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add_all(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add_all


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def _columns(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> str | None:
    return ",".join(lists) or None


data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Folder to search first for a benchmark's files.",
)
format_option = click.option(
    "--format",
    "style",
    type=choice(*FORMATS),
    default="table",
    show_default=True,
    help="Output format.",
)
plot_option = click.option(
    "--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Draw a figure: .png, .svg or .pdf."
)
preprocess_option = click.option(
    "--preprocess",
    metavar="STEPS",
    help="Steps such as sum,zscore or l2, or none.  [default: the benchmark's; for your own "
    "files joint, one map for both domains]",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]"
)
id_option = click.option(
    "--id",
    metavar="COLUMN",
    help="Column that identifies the rows; none keeps every column of numbers.",
)
drop_option = click.option(
    "--drop", metavar="COLUMN,...", multiple=True, callback=_columns, help="Columns to leave out."
)
weights_options = together(
    click.option(
        "--weights",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The backbone's weights, from this file in place of the model hub.",
    ),
    click.option("--device", help="Where the backbone runs, such as cuda.  [default: cpu]"),
)
backbone_options = together(
    click.option(
        "--backbone",
        metavar="NAME",
        help="Extract features from images with resnet50, dinov2-small, dinov2-base or any timm "
        "model.  [default for folders: dinov2-small]",
    ),
    weights_options,
)
protocol_options = together(
    preprocess_option,
    click.option(
        "--source-per-class", type=int, help="Use at most this many source rows of each class."
    ),
    click.option(
        "--shots", type=int, help="Label this many target rows of each class; they are not scored."
    ),
    click.option(
        "--blind",
        is_flag=True,
        default=None,
        help="Hide the target from fitting and preprocessing.",
    ),
    click.option("--trials", type=int, help="Repeat with this many splits.  [default: 1]"),
    click.option("--seed", type=int, help="Seed of the splits and of the method.  [default: 0]"),
    click.option(
        "--splits",
        type=choice("random", "official"),
        help="official takes the benchmark's published trials.  [default: random]",
    ),
    click.option("--target-classes", metavar="A,B", help="Keep only these classes in the target."),
)
column_options = together(
    click.option(
        "--src-features", metavar="NAME", help="Variable or sheet of the source's features."
    ),
    click.option(
        "--src-labels", metavar="NAME", help="Variable, column or file of the source's labels."
    ),
    click.option(
        "--tgt-features", metavar="NAME", help="Variable or sheet of the target's features."
    ),
    click.option(
        "--tgt-labels",
        metavar="NAME",
        help="Variable, column or file of the target's labels, or none.",
    ),
    id_option,
    drop_option,
)
prediction_options = together(
    click.option(
        "--predictions", type=OutputFile(".csv"), help="Write each target row's prediction: .csv."
    ),
    click.option(
        "--probabilities",
        is_flag=True,
        default=None,
        help="Add each class's probability to the predictions.",
    ),
)
output_options = together(
    click.option(
        "--metric",
        type=choice("accuracy", "balanced-accuracy"),
        help="The figure to report.  [default: accuracy]",
    ),
    prediction_options,
    click.option(
        "--save-model", type=OutputFile(".npz"), help="Write a model for `dasuite predict`: .npz."
    ),
)

"""Options that several commands have."""

from pathlib import Path
from typing import Any

import click

FORMATS = ("table", "markdown", "latex", "csv", "json")


class OutputFile(click.Path):
    """A file to write, checked before any work is done."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(str(super().convert(value, param, ctx)))
        if path.suffix.lower() not in self.suffixes:
            self.fail(f"{path} must end in {' or '.join(self.suffixes)}", param, ctx)
        return path


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Folder to search first for named domains.",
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
    help="From sum, zscore, l2 and sqrt, or none.  [default: sum,zscore]",
)

"""`dasuite data`: the named domains."""

from pathlib import Path

import click

from dasuite.cli.options import data_option, preprocess_option
from dasuite.data.catalogue import DATASETS, DEMO_NAMES, SURF_NAMES, canonical_name
from dasuite.errors import InputError, unknown

domains_argument = click.argument("domains", nargs=-1)


@click.group("data")
def command() -> None:
    """Download, list and preprocess the named domains."""


@command.command()
@domains_argument
@data_option
def fetch(domains: tuple[str, ...], data: Path | None) -> None:
    """Download DOMAINS (by default the four SURF ones) unless they are here already."""
    from dasuite.data.named import obtain

    names = [canonical_name(text) or text for text in domains or SURF_NAMES]
    for name in names:
        if name not in DATASETS:
            raise unknown("domain to download", name, DATASETS)
    for name in names:
        click.echo(f"{name}: {obtain(DATASETS[name], data)[0]}")


@command.command("list")
@data_option
def list_domains(data: Path | None) -> None:
    """Show each named domain and where it is. Nothing is downloaded."""
    from tabulate import tabulate

    from dasuite.data.named import find, load_named

    lines: list[tuple[object, ...]] = []
    for name, dataset in DATASETS.items():
        found = find(dataset, data)
        lines.append((name, *dataset.shape, str(found[0]) if found else "not downloaded"))
    for name in DEMO_NAMES:
        lines.append(
            (name, *load_named(name, data).features.shape, "built in (demo: distorted digits)")
        )
    click.echo(tabulate(lines, ["Domain", "Rows", "Width", "Where"]))


@command.command()
@domains_argument
@data_option
@preprocess_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="prepared",
    show_default=True,
    help="Folder to write to.",
)
def prepare(domains: tuple[str, ...], data: Path | None, preprocess: str | None, out: Path) -> None:
    """Write the preprocessed features of DOMAINS (by default the four SURF ones) as .mat."""
    from dasuite.data import preprocessing
    from dasuite.data.sources import locate
    from dasuite.report.exports import write_arrays

    asked = None if preprocess is None else preprocessing.parse_steps(preprocess)
    files = {}
    for text in domains or SURF_NAMES:
        domain = locate(text).load("source", data)
        steps = preprocessing.steps_for([domain], asked)
        path = out / f"{Path(domain.name).stem}_{'_'.join(steps) or 'raw'}.mat"
        if path in files:
            raise InputError(
                f"two domains would be written to {path}; prepare them into different folders"
            )
        files[path] = {"fts": preprocessing.preprocess([domain], steps)[0]}
        files[path] |= {} if domain.labels is None else {"labels": domain.labels}
    for path, arrays in files.items():
        write_arrays(path, arrays)
        click.echo(path)

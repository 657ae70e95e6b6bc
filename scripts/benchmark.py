"""Speed, memory and calibration, as Markdown tables of ratios from one run.

It needs the benchmarks' data, skada for `peers`, and skorch too for `networks`. Run it on a quiet
machine.
"""

import time
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from benchmarking import calibration, features, memory, methods, networks, peers, sweeps, tables
from benchmarking.bench import Bench, Line, MeasurementError, built_in_methods
from tabulate import tabulate

import dasuite

PARTS = {
    part.__name__: part
    for part in (
        sweeps.sweeps,
        peers.peers,
        networks.networks,
        methods.office31,
        methods.methods,
        methods.large,
        methods.scaling,
        features.features,
        tables.tables,
        calibration.calibration,
        memory.memory,
    )
}
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--only", multiple=True, metavar="METHOD", help="Just this method; repeatable.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="FOLDER",
    help="Another checkout, which `sweeps`, `office31` and `large` time beside this one.",
)
@click.option(
    "--office31",
    nargs=2,
    type=FILE,
    metavar="AMAZON WEBCAM",
    help="Office-31's feature files.  [default: found under DASUITE_DATA, or else generated]",
)
def main(
    parts: tuple[str, ...],
    only: tuple[str, ...],
    against: Path | None,
    office31: tuple[str, str] | None,
) -> None:
    """Print a table for each of the parts named, or for them all."""
    if against and not (against / "dasuite" / "__main__.py").exists():
        raise click.UsageError(f"--against: {against} is not a checkout of dasuite")
    if unknown := set(only) - set(built_in_methods()):
        raise click.UsageError(f"--only: {min(unknown)} is not in `dasuite methods`")
    for package in filter(None, (dasuite.__path__[0], against and against / "dasuite")):
        compile_dir(package, quiet=1)  # as an installation does; or else each command compiles
    failed = []
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), only, against, office31)
        for name in parts or PARTS:
            lines: list[Line] = []
            start = time.perf_counter()
            try:
                for line in PARTS[name](bench):
                    lines.append(line)
            except (MeasurementError, dasuite.InputError, ImportError) as error:
                click.echo(f"{name} stopped: {error}", err=True)
                failed.append(name)
            if lines:
                table = tabulate(lines, "keys", "pipe", floatfmt=".2f")
                click.echo(f"## {name}\n\n{PARTS[name].__doc__}\n\n{table}\n")
            click.echo(f"{name} took {time.perf_counter() - start:.0f} s", err=True)
    if failed:
        raise click.ClickException(f"incomplete: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""`dasuite data`: the benchmarks' files, the roles in a table, and features from images."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from dasuite.cli import options
from dasuite.cli.console import note, working
from dasuite.errors import InputError
from dasuite.files import require_writable
from dasuite.spec import Domains, FileOptions, LoadingOptions, Protocol, keys_of

if TYPE_CHECKING:
    from dasuite.data.benchmarks import NamedDomain, Splits
    from dasuite.data.sources import DomainSource

COLUMNS = 100  # that the list fits in

data_option = options.from_spec(LoadingOptions, only=("data",))
domains_argument = click.argument("domains", nargs=-1)
benchmark_option = click.option(
    "--benchmark", "benchmarks", multiple=True, metavar="NAME", help="Its domains; repeatable."
)


@click.group("data")
def command() -> None:
    """Inspect your own tables, manage the benchmarks' files, or extract features from images."""


@command.command("list")
@benchmark_option
@data_option
def list_domains(benchmarks: tuple[str, ...], **keys: Any) -> None:
    """Show each benchmark's domains and where they are. Nothing is downloaded."""
    from tabulate import tabulate

    from dasuite.data.benchmarks import NAMES, find_benchmark

    data = LoadingOptions.of(keys).data
    lines, notes = [], []
    for each in map(find_benchmark, benchmarks or NAMES):
        about = f"{each.name}: {','.join(each.preprocess)}. Credit: {each.credit}."
        notes.append(fill(about, COLUMNS, subsequent_indent="  "))
        for member in each.members:
            status, path = _place(member, data)
            lines.append((each.name, member.name, member.entry.rows, each.width, status))
            if path:  # A path is never broken, so that it can be copied.
                notes.append(f"  {path}")
    click.echo(tabulate(lines, ["Benchmark", "Domain", "Rows", "Width", "Status"]))
    click.echo("\nEach benchmark's preprocessing and credit, and the files that were found:")
    click.echo("\n".join(dict.fromkeys(notes)))
    if any("not yet run" in status for *_, status in lines):
        click.echo("Not yet run: the file is known from its public listing, and was never tried.")


def _place(member: "NamedDomain", data: Path | None) -> tuple[str, Path | None]:
    """The domain's status in words, and its file or folder if that was found."""
    from dasuite.data.named import find

    if member.benchmark.archives:
        from dasuite.data.images import find_folder

        path = find_folder(member, data)
    elif member.file:
        try:
            path = found[0] if (found := find(member, data)) else None
        except InputError as error:  # one bad file does not end the list
            note([str(error)])
            return "unreadable", None
    else:
        return "built in (demo: distorted digits)", None
    status = "found" if path else "not downloaded"
    return status if member.entry.checksum else f"{status} (not yet run)", path


@command.command()
@domains_argument
@benchmark_option
@click.option(
    "--splits",
    type=click.Choice(["official"], case_sensitive=False),
    help="Also the published splits.",
)
@data_option
def fetch(
    domains: tuple[str, ...], benchmarks: tuple[str, ...], splits: str | None, **keys: Any
) -> None:
    """Download DOMAINS or benchmarks (by default surf) unless they are here already."""
    from dasuite.data.named import obtain, obtain_splits
    from dasuite.data.sources import LoadOptions

    loading = LoadOptions.of(keys)
    published: dict[str, Splits] = {}
    for source in _sources(domains, benchmarks):
        if not (member := source.named):
            raise InputError(f"{source.name} is not a benchmark's domain; see `dasuite data list`")
        with working():
            if source.holds_images:
                place: object = source.image_folder(loading)
            else:
                place = obtain(member, loading.data)[0] if member.file else "built in"
        click.echo(f"{source.name}: {place}")
        if splits and (own := member.benchmark.splits):
            published |= dict.fromkeys(own.files, own)
    for task, own in published.items():
        with working():
            place = obtain_splits(own, task, loading.data)
        click.echo(f"splits of {task}: {place}")


@command.command()
@domains_argument
@benchmark_option
@data_option
@options.from_spec(Protocol, only=("preprocess",))
@click.option(
    "--out",
    type=Path,
    metavar="FOLDER",
    default="prepared",
    show_default=True,
    help="Folder to write to.",
)
def prepare(
    domains: tuple[str, ...],
    benchmarks: tuple[str, ...],
    preprocess: str | None,
    out: Path,
    **keys: Any,
) -> None:
    """Write the preprocessed features of DOMAINS or benchmarks (by default surf) as .mat."""
    from dasuite.data import preprocessing
    from dasuite.data.named import identify
    from dasuite.data.sources import LoadOptions
    from dasuite.experiment.outputs import protect
    from dasuite.report.exports import write_arrays

    sources, loading, files = _sources(domains, benchmarks), LoadOptions.of(keys), {}
    for source in sources:
        with working():
            domain = source.load("source", loading)
        if preprocess is not None:
            steps = preprocessing.parse_steps(preprocess)
        elif named := source.named or identify(domain, source.path):
            steps = named.benchmark.preprocess
        else:
            raise InputError(
                f"{source.name} is no benchmark's, and the default for other files is fitted to "
                "two domains together; give --preprocess"
            )
        path = out / f"{Path(domain.name).stem}_{'_'.join(steps) or 'raw'}.mat"
        if path in files:
            raise InputError(
                f"two domains would be written to {path}; prepare them into different folders"
            )
        files[path] = {"fts": preprocessing.preprocess([domain], steps)[0].features}
        if domain.labels is not None:
            files[path]["labels"] = domain.labels
    protect((path for source in sources for path in source.inputs(loading)), files)
    for path, arrays in files.items():
        write_arrays(path, arrays)
        click.echo(path)


@command.command()
@click.argument("folder")
@options.from_spec(LoadingOptions, only=("backbone", "weights", "device", "data"))
@click.option("--out", required=True, type=Path, metavar="FILE.npz", help="File to write.")
def extract(folder: str, out: Path, **keys: Any) -> None:
    """Write the features of a FOLDER of images, or of a benchmark's domain, to a file."""
    from dasuite.data.sources import LoadOptions, as_images, locate
    from dasuite.experiment.outputs import protect
    from dasuite.report.exports import write_features

    require_writable(out, ".npz")
    source, loading = as_images(locate(folder)), LoadOptions.of(keys)
    if not source.holds_images:
        raise InputError(f"{folder} is not a folder; give one that holds images")
    protect(filter(None, [loading.weights]), [out])
    with working():
        domain = source.load("source", loading)
    write_features(out, domain)
    note(domain.notes)
    click.echo(f"{out}: {len(domain.features)} images, {domain.width} features")


@command.command(cls=options.GroupedCommand)
@click.argument("source", required=False)
@click.argument("target", required=False)
@options.from_spec(Domains, FileOptions, only=("file", "domain_column", *keys_of(FileOptions)))
def inspect(source: str | None, target: str | None, **keys: Any) -> None:
    """Show each column's role, gaps and values, and any open questions. Nothing is fitted.

    SOURCE and TARGET are files. With --file they are values of the domain column, and by default
    all the domains are shown.
    """
    from tabulate import tabulate

    from dasuite.data.assembly import fit_tables, require_named_columns, with_matrices
    from dasuite.data.domain import Domain
    from dasuite.data.sources import LoadOptions, read_tasks
    from dasuite.data.tables.inspection import column_lines
    from dasuite.experiment.config.task_list import domains_to_inspect

    with working():
        (given,) = read_tasks([domains_to_inspect(source, target, keys)], LoadOptions())
        require_named_columns(given)
        items = with_matrices(given)
        fits = fit_tables(items)
    for fit in fits:
        click.echo(tabulate(column_lines(fit), "firstrow", disable_numparse=True) + "\n")
    for item in items:
        if isinstance(item, Domain):
            click.echo(f"{item.name}: {item.rows} rows, {item.width} features; {item.roles}")
    questions = dict.fromkeys(f"Question: {each}" for fit in fits for each in fit.questions)
    click.echo("\n".join(questions) or "No questions.")


def _sources(domains: tuple[str, ...], benchmarks: tuple[str, ...]) -> list["DomainSource"]:
    """A word may be a benchmark's name too. With one --benchmark, the others are its domains."""
    from dasuite.data.benchmarks import DEFAULT, NAMES, find_benchmark
    from dasuite.data.sources import DomainSource, locate

    within = find_benchmark(benchmarks[0]) if domains and len(benchmarks) == 1 else None
    sources: list[DomainSource] = []
    for word in domains if within else (*domains, *benchmarks) or (DEFAULT,):
        if word.lower() in NAMES or word in benchmarks:
            sources += map(DomainSource.of, find_benchmark(word).members)
        else:
            sources.append(locate(word, also_known=NAMES, within=within))
    return sources

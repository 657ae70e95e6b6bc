"""What tables call a record's benchmark, domains and task."""

from pathlib import PurePath

from dasuite.data.benchmarks import (
    DEFAULT,
    NAMES,
    Benchmark,
    NamedDomain,
    find_benchmark,
    find_domain,
    recognise,
)
from dasuite.experiment.results.records import Record, TaskName

DEMO = "demo"


def built_in(record: Record) -> Benchmark | None:
    return find_benchmark(record.benchmark) if record.benchmark in NAMES else None


def member_of(record: Record, domain: str) -> NamedDomain | None:
    """The built-in domain that one of the record's domains is, if it is one."""
    if domain not in record.known_as:
        return None
    if benchmark := built_in(record):
        return benchmark.member(record.known_as[domain])
    return recognise(record.checksums.get(domain, "none")) or find_domain(domain)


def members_of(record: Record) -> list[NamedDomain | None]:
    """Each source's, then the target's."""
    return [member_of(record, domain) for domain in (*record.sources, record.target)]


def altered(record: Record) -> list[str]:
    """The domains that are a benchmark's by name or by features, but not in all their content."""
    return [
        name
        for name, checksum in record.checksums.items()
        if (member := member_of(record, name))
        and not member.benchmark.archives  # whose checksum is of the images, not their features
        and checksum != (member.entry.checksum or checksum)
        and checksum != member.entry.features_checksum
    ]


def is_demo(record: Record) -> bool:
    return any(member and member.benchmark.name == DEMO for member in members_of(record))


def benchmark_title(record: Record) -> str:
    """Empty for files that belong to no benchmark. Demo data always says that it is."""
    names = record.benchmark.split("+")
    if set(names) <= set(NAMES):
        titles = [find_benchmark(name).title for name in names if name != DEMO]
    else:
        titles = [record.benchmark] if record.benchmark else []
    return ", ".join(
        filter(None, [" and ".join(titles), find_benchmark(DEMO).title * is_demo(record)])
    )


def domain_heading(record: Record, domain: str) -> str:
    """The user's own name for a domain. A built-in name or a file's gives way to the initial."""
    member = member_of(record, domain)
    if member is None:
        return domain
    is_file = bool(PurePath(domain).suffix)
    if member.benchmark.name not in (record.benchmark, DEFAULT, DEMO):
        return member.name if is_file else domain
    return member.entry.short if is_file or domain == member.name else domain


def heading(record: Record) -> str:
    """C->A for caltech->amazon."""
    sources = tuple(domain_heading(record, source) for source in record.sources)
    return str(TaskName(sources, domain_heading(record, record.target)))


def legend(records: list[Record]) -> list[str]:
    """What the initials stand for, unless they are the default benchmark's, which all know."""
    entries = {
        member.entry.short: member.entry.name
        for record in records
        for domain in (*record.sources, record.target)
        if (member := member_of(record, domain))
        and member.benchmark.name != DEFAULT
        and domain_heading(record, domain) == member.entry.short
    }
    return [", ".join(map(" = ".join, entries.items())) + "."] if entries else []


def paper_order(record: Record) -> list[int]:
    """The benchmark's order of tasks; by target if there are several sources. Others come last."""
    members = [member for member in members_of(record) if member]
    if len(members) <= len(record.sources) or len({each.benchmark for each in members}) > 1:
        return [2]
    benchmark, pair = members[0].benchmark, tuple(members)
    if pair in benchmark.pairs:
        return [0, benchmark.pairs.index(pair)]
    return [1, benchmark.members.index(members[-1])]

"""A transfer made ready for methods: features preprocessed and labels encoded."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, is_sparse
from dasuite.data.classes import encode_domains, rows_of_classes
from dasuite.data.columns import Columns
from dasuite.data.domain import Domain
from dasuite.data.labels import Encoding, class_counts
from dasuite.data.named import identify
from dasuite.data.overlap import check_overlap
from dasuite.data.preprocessing import Prepared, has_standard_units, preprocess, steps_for
from dasuite.errors import InputError
from dasuite.experiment.protocols.tasks import Transfer
from dasuite.fitted import Map


@dataclass(frozen=True, eq=False)
class Pair:
    names: tuple[str, ...]  # here and below: each source, then the target
    features: tuple[Matrix, ...]
    widths: list[int]  # before preprocessing, which reduces wide sparse features
    checksums: tuple[str, ...]
    preprocess: tuple[str, ...]
    encoding: Encoding
    notes: tuple[str, ...]
    target_rows: Indices  # where in its file each of the target's rows is
    backbone: Mapping[str, str]
    target_map: Map  # from raw target rows to `features[-1]`
    columns: Columns  # by which new rows of the target's kind are read
    ids: AnyArray | None  # of the target's rows, as in its file
    roles: Mapping[str, str]  # by domain, for the header
    unmatched: str  # how the target's headings differ from the source's, if the widths do

    @property
    def steps(self) -> tuple[tuple[str, ...], ...]:
        return (self.preprocess,) * len(self.names)


class Preparer:
    """Makes pairs. Those that would preprocess a domain alike share one copy of it."""

    def __init__(self) -> None:
        self._preprocess = cache(preprocess)
        self.pair = cache(self._pair)

    def _pair(
        self,
        transfer: Transfer[Domain],
        asked: tuple[str, ...] | None,
        blind: bool,
        usual: tuple[str, ...] | None = None,
        target_classes: tuple[str, ...] = (),
    ) -> Pair:
        """The steps are those `asked` for, or else the `usual` ones of the task's benchmark."""
        whole = transfer.domains
        *sources, target = whole
        _check_sources(sources)
        target_rows = np.arange(target.rows)
        if target_classes:
            target_rows = rows_of_classes(target, target_classes)
            assert target.labels is not None
            features, labels = target.features[target_rows], target.labels[target_rows]
            target = replace(target, features=features, labels=labels)
        domains = (*sources, target)
        encoding, notes = encode_domains(sources, target, confirmed=bool(target_classes))
        notes += check_overlap(sources, whole[-1], encoding, target_rows)
        steps = steps_for(whole, asked, _lent_steps(whole) if usual is None else usual)
        blind = blind and target.width == sources[0].width
        notes += _check_standardised(whole, steps, blind)
        prepared = self._prepared(domains, steps, blind)
        numbers = (*encoding.sources, encoding.target)
        columns = target.columns or Columns(target.width)
        return Pair(
            names=tuple(domain.name for domain in domains),
            features=tuple(each.features for each in prepared),
            widths=[domain.width for domain in domains],
            checksums=tuple(domain.checksum for domain in whole),
            preprocess=steps,
            encoding=encoding,
            notes=(*notes, *(note for domain in domains for note in domain.notes)),
            target_rows=target_rows,
            backbone=target.backbone,
            target_map=prepared[-1].map,
            columns=replace(columns, sparse=is_sparse(target.features)),
            ids=target.ids,
            roles={
                domain.name: _describe(domain, own, encoding)
                for domain, own in zip(domains, numbers, strict=True)
                if domain.roles
            },
            unmatched=target.unmatched,
        )

    def _prepared(
        self, domains: tuple[Domain, ...], steps: tuple[str, ...], blind: bool
    ) -> list[Prepared]:
        if blind:
            return self._preprocess(domains, steps, True)
        together = "joint" in steps or any(is_sparse(domain.features) for domain in domains)
        found = []
        for domain in domains:
            peers = (
                [each for each in domains if each.width == domain.width] if together else [domain]
            )
            peers.sort(key=lambda each: each.checksum)  # so that both directions are one fit
            found.append(self._preprocess(tuple(peers), steps, False)[peers.index(domain)])
        return found


def _describe(domain: Domain, numbers: Labels | None, encoding: Encoding) -> str:
    counts = "" if numbers is None else f"; {class_counts(numbers, encoding.names)}"
    return domain.roles + counts


def _lent_steps(domains: Sequence[Domain]) -> tuple[str, ...] | None:
    """A benchmark's domain beside a standardised file goes through its benchmark's steps."""
    raw = [domain for domain in domains if not domain.is_standardised]
    if len(raw) == len(domains):
        return None
    steps = {named.benchmark.preprocess if named else () for named in map(identify, raw)}
    return steps.pop() if len(steps) == 1 and "zscore" in min(steps) else None


def _check_sources(sources: Sequence[Domain]) -> None:
    if len({source.width for source in sources}) > 1:
        widths = ", ".join(f"{source.name} has {source.width}" for source in sources)
        causes = "".join(f"; {source.unmatched}" for source in sources if source.unmatched)
        raise InputError(
            f"the sources differ in width ({widths}){causes}; give sources with the same features"
        )
    for name, count in Counter(source.name for source in sources).items():
        if count > 1:
            raise InputError(f"the source {name} is repeated; give each source once")


def _check_standardised(
    domains: Sequence[Domain], steps: tuple[str, ...], blind: bool
) -> list[str]:
    """The source's statistics suit the target only if both arrive in the same state."""
    done = [domain.name for domain in domains if domain.is_standardised]
    mixed = bool(done and steps) and not all(map(has_standard_units, domains))
    if blind and mixed and "zscore" in steps:
        raise InputError(
            f"only {', '.join(done)} is already standardised, and blind applies the source's "
            "statistics to both sides; give raw features for both"
        )
    if blind and domains[-1].name in done:
        return [
            f"{domains[-1].name} is already standardised, so it holds target statistics: "
            "this is not fully blind"
        ]
    left = not steps or steps[-1] == "zscore"
    return [f"{name} is already standardised, and is left as it is" for name in done if left]

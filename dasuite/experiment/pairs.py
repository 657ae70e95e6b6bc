"""A transfer made ready for methods: features preprocessed and labels encoded."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix, is_sparse
from dasuite.data.classes import encode_domains, rows_of_classes, with_source_classes
from dasuite.data.domain import Domain
from dasuite.data.labels import Encoding
from dasuite.data.overlap import check_overlap
from dasuite.data.preprocessing import Prepared, has_standard_units, preprocess, steps_for
from dasuite.data.tables.schema import Schema
from dasuite.errors import InputError
from dasuite.experiment.class_choice import ALL_CLASSES, ClassChoice
from dasuite.experiment.columns import column_report, fill_gaps
from dasuite.experiment.tasks import Transfer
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
    columns: Schema  # by which new rows of the target's kind are read
    ids: AnyArray | None  # of the target's rows, as in its file
    roles: Mapping[str, str]  # by domain, for the header
    left_out: Mapping[str, str]  # the columns that are not features, and why
    filled: Mapping[str, int]  # how many gaps each column had, in all the domains

    @property
    def steps(self) -> tuple[tuple[str, ...], ...]:
        return (self.preprocess,) * len(self.names)


class Preparer:
    """Makes pairs. Those that would preprocess a domain alike share one copy of it."""

    def __init__(self) -> None:
        self._preprocess = cache(preprocess)
        self._fill_gaps = cache(fill_gaps)
        self._with_source_classes = cache(with_source_classes)
        self.pair = cache(self._pair)

    def _pair(
        self,
        transfer: Transfer[Domain],
        asked: tuple[str, ...] | None,
        blind: bool,
        usual: tuple[str, ...] | None = None,
        classes: ClassChoice = ALL_CLASSES,
        trusts_labels: bool = False,
    ) -> Pair:
        """The steps are those `asked` for, or else the `usual` ones of the task's benchmark."""
        _check_sources(transfer.sources)
        blind = blind and transfer.target.width == transfer.sources[0].width
        whole, schema = self._fill_gaps(transfer.domains, blind)
        *sources, target = whole
        target_rows = np.arange(target.rows)
        if classes.target:
            target_rows = rows_of_classes(target, classes.target)
            target = target.with_rows(target_rows)
        if classes.source:
            # Labels that are numbered differently, or a copied domain, show only in the whole.
            _encoded(
                sources, whole[-1], target_rows, ClassChoice(target=classes.target), trusts_labels
            )
            sources = self._with_source_classes(tuple(sources), classes.source)
        encoding, notes = _encoded(sources, whole[-1], target_rows, classes, trusts_labels)
        if classes.shift:
            if encoding.target is None:
                raise InputError(f"{target.name} has no labels to thin by; leave label_shift out")
            kept = classes.shift.kept_rows(encoding.target)
            target, target_rows = target.with_rows(kept), target_rows[kept]
            encoding = encoding._replace(target=encoding.target[kept])
        domains = (*sources, target)
        steps = steps_for(whole, asked, usual)
        notes += _check_standardised(whole, steps, blind)
        prepared = self._prepared(domains, steps, blind)
        if encoding.target is None and not (classes.open_set or trusts_labels):
            notes += _note_on_far_rows(domains, prepared)
        report = column_report(transfer.domains, encoding)
        notes += report.notes
        return Pair(
            names=tuple(domain.name for domain in domains),
            features=tuple(each.features for each in prepared),
            widths=[domain.width for domain in domains],
            checksums=tuple(domain.checksum for domain in transfer.domains),
            preprocess=steps,
            encoding=encoding,
            notes=(*notes, *(note for domain in domains for note in domain.notes)),
            target_rows=target_rows,
            backbone=target.backbone,
            target_map=prepared[-1].map,
            columns=schema,
            ids=target.ids,
            roles=report.roles,
            left_out=report.left_out,
            filled=report.filled,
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


def _encoded(
    sources: Sequence[Domain],
    whole_target: Domain,
    target_rows: Indices,
    classes: ClassChoice,
    trusted: bool,
) -> tuple[Encoding, list[str]]:
    """The encoding of the sources' labels and those at `target_rows`, checked, with its notes."""
    target = whole_target.with_rows(target_rows) if classes.target else whole_target
    encoding, notes = encode_domains(
        sources, target, bool(classes.target), trusted, classes.open_set
    )
    notes += [] if trusted else check_overlap(sources, whole_target, encoding, target_rows)
    return encoding, notes


def _note_on_far_rows(domains: Sequence[Domain], prepared: Sequence[Prepared]) -> list[str]:
    from dasuite.models.remoteness import far_group_share

    *sources, target = (each.features for each in prepared)
    if domains[0].width != domains[-1].width:
        return []
    if not (share := far_group_share(np.vstack(sources), target)):
        return []
    return [
        f"{share:.0%} of the rows of {domains[-1].name} lie together, far from every class of the "
        "source; if they may be of another class, --open-set lets loop answer unknown"
    ]


def _check_sources(sources: Sequence[Domain]) -> None:
    if len({source.width for source in sources}) > 1:
        widths = ", ".join(f"{source.name} has {source.width}" for source in sources)
        raise InputError(
            f"the sources differ in width ({widths}); give sources with the same features"
        )
    for name, count in Counter(source.name for source in sources).items():
        if count > 1:
            raise InputError(f"the source {name} is repeated; give each source once")


def _check_standardised(
    domains: Sequence[Domain], steps: tuple[str, ...], blind: bool
) -> list[str]:
    """Note the domains that came standardised. Under `blind`, refuse one beside a raw domain."""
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

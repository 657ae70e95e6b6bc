"""A task's domains made ready for methods: features preprocessed and labels encoded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels, Matrix, is_sparse, read_only
from dasuite.data.classes import encode_domains, rows_of_classes, with_source_classes
from dasuite.data.domain import Domain
from dasuite.data.labels import Encoding
from dasuite.data.overlap import check_overlap
from dasuite.data.preprocessing import (
    Prepared,
    apply_map,
    has_standard_units,
    preprocess,
    steps_for,
)
from dasuite.data.tables.schema import Schema
from dasuite.data.text.features import WithText
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError
from dasuite.experiment.class_choice import ClassChoice
from dasuite.experiment.columns import ColumnReport, column_report, fill_gaps
from dasuite.experiment.tasks import LoadedTask
from dasuite.fitted import Map


class HeldOut(NamedTuple):
    """Target rows that the rest of a pair knows nothing of."""

    rows: Indices  # where they are in the file
    features: Matrix
    truth: Labels | None


@dataclass(frozen=True, eq=False)
class Pair:
    names: tuple[str, ...]  # here and below: each source, then the target
    features: tuple[Matrix, ...]
    widths: list[int]  # before preprocessing, which reduces wide sparse features
    checksums: tuple[str, ...]
    preprocess: tuple[str, ...]
    encoding: Encoding
    target_rows: Indices  # where in its file each of the target's rows is, in ascending order
    held_out: HeldOut | None
    ids: tuple[Indices, AnyArray] | None  # each row of the target's file, and its id
    texts: Texts | None  # of the target's whole file
    target_map: Map | WithText  # from raw target rows to `features[-1]`
    columns: Schema  # by which new rows of the target's kind are read
    report: ColumnReport
    open_set: bool

    @cached_property
    def notes(self) -> list[str]:
        """The report's notes, and one on far rows. Finding those can take as long as a fit."""
        if self.open_set or self.encoding.target is not None or len(set(self.widths)) > 1:
            return self.report.notes
        from dasuite.models.remoteness import far_group_share

        *sources, target = self.features
        if not (share := far_group_share(np.vstack(sources), target)):
            return self.report.notes
        return [
            *self.report.notes,
            f"{share:.0%} of the rows of {self.names[-1]} lie together, far from every class of "
            "the source; if they may be of another class, --open-set lets loop answer unknown",
        ]

    def ids_at(self, file_rows: Indices) -> AnyArray | None:
        if self.ids is None:
            return None
        rows, ids = self.ids
        return ids[np.searchsorted(rows, file_rows)]

    def on_target_rows(self, file_rows: Indices) -> "Pair":
        """The pair with only these of its target's rows, preprocessed as they were."""
        kept = np.isin(self.target_rows, file_rows)
        return replace(
            self,
            features=(*self.features[:-1], read_only(self.features[-1][kept])),
            encoding=_on_rows(self.encoding, kept),
            target_rows=self.target_rows[kept],
        )


class Preparer:
    """Makes pairs. Those that would preprocess a domain alike share one copy of it."""

    def __init__(self, trusts_labels: bool) -> None:
        self.trusts_labels = trusts_labels
        self._preprocess = cache(preprocess)
        self._fill_gaps = cache(fill_gaps)
        self._with_source_classes = cache(with_source_classes)
        self.pair = cache(self._pair)

    def _pair(
        self, task: LoadedTask, asked: tuple[str, ...] | None, blind: bool, classes: ClassChoice
    ) -> Pair:
        """The steps are those `asked` for, or else the usual ones of the task's benchmark."""
        _check_sources(task.domains[:-1])
        blind = blind and task.domains[-1].width == task.domains[0].width
        whole, schema = self._fill_gaps(task.domains, blind)
        *sources, target = whole
        kept = rows_of_classes(target, classes.target) if classes.target else np.arange(target.rows)
        if classes.source:
            # Labels that are numbered differently, or a copied domain, show only in the whole.
            self._encoded(sources, target, kept, ClassChoice(target=classes.target))
            sources = self._with_source_classes(tuple(sources), classes.source)
        encoding, notes = self._encoded(sources, target, kept, classes)
        if classes.shift:
            if encoding.target is None:
                raise InputError(f"{target.name} has no labels to thin by; leave label_shift out")
            thinned = classes.shift.kept_rows(encoding.target)
            kept, encoding = kept[thinned], _on_rows(encoding, thinned)
        domains, report = (*sources, _part(target, kept)), column_report(task.domains, encoding)
        if classes.holdout:
            truth = encoding.target
            is_held = classes.holdout.is_held_out(np.zeros_like(kept) if truth is None else truth)
            held, kept, raw = kept[is_held], kept[~is_held], task.domains[-1]
            held_labels, encoding = _on_rows(encoding, is_held).target, _on_rows(encoding, ~is_held)
            # Even the medians that fill gaps must not come from the rows that are held out.
            (*sources, seen), schema = fill_gaps((*task.domains[:-1], raw.with_rows(kept)), blind)
            if classes.source:
                sources = with_source_classes(sources, classes.source)
            domains = (*sources, seen)
        steps = steps_for(whole, asked, task.preprocess)
        notes += _check_standardised(whole, steps, blind)
        prepared = self._prepared(domains, steps, blind)
        held_out = None
        if classes.holdout:
            rows = raw.features[held] if schema.sparse else schema.filled(raw.features[held])
            rows = apply_map(prepared[-1].map, rows, raw.texts and raw.texts[held])
            held_out = HeldOut(raw.file_rows[held], read_only(rows), held_labels)
        notes += [*report.notes, *(note for domain in domains for note in domain.notes)]
        return Pair(
            names=tuple(domain.name for domain in domains),
            features=tuple(each.features for each in prepared),
            widths=[domain.width for domain in domains],
            checksums=tuple(domain.checksum for domain in task.domains),
            preprocess=steps,
            encoding=encoding,
            target_rows=target.file_rows[kept],
            held_out=held_out,
            ids=None if target.ids is None else (target.file_rows, target.ids),
            texts=target.texts,
            target_map=prepared[-1].map,
            columns=schema,
            report=report._replace(notes=notes),
            open_set=classes.open_set,
        )

    def _encoded(
        self, sources: Sequence[Domain], target: Domain, kept: Indices, classes: ClassChoice
    ) -> tuple[Encoding, list[str]]:
        """The encoding of the sources' labels and the target's `kept` ones, with its notes."""
        encoding, notes = encode_domains(
            sources, _part(target, kept), bool(classes.target), self.trusts_labels, classes.open_set
        )
        return encoding, notes + check_overlap(sources, target, encoding, kept)

    def _prepared(
        self, domains: tuple[Domain, ...], steps: tuple[str, ...], blind: bool
    ) -> list[Prepared]:
        if blind:
            return self._preprocess(domains, steps, True)
        together = "joint" in steps or any(is_sparse(x.features) or x.texts for x in domains)
        found = []
        for domain in domains:
            peers = [x for x in domains if x.width == domain.width] if together else [domain]
            peers.sort(key=lambda each: each.checksum)  # so that both directions are one fit
            found.append(self._preprocess(tuple(peers), steps, False)[peers.index(domain)])
        return found


def _on_rows(encoding: Encoding, rows: AnyArray) -> Encoding:
    """The encoding with the labels of only these target rows, if the target has any."""
    return encoding if encoding.target is None else encoding._replace(target=encoding.target[rows])


def _part(domain: Domain, rows: Indices) -> Domain:
    """A whole domain stays the same object, by which its preprocessing is shared."""
    return domain if len(rows) == domain.rows else domain.with_rows(rows)


def _check_sources(sources: Sequence[Domain]) -> None:
    if len({source.width for source in sources}) > 1:
        widths = ", ".join(f"{source.name} has {source.width}" for source in sources)
        raise InputError(f"the sources differ in width ({widths}); give them the same features")
    names = [source.name for source in sources]
    if len(set(names)) < len(names):
        raise InputError(f"the source {max(names, key=names.count)} is repeated; give it once")


def _check_standardised(
    domains: Sequence[Domain], steps: tuple[str, ...], blind: bool
) -> list[str]:
    """Note the domains that came standardised. Under `blind`, refuse one beside a raw domain."""
    done = [domain.name for domain in domains if domain.is_standardised]
    if blind and done and "zscore" in steps and not all(map(has_standard_units, domains)):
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

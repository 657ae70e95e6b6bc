"""A transfer made ready for methods: features preprocessed and labels encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix
from dasuite.data.domain import Domain
from dasuite.data.labels import MAX_CLASSES, Encoding, encode
from dasuite.data.preprocessing import DEFAULT_STEPS, is_standardised, preprocess, steps_for
from dasuite.data.variables import HOW_TO_NAME
from dasuite.errors import InputError, unknown
from dasuite.experiment.protocols.transfers import Transfer, aligned
from dasuite.fitted import Chain, Fitted, Map


@dataclass(frozen=True, eq=False)
class Pair:
    names: tuple[str, ...]  # here and below: each source, then the target
    features: tuple[Matrix, ...]
    checksums: tuple[str, ...]
    preprocess: tuple[str, ...]  # the protocol's steps
    steps: tuple[tuple[str, ...], ...]  # those that each domain went through
    encoding: Encoding
    notes: tuple[str, ...]
    target_rows: Indices  # where in its file each of the target's rows is
    backbone: Mapping[str, str]
    target_map: Map = field(default_factory=Chain)  # from raw target rows to `features[-1]`
    columns: Fitted | None = None
    ids: AnyArray | None = None  # of the target's rows, as in its file
    roles: Mapping[str, str] = field(default_factory=dict)  # by domain, for the header

    @property
    def widths(self) -> list[int]:
        return [rows.shape[1] for rows in self.features]


class Preparer:
    """Makes pairs, preprocessing each domain once however many pairs it is in."""

    def __init__(self) -> None:
        self._on_its_own = cache(lambda domain, steps: preprocess([domain], steps)[0])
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
        domains = [
            aligned(each, transfer.sources[0]) for each in (*transfer.sources, transfer.target)
        ]
        *sources, target = domains
        _check_domains(sources, target)
        names, checksums = tuple(d.name for d in domains), tuple(d.checksum for d in domains)
        ids, target_rows = target.ids, np.arange(len(target.features))
        if target_classes:
            target_rows = rows_of_classes(target, target_classes)
            assert target.labels is not None
            target = domains[-1] = replace(
                target,
                features=target.features[target_rows],
                labels=target.labels[target_rows],
            )
        asked = usual if asked is None and usual != DEFAULT_STEPS else asked
        encoding, notes = _encode(sources, target)
        if blind and target.width == sources[0].width:
            steps = [steps_for(sources, asked)] * len(domains)
            notes += _check_blind(sources, target, steps[0])
            features = preprocess(sources, steps[0], also=[target])
        else:
            steps = [steps_for([domain], asked) for domain in domains]
            features = list(map(self._on_its_own, domains, steps))
        notes += [note for domain in domains for note in domain.notes]
        if asked is None:
            notes += [
                f"{domain.name}: skipped 'sum', as features with negative values are not histograms"
                for domain, applied in zip(domains, steps, strict=True)
                if "sum" not in applied
            ]
        return Pair(
            names=names,
            features=tuple(features),
            checksums=checksums,
            preprocess=DEFAULT_STEPS if asked is None else asked,
            steps=tuple(steps),
            encoding=encoding,
            notes=tuple(notes),
            target_rows=target_rows,
            backbone=target.backbone,
            ids=ids,
        )


def rows_of_classes(target: Domain, classes: tuple[str, ...]) -> Indices:
    if target.labels is None:
        raise InputError(
            f"{target.name} has no labels to keep classes by; leave target_classes out"
        )
    encoding = encode([target.labels], np.array(classes))
    for absent in encoding.names[encoding.classes :]:
        known = map(str, encoding.names[: encoding.classes])
        raise InputError(f"target_classes: {unknown(f'class of {target.name}', absent, known)}")
    assert encoding.target is not None
    return np.flatnonzero(np.isin(encoding.sources[0], encoding.target))


def _check_domains(sources: Sequence[Domain], target: Domain) -> None:
    if len({source.width for source in sources}) > 1:
        widths = ", ".join(f"{source.name} has {source.width}" for source in sources)
        raise InputError(
            f"the sources differ in width ({widths}); give sources with the same features"
        )
    names = [source.name for source in sources]
    for source in sources:
        if names.count(source.name) > 1:
            raise InputError(f"the source {source.name} is repeated; give each source once")
        if (source.name, source.checksum) == (target.name, target.checksum):
            raise InputError(
                f"{target.name} is both source and target, so the method would see the labels "
                "that are scored; give two different domains"
            )


def _encode(sources: Sequence[Domain], target: Domain) -> tuple[Encoding, list[str]]:
    labels = []
    for source in sources:
        if source.labels is None:
            raise InputError(
                f"{source.name} has no labels, which a source needs; "
                f"name them {HOW_TO_NAME.format('labels')}"
            )
        labels.append(source.labels)
    encoding = encode(labels, target.labels)
    name = "+".join(source.name for source in sources)
    if not 2 <= encoding.classes <= MAX_CLASSES:
        raise InputError(
            f"{name} has {encoding.classes} distinct label(s); give from 2 to {MAX_CLASSES} classes"
        )
    known, unseen = encoding.names[: encoding.classes], encoding.names[encoding.classes :]
    if encoding.target is None or not unseen:
        return encoding, []
    wrong = int(np.count_nonzero(encoding.target >= encoding.classes))
    if wrong == len(encoding.target):
        raise InputError(
            f"{name} ({_some(known)}) and {target.name} ({_some(unseen)}) have no label in common; "
            "use the same labels in both, or give the target's labels as none"
        )
    lacking = f"{target.name} has classes that {name} lacks ({_some(unseen)})"
    return encoding, [f"{lacking}; their {wrong} rows count as wrong"]


def _some(labels: Sequence[object]) -> str:
    return ", ".join(map(repr, labels[:5])) + (", ..." if len(labels) > 5 else "")


def _check_blind(sources: Sequence[Domain], target: Domain, steps: tuple[str, ...]) -> list[str]:
    """The source's statistics suit the target only if both arrive in the same state."""
    domains = [*sources, target]
    done = [d.name for d in domains if d.features.min() < 0 and is_standardised(d.features)]
    if "zscore" in steps and 0 < len(done) < len(domains):
        raise InputError(
            f"only {', '.join(done)} is already standardised, and blind applies the source's "
            "statistics to both sides; give raw features for both"
        )
    if target.name in done:
        return [
            f"{target.name} is already standardised, so it holds target statistics: "
            "this is not fully blind"
        ]
    return []

"""Which classes each domain keeps, in what proportions, and which rows are held out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices, Labels
from dasuite.data.benchmarks import feature_benchmarks
from dasuite.data.labels import canonical_label, encode
from dasuite.errors import InputError
from dasuite.experiment.tasks import LoadedTask
from dasuite.spec import NAMED_SPLITS, Protocol


class LabelShift(NamedTuple):
    alpha: float
    seed: int
    trial: int

    def kept_rows(self, labels: Labels) -> Indices:
        """As many rows as can be kept at proportions drawn from a Dirichlet distribution.

        The draw is centred on the present proportions. For equal classes each parameter is alpha.
        """
        # This stream is a child of the trial's seed, so it is apart from those of its split.
        (rng,) = np.random.default_rng([self.seed, self.trial]).spawn(1)
        members = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
        sizes = np.array([len(rows) for rows in members])
        shares = rng.dirichlet(self.alpha * sizes / sizes.mean())
        counts = np.rint(shares / np.max(shares / sizes)).astype(int)
        kept = [rng.permutation(rows)[:count] for rows, count in zip(members, counts, strict=True)]
        return np.sort(np.concatenate(kept))


class Holdout(NamedTuple):
    share: float
    seed: int
    trial: int

    def is_held_out(self, labels: Labels) -> AnyArray:
        """Rows are taken at even steps through the classes, so each gives its share, to one row."""
        _, rng = np.random.default_rng([self.seed, self.trial]).spawn(2)
        by_class = np.lexsort([rng.random(len(labels)), labels])
        taken = np.floor(rng.random() + self.share * np.arange(len(labels) + 1))
        is_held_out = np.diff(taken)[np.argsort(by_class)] > 0
        if is_held_out.all() or not is_held_out.any():
            raise InputError(f"holdout {self.share:g} of {len(labels)} rows leaves one part empty")
        return is_held_out


class ClassChoice(NamedTuple):
    source: tuple[str, ...] = ()  # none means all, here and for the target
    target: tuple[str, ...] = ()
    open_set: bool = False
    shift: LabelShift | None = None
    holdout: Holdout | None = None


def class_choice(protocol: Protocol, task: LoadedTask, trial: int) -> ClassChoice:
    protocol = with_class_labels(protocol, task)
    source, target = protocol.source_classes, protocol.target_classes
    if protocol.splits in NAMED_SPLITS:
        source, target = _named_classes(protocol.splits, task)
    shift = LabelShift(protocol.label_shift, protocol.seed, trial) if protocol.label_shift else None
    holdout = Holdout(protocol.holdout, protocol.seed, trial) if protocol.holdout else None
    return ClassChoice(source, target, protocol.open_set, shift, holdout)


def with_class_labels(protocol: Protocol, task: LoadedTask) -> Protocol:
    """`protocol` with the files' own label for each class that it gives by name."""
    names, domains = task.class_names, task.domains
    return replace(
        protocol,
        source_classes=names.labels_for(protocol.source_classes, domains),
        target_classes=names.labels_for(protocol.target_classes, domains),
    )


def _named_classes(name: str, task: LoadedTask) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The source's classes and the target's, as the first source writes them."""
    if name not in task.class_splits:
        having = " or ".join(
            each.name for each in feature_benchmarks() if name in each.class_splits
        )
        raise InputError(
            f"the split {name} is only for --benchmark {having}; "
            "give that, or choose classes with --open-set --source-classes A,B"
        )
    split, source = task.class_splits[name], task.domains[0]
    found = [] if source.labels is None else encode([source.labels], None).names
    if len(found) != split.classes:
        raise InputError(
            f"the split {name} divides {split.classes} classes, and {source.name} has "
            f"{len(found)}; give the benchmark's whole domains"
        )
    found.sort(key=lambda label: (isinstance(canonical_label(label), str), canonical_label(label)))
    return (
        tuple(str(found[place]) for place in (*split.shared, *split.source_only)),
        tuple(str(found[place]) for place in (*split.shared, *split.unknown)),
    )

"""The classes of a source and a target together, refused where the labels cannot be meant."""

from collections.abc import Sequence

import numpy as np

from dasuite.arrays import AnyArray, Indices
from dasuite.data.domain import Domain
from dasuite.data.labels import MAX_CLASSES, UNKNOWN, UNLABELLED, Encoding, canonical_label, encode
from dasuite.data.tables.questions import how_to_name
from dasuite.errors import InputError, some, unknown

MOST_FRACTIONAL_CLASSES = 20
FEWEST_ROWS_TO_JUDGE = 20
UNLABELLED_MARKS = {-1, -99, -999, -9999, "-", "unlabelled", "unlabeled", "unknown", "tbd"}
UNSEEN_BY_CHANCE = 0.01  # of the target's rows


def encode_domains(
    sources: Sequence[Domain],
    target: Domain,
    confirmed: bool = False,
    trusted: bool = False,
    open_set: bool = False,
) -> tuple[Encoding, list[str]]:
    """The encoding, and notes on it.

    `confirmed` says that the user listed the target's classes. `trusted` labels are taken as they
    are, even if they look mistaken. In an `open_set`, all other classes than the source's are one.
    """
    name = "+".join(source.name for source in sources)
    encoding = encode(list(map(_required_labels, sources)), target.labels)
    notes: list[str] = []
    if not trusted:
        _refuse_measurements(name, encoding)
        if not confirmed:
            notes = _check_minus_one(name, target.name, encoding)
            encoding, marked = _without_marks(target.name, encoding, open_set)
            notes += marked
            if not (target.file and all(source.file == target.file for source in sources)):
                _refuse_shift(name, target.name, encoding)
    if not 2 <= encoding.classes <= MAX_CLASSES:
        raise InputError(
            f"{name} has {encoding.classes} distinct label(s); give from 2 to {MAX_CLASSES} classes"
        )
    notes += _notes_on_scoring(name, target.name, encoding, open_set)
    return _with_unknown(name, encoding) if open_set else encoding, notes


def _with_unknown(source: str, encoding: Encoding) -> Encoding:
    known = encoding.names[: encoding.classes]
    if UNKNOWN in map(canonical_label, known):
        raise InputError(
            f"{source} has a class named {UNKNOWN}, which is the answer for a rejected row in an "
            "open set; rename that class, or leave it out with --source-classes"
        )
    target = None if encoding.target is None else np.minimum(encoding.target, encoding.classes)
    return encoding._replace(names=[*known, UNKNOWN], target=target)


def with_source_classes(sources: Sequence[Domain], classes: tuple[str, ...]) -> list[Domain]:
    name = "+".join(source.name for source in sources)
    rows = _rows_of("source_classes", name, list(map(_required_labels, sources)), classes)
    for source, kept in zip(sources, rows, strict=True):
        if not len(kept):
            raise InputError(f"{source.name} has none of source_classes; leave that source out")
    return [source.with_rows(kept) for source, kept in zip(sources, rows, strict=True)]


def rows_of_classes(target: Domain, classes: tuple[str, ...]) -> Indices:
    if target.labels is None:
        raise InputError(
            f"{target.name} has no labels to keep classes by; leave target_classes out"
        )
    return _rows_of("target_classes", target.name, [target.labels], classes)[0]


def _rows_of(
    option: str, name: str, labels: Sequence[AnyArray], classes: tuple[str, ...]
) -> list[Indices]:
    encoding = encode(labels, np.array(classes))
    if absent := encoding.names[encoding.classes :]:
        known = map(str, encoding.names[: encoding.classes])
        raise InputError(f"{option}: {unknown(f'class of {name}', absent[0], known)}")
    assert encoding.target is not None
    return [np.flatnonzero(np.isin(own, encoding.target)) for own in encoding.sources]


def _required_labels(source: Domain) -> AnyArray:
    if source.labels is None:
        raise InputError(
            f"{source.name} has no labels, which a source needs; "
            f"name them {how_to_name('labels', 'source')}"
        )
    return source.labels


def _refuse_measurements(name: str, encoding: Encoding) -> None:
    """Refuse labels that seldom repeat, unless the target shows them to be classes all the same."""
    known, rows = encoding.names[: encoding.classes], sum(map(len, encoding.sources))
    seldom = rows >= FEWEST_ROWS_TO_JUDGE and 2 * len(known) > rows
    # Rounded measurements do repeat, but leave many values with one row and many with none.
    values, once = _whole_labels(encoding)[0], np.bincount(np.concatenate(encoding.sources)) == 1
    if len(values) > 2 * MOST_FRACTIONAL_CLASSES and once.mean() > 0.1:
        seldom |= max(values) - min(values) > 1.1 * len(values)
    if seldom and encoding.target is not None:
        seldom = float(np.mean(encoding.target >= encoding.classes)) > UNSEEN_BY_CHANCE
    fractional = any(isinstance(label, float) and label % 1 for label in known)
    if seldom or (fractional and len(known) > min(MOST_FRACTIONAL_CLASSES, rows / 2)):
        raise InputError(
            f"{name} has {len(known):,} distinct labels in {rows:,} rows ({some(known)}), so they "
            "look continuous or like identifiers; group them into classes, or name other labels "
            f"{how_to_name('labels', 'source')}"
        )


def _whole_labels(encoding: Encoding) -> tuple[set[int], set[int]]:
    """The source's labels and the target's, if all of them are whole numbers."""
    labels = list(map(canonical_label, encoding.names))
    whole = [int(x) for x in labels if isinstance(x, int | float) and not x % 1]
    if len(whole) < len(labels):
        return set(), set()
    present = [] if encoding.target is None else set(encoding.target.tolist()) - {UNLABELLED}
    return set(whole[: encoding.classes]), {whole[number] for number in present}


def _check_minus_one(source: str, target: str, encoding: Encoding) -> list[str]:
    """Many programs mark an unlabelled row with -1. Beside +1 alone, it is a class."""
    ours, theirs = _whole_labels(encoding)
    if min(ours | theirs, default=0) != -1:
        return []
    if -1 in ours:
        others = sorted(ours - {-1})
        counted = len(others) > 2 and others[-1] <= len(others)
        if len(others) > 1 and (-1 not in theirs if theirs else counted):
            raise InputError(
                f"{source} has the label -1 beside {some(others)}, which often marks rows with no "
                "label; remove those rows, or if -1 is a class, give it another number or a name"
            )
        return [f"{source}: the label -1 is taken as a class"] if len(others) > 1 else []
    if theirs == {-1, 1} and len(ours) == 2:
        raise InputError(
            f"{source} has the labels {some(sorted(ours))} and {target} has -1, 1; "
            "write the two classes in the same way in both"
        )
    return []


def _without_marks(target: str, encoding: Encoding, open_set: bool) -> tuple[Encoding, list[str]]:
    """Remove the target's labels such as -1 and `unknown`, unless the source has such a class.

    In an open set, `unknown` is the right answer for its rows, and so it stays.
    """
    notes, marks = [], UNLABELLED_MARKS - {UNKNOWN} if open_set else UNLABELLED_MARKS
    for number in reversed(range(encoding.classes, len(encoding.names))):
        names, rows = encoding.names, encoding.target
        if rows is not None and canonical_label(names[number]) in marks:
            rows = np.where(rows == number, UNLABELLED, rows - (rows > number))
            labelled = rows if rows.max() > UNLABELLED else None
            encoding = encoding._replace(
                names=names[:number] + names[number + 1 :], target=labelled
            )
            notes.append(f"{target}: rows labelled {names[number]} are taken to have no label")
    return encoding, notes


def _refuse_shift(source: str, target: str, encoding: Encoding) -> None:
    """Refuse classes that one file numbers from 0 and the other from 1."""
    ours, theirs = _whole_labels(encoding)
    if len(theirs) < 2 or theirs <= ours or not ours & theirs:
        return
    if min(ours | theirs) == 0 and any(
        theirs <= {label + step for label in ours} for step in (1, -1)
    ):
        listed = ",".join(map(str, sorted(theirs)))
        raise InputError(
            f"the labels look shifted by one: {source} has {min(ours)} to {max(ours)} and {target} "
            f"has {min(theirs)} to {max(theirs)}; number them alike, or if these really are the "
            f"target's classes, add --target-classes {listed}"
        )


def _notes_on_scoring(source: str, target: str, encoding: Encoding, open_set: bool) -> list[str]:
    if encoding.target is None:
        return []
    known, unseen = encoding.names[: encoding.classes], encoding.names[encoding.classes :]
    rows, notes = len(encoding.target), []
    labelled = int(np.count_nonzero(encoding.target != UNLABELLED))
    wrong = int(np.count_nonzero(encoding.target >= encoding.classes))
    if wrong == labelled:
        raise InputError(
            f"{source} ({some(known)}) and {target} ({some(unseen)}) have no label in common; "
            "use the same labels in both, or give the target's labels as none"
        )
    if wrong and not open_set:
        lacking = f"{target} has classes that {source} lacks ({some(unseen)})"
        notes.append(f"{lacking}; their {wrong} rows count as wrong")
    if labelled < rows:
        notes.append(f"{target}: only the {labelled} labelled rows of {rows} are scored")
    return notes

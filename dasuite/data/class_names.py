"""The names that a benchmark gives its classes, such as `backpack` for the label 1.

A name is only shown, or typed in place of a label. Predictions keep the files' own labels.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dasuite.data.domain import Domain
from dasuite.data.labels import canonical_label
from dasuite.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class ClassNames:
    by_label: Mapping[object, str] = field(
        default_factory=dict
    )  # by each label's `canonical_label`

    @classmethod
    def declared(cls, names: object) -> "ClassNames":
        """From a mapping of each label to its name, as a TOML file or a config has it."""
        if not isinstance(names, Mapping):
            raise InputError(f"classes is {names!r:.60}; name each label, as in {{1: cat, 2: dog}}")
        for label, name in names.items():
            if not isinstance(name, str | int) or not str(name).strip():
                raise InputError(f"the name of class {label} is {name!r:.60}; give some text")
        by_label = {canonical_label(label): str(name).strip() for label, name in names.items()}
        if len(set(map(canonical_label, by_label.values()))) < len(names):
            raise InputError("classes repeats a label or a name; give each class its own")
        return cls(by_label)

    def shown(self, labels: Sequence[object]) -> list[str]:
        """Each label's name, or else the label as text."""
        if not self.by_label:
            return list(map(str, labels))
        names = [self.by_label.get(canonical_label(label), str(label)) for label in labels]
        name, uses = Counter(names).most_common(1)[0]
        if uses > 1:
            raise InputError(f"two classes would be shown as '{name}'; give each its own name")
        return names

    def labels_for(self, words: Sequence[str], domains: Sequence[Domain]) -> tuple[str, ...]:
        """The labels of the classes that the user typed. A word that is a label stays one."""
        if not self.by_label or not words:
            return tuple(words)
        present = _labels_in(domains)
        named = {canonical_label(name): str(label) for label, name in self.by_label.items()}
        labels = set()
        for word in words:
            if canonical_label(word) in present:
                labels.add(word)
            elif canonical_label(word) in named:
                labels.add(named[canonical_label(word)])
            else:
                raise unknown("class", word, self.by_label.values())
        return tuple(sorted(labels))

    def unused(self, domains: Iterable[Domain]) -> list[object]:
        """The named labels that none of these domains has."""
        present = _labels_in(domains) if self.by_label else set()
        return [label for label in self.by_label if label not in present]


NO_NAMES = ClassNames()


def _labels_in(domains: Iterable[Domain]) -> set[object]:
    labelled = (domain.labels for domain in domains if domain.labels is not None)
    return {canonical_label(label) for labels in labelled for label in set(labels.tolist())}

"""Telling which of a file's variables are the features, and which the labels."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dasuite.arrays import is_sparse
from dasuite.data import headings
from dasuite.data.contents import Input, Variables
from dasuite.data.questions import how_to_name
from dasuite.errors import InputError, unknown
from dasuite.spec import Side

FEATURE_WORDS = "x|fts?|feas?|feats?|features?|data"
LABEL_WORDS = "y|labels?|lbls?|gnd|class|classes|targets?|category"
SIDE_WORDS: dict[Side, str] = {"source": "s|src|source", "target": "t|tar|tgt|target"}
ID_WORDS = "ids?|(file|image)? ?(names|paths)|files"
MOST_LISTED = 12


def side_of(variable: str, words: str) -> str | None:
    """`source`, `target` or `either` if the name is one of `words`, and otherwise None."""
    *parents, own = (re.sub(r"\{\d+\}|\(\d+\)|[\W_]", "", x) for x in variable.lower().split("."))
    for side, marks in SIDE_WORDS.items():
        if re.fullmatch(f"({words})({marks})|({marks})({words})", own):
            return side
        if re.fullmatch(words, own) and any(re.fullmatch(marks, each) for each in parents):
            return side
    return "either" if re.fullmatch(words, own) else None


def is_named_as_labels(variable: str) -> bool:
    """Whether its name says that it holds labels, or is only what `numpy.savez` gave it."""
    own = variable.rpartition(".")[2]
    usual = side_of(variable, LABEL_WORDS) or _rest_of_name(variable, LABEL_WORDS)
    return bool(usual) or own == "arr_1" or headings.is_label_heading(own)


def _container(variable: str) -> str:
    """What data.X shares with data.y, and feature{2} with label{2}."""
    parent, _, own = variable.rpartition(".")
    return parent + "".join(re.findall(r"\{\d+\}", own))


def _rest_of_name(variable: str, words: str) -> str | None:
    """What X_test shares with y_test, and feas1 with labels1: the rest of a name with `words`."""
    parts = re.findall(r"[^\W\d]+|\d+", headings.words(variable.rpartition(".")[2]))
    rest = [part for part in parts if not re.fullmatch(words, part)]
    return " ".join(rest) if 0 < len(rest) < len(parts) else None


class VariablePicker:
    """Finds the features, labels and ids among the variables of one file."""

    def __init__(self, given: Input, variables: Variables) -> None:
        self.given, self.arrays, self.unreadable = given, variables.arrays, variables.unreadable
        self.shapes = {
            key: tuple(n for n in value.shape if n != 1) for key, value in self.arrays.items()
        }

    def find(self, wanted: str) -> str | None:
        known = sorted([*self.arrays, *self.unreadable], key=lambda key: key != wanted)
        found = next((key for key in known if key.lower() == wanted.lower()), None)
        self._refuse_unreadable([key for key in self.unreadable if key == found])
        return found

    def named(self, wanted: str) -> str:
        if found := self.find(wanted):
            return found
        raise InputError(f"{self.given.name}: {unknown('variable', wanted, self.arrays)}")

    def holds_both_sides(self) -> bool:
        return {side_of(key, FEATURE_WORDS) for key in self.arrays} >= SIDE_WORDS.keys()

    def features(self) -> str:
        """The likeliest matrix: named for this side, for neither, for the other, or not at all."""
        if self.given.options.features:
            return self.named(self.given.options.features)
        self._refuse_unreadable([key for key in self.unreadable if side_of(key, FEATURE_WORDS)])
        numeric = [key for key, value in self.arrays.items() if value.dtype.kind in "biufc"]
        sides = {key: side_of(key, FEATURE_WORDS) for key in numeric}
        matrices = [key for key in numeric if len(self.shapes[key]) >= 2]
        for candidates in (
            [key for key in matrices if sides[key] == self.given.side],
            [key for key in matrices if sides[key] == "either"],
            [key for key in matrices if sides[key]],
            [key for key in numeric if sides[key] and self.shapes[key]],
            [key for key in matrices if not side_of(key, LABEL_WORDS)],
            numeric if len(self.arrays) == 1 else [],
        ):
            if len(candidates) == 1:
                return candidates[0]
            if candidates:
                raise self._ambiguous("features", candidates)
        self._refuse_unreadable(list(self.unreadable))
        raise self._ambiguous("features", [])

    def labels(self, features: str, lengths: Sequence[int]) -> str | None:
        """The variable of labels for the variable `features`, which may be in another file."""
        side = side_of(features, FEATURE_WORDS)
        side = side if side in SIDE_WORDS else self.given.side
        others = [key for key in self.arrays if key != features]
        if _container(features) and any(_container(key) == _container(features) for key in others):
            others = [key for key in others if _container(key) == _container(features)]
        elif "{" in features or "(" in features:  # another cell's labels are not these
            others = [key for key in others if not _container(key)]
        sides = {key: side_of(key, LABEL_WORDS) for key in [*others, *self.unreadable]}
        wanted = {side} if self.holds_both_sides() else {"either", *SIDE_WORDS}
        named = [key for key in others if sides[key] in wanted and self.arrays[key].size]
        fitting = [key for key in others if self._fits(key, lengths)]
        if not named:
            self._refuse_unreadable([key for key in self.unreadable if sides[key] in wanted])
        rest = _rest_of_name(features, FEATURE_WORDS)
        for candidates in (
            [key for key in fitting if rest and _rest_of_name(key, LABEL_WORDS) == rest],
            [key for key in named if key in fitting and sides[key] == side],
            [key for key in named if key in fitting],
            [key for key in named if sides[key] == side],
            named,  # one-hot, or of the wrong length, which is reported as such
            [key for key in fitting if not sides[key] and self._could_be_labels(key)],
        ):
            if len(candidates) > 1:
                raise self._ambiguous("labels", candidates)
            if candidates:
                return candidates[0]
        self._refuse_unreadable(
            [
                key
                for key, why in self.unreadable.items()
                if self.given.side == "source" or "categorical" in why or is_named_as_labels(key)
            ]
        )
        return None

    def ids(self, rows: int) -> str | None:
        named = [key for key in self.arrays if key == self.given.options.id]
        found = named or [key for key in self.arrays if re.fullmatch(ID_WORDS, headings.words(key))]
        return next(
            (
                key
                for key in found
                if self.arrays[key].size == rows and not is_sparse(self.arrays[key])
            ),
            None,
        )

    def _fits(self, key: str, lengths: Sequence[int]) -> bool:
        return len(self.shapes[key]) == 1 and self.shapes[key][0] in lengths

    def _could_be_labels(self, key: str) -> bool:
        """Classes repeat; row numbers, file names and weights do not."""
        value: Any = self.arrays[key]
        value = value.toarray() if is_sparse(value) else value
        singular = key.rpartition(".")[2].removesuffix("s")
        if headings.is_id_heading(singular):
            return False
        return value.dtype.kind in "biufUS" and 1 < len(np.unique(value)) <= value.size / 2

    def _refuse_unreadable(self, keys: Sequence[str]) -> None:
        for key in keys:
            raise InputError(f"{self.given.name}: '{key}' is {self.unreadable[key]}")

    def _ambiguous(self, what: str, candidates: list[str]) -> InputError:
        keys = list(dict.fromkeys([*candidates, *self.arrays]))
        found = [f"{key} {self.arrays[key].shape}" for key in keys[:MOST_LISTED]]
        more = f", and {len(keys) - MOST_LISTED} more" if keys[MOST_LISTED:] else ""
        return InputError(
            f"{self.given.name}: cannot tell which variable holds the {what} among: "
            f"{', '.join(found) or 'nothing'}{more}; name it {how_to_name(what, self.given.side)}"
        )

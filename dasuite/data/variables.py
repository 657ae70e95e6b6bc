"""Telling which of a file's variables are the features, and which the labels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dasuite.data.domain import Domain, make_domain
from dasuite.data.names import FEATURE_WORDS, HOW_TO_NAME, LABEL_WORDS, SIDE_WORDS, Names, Side
from dasuite.errors import InputError, unknown


def domain_from_variables(
    name: str, variables: Mapping[str, Any], side: Side, names: Names
) -> Domain:
    picker = _Picker(name, variables)
    features = picker.named(names.features) if names.features else picker.features(side)
    notes: tuple[str, ...] = ()
    labels = None
    if names.labels and not names.unlabelled:
        labels = picker.named(names.labels)
    elif not names.labels:
        labels = picker.labels(features)
        if labels and not side_of(labels, LABEL_WORDS):
            notes = (f"{name}: took the variable '{labels}' as the labels",)
    if len(picker.sides()) > 1:
        name = f"{name}:{features}"
    matrix = variables[features]
    if np.ndim(matrix) == 1:  # a single row or column; the labels settle which
        matrix = np.atleast_2d(matrix)
    return replace(make_domain(name, matrix, variables[labels] if labels else None), notes=notes)


def side_of(variable: str, words: str) -> str | None:
    """`source`, `target` or `either` if the name is one of `words`, and otherwise None."""
    plain = re.sub(r"[\W_]", "", variable.lower())
    if re.fullmatch(words, plain):
        return "either"
    for side, marks in SIDE_WORDS.items():
        if re.fullmatch(f"({words})({marks})|({marks})({words})", plain):
            return side
    return None


class _Picker:
    def __init__(self, file: str, variables: Mapping[str, Any]) -> None:
        self.file, self.variables = file, variables
        self.shapes = {
            key: tuple(n for n in value.shape if n != 1) for key, value in variables.items()
        }

    def named(self, wanted: str) -> str:
        for key in sorted(self.variables, key=lambda key: key != wanted):
            if key.lower() == wanted.lower():
                return key
        raise InputError(f"{self.file}: {unknown('variable', wanted, self.variables)}")

    def sides(self) -> set[str | None]:
        return {side_of(key, FEATURE_WORDS) for key in self.variables} & SIDE_WORDS.keys()

    def features(self, side: Side) -> str:
        """The likeliest matrix: named for this side, for neither, for the other, or not at all."""
        numeric = [key for key, value in self.variables.items() if value.dtype.kind in "biufc"]
        sides = {key: side_of(key, FEATURE_WORDS) for key in numeric}
        matrices = [key for key in numeric if len(self.shapes[key]) >= 2]
        for candidates in (
            [key for key in matrices if sides[key] == side],
            [key for key in matrices if sides[key] == "either"],
            [key for key in matrices if sides[key]],
            [key for key in numeric if sides[key] and self.shapes[key]],
            [key for key in matrices if not side_of(key, LABEL_WORDS)],
        ):
            if len(candidates) == 1:
                return candidates[0]
            if candidates:
                break
        raise self._ambiguous("features")

    def labels(self, features: str) -> str | None:
        side = side_of(features, FEATURE_WORDS)
        others = [key for key in self.variables if key != features]
        sides = {key: side_of(key, LABEL_WORDS) for key in others}
        fitting = [key for key in others if self._fits(key, features)]
        wanted = {side} if len(self.sides()) > 1 else {"either", *SIDE_WORDS}
        named = [key for key in others if sides[key] in wanted and self.variables[key].size]
        for candidates in (
            [key for key in named if key in fitting and sides[key] == side],
            [key for key in named if key in fitting],
            named,  # one-hot, or of the wrong length, which is reported as such
            [key for key in fitting if not sides[key] and self._repeats(key)],
        ):
            if len(candidates) > 1:
                raise self._ambiguous("labels")
            if candidates:
                return candidates[0]
        return None

    def _fits(self, key: str, features: str) -> bool:
        return len(self.shapes[key]) == 1 and self.shapes[key][0] in self.shapes[features]

    def _repeats(self, key: str) -> bool:
        """Classes repeat; row numbers, file names and weights do not."""
        value = self.variables[key]
        return value.dtype.kind in "biufUS" and 1 < len(np.unique(value)) <= value.size / 2

    def _ambiguous(self, what: str) -> InputError:
        found = ", ".join(f"{key} {value.shape}" for key, value in self.variables.items())
        return InputError(
            f"{self.file}: cannot tell which variable holds the {what} among: "
            f"{found or 'nothing'}; "
            f"name it {HOW_TO_NAME.format(what)}"
        )

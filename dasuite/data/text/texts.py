"""A domain's texts, which travel beside its matrix until they are preprocessed."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasuite.arrays import AnyArray, Indices, Matrix

FEWEST_WORDS = 5  # in a sentence
# Chinese and Japanese have no spaces, so each of their characters counts as a word. In Thai, Lao,
# Burmese and Khmer, which have none either, four characters do.
IDEOGRAPHS, UNSPACED_LETTERS = r"\u2e80-\u9fff", r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
WORD = re.compile(rf"[{IDEOGRAPHS}]|[{UNSPACED_LETTERS}]{{1,4}}|[^\s{IDEOGRAPHS}]+")


@dataclass(frozen=True, eq=False)
class Texts:
    strings: AnyArray  # one for each row
    embeddings: Matrix  # of width 0 without an encoder

    @classmethod
    def of(cls, strings: list[str]) -> "Texts":
        return cls(np.array(strings, object), np.empty((len(strings), 0)))

    def __getitem__(self, rows: Indices | slice) -> "Texts":
        return Texts(self.strings[rows], self.embeddings[rows])


def is_sentence(text: str) -> bool:
    return len(WORD.findall(text)) >= FEWEST_WORDS


def is_list_of_texts(rows: Any) -> bool:
    """Whether it is a list, a vector or a series that holds strings."""
    is_flat = isinstance(rows, list | tuple) or getattr(rows, "ndim", None) == 1
    return is_flat and any(isinstance(row, str) for row in rows)

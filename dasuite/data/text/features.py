"""From texts to rows: sublinear TF-IDF of character n-grams, reduced by a truncated SVD."""

import re
from collections.abc import Sequence
from typing import Annotated, Any
from unicodedata import normalize

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Indices, Matrix, Vector
from dasuite.data.text.texts import IDEOGRAPHS, Texts
from dasuite.errors import InputError
from dasuite.fitted import Fitted, Map
from dasuite.progress import activity

NGRAM_LENGTHS = (3, 5)
COMPONENTS = 300
# These bound the time of the fit and the size of a saved model, however many texts there are.
MOST_FITTED_TEXTS, MOST_NGRAMS = 10_000, 30_000
BLOCK_TEXTS = 5000
RANK_TOLERANCE = 1e-4  # In single precision, singular values this far below the largest are noise.


class NGrams(Fitted, tag="NGrams"):
    vocabulary: Annotated[AnyArray, "ngrams"]
    idf: Annotated[Vector, "ngrams"]
    axes: Annotated[Matrix, "ngrams x components"]

    def __call__(self, strings: AnyArray) -> Matrix:
        blocks = []
        with activity("Counting n-grams", "text", len(strings)) as progress:
            for start in range(0, len(strings), BLOCK_TEXTS):
                counts, _ = _count(strings[start : start + BLOCK_TEXTS], self.vocabulary.tolist())
                blocks.append(_tf_idf(counts, self.idf) @ self.axes)
                progress.update(counts.shape[0])
        return np.vstack(blocks, dtype=float)


def fit_ngrams(strings: Sequence[str]) -> NGrams:
    from sklearn.utils.extmath import randomized_svd

    # Sorting makes the fit the same for any order of the rows.
    sample = sorted(strings)[:: 1 + (len(strings) - 1) // MOST_FITTED_TEXTS]
    if not any(map(_words, sample)):
        raise InputError("every text is empty; fill them in, or leave their column out with --drop")
    counts, found = _count(sample)
    texts_with = np.bincount(counts.indices)
    kept = np.argsort(-texts_with, kind="stable")[:MOST_NGRAMS]
    idf = (1 + np.log((1 + len(sample)) / (1 + texts_with[kept]))).astype(np.float32)
    rows = _tf_idf(counts[:, kept], idf)
    _, values, axes = randomized_svd(rows, min(COMPONENTS, *rows.shape), random_state=0)
    axes = axes[values > RANK_TOLERANCE * values[0]]
    return NGrams(found[kept].astype(str), idf, np.ascontiguousarray(axes.T))


def _words(text: str) -> list[str]:
    """An ideograph is also a word of its own, since a run of three seldom recurs."""
    text = normalize("NFKC", text).lower()
    return text.split() + re.findall(f"[{IDEOGRAPHS}]", text)


def _count(texts: Any, vocabulary: list[str] | None = None) -> tuple[csr_array, AnyArray]:
    """Texts x n-grams, and those n-grams. Splitting each different word just once saves time."""
    from sklearn.feature_extraction.text import CountVectorizer

    # The empty word has no n-gram, and lets scikit-learn take texts that are all empty.
    words = CountVectorizer(analyzer=lambda text: ["", *_words(text)], dtype=np.float32)
    ngrams = CountVectorizer(
        analyzer="char_wb", ngram_range=NGRAM_LENGTHS, vocabulary=vocabulary, dtype=np.float32
    )
    in_texts = words.fit_transform(texts)
    in_words = ngrams.fit_transform(words.get_feature_names_out())
    return csr_array(in_texts @ in_words), ngrams.get_feature_names_out()


def _tf_idf(counts: csr_array, idf: Vector) -> Any:
    from sklearn.preprocessing import normalize as to_unit_length

    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return to_unit_length(counts, copy=False)


class WithText(Fitted, tag="WithText"):
    """The preprocessing of rows that have a text.

    `steps` are for the table's `others` columns, or for the text's features if there are none.
    """

    ngrams: NGrams
    embedding_width: int
    others: Indices
    steps: Map

    def __call__(self, rows: Matrix, texts: Texts) -> Matrix:
        features = text_features(self.ngrams, texts)
        if not len(self.others):
            return self.steps(features)
        return np.hstack([self.steps(rows[:, self.others]), features])


def text_features(ngrams: NGrams, texts: Texts) -> Matrix:
    return np.hstack([ngrams(texts.strings), texts.embeddings])

"""The steps that domains go through before any method sees them, fitted as maps."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.sparse import csr_array, vstack

from dasuite import memory
from dasuite.arrays import Indices, Matrix, Vector, is_sparse, read_only
from dasuite.data.domain import WIDEST_MADE_DENSE, Domain
from dasuite.data.text.features import WithText, fit_ngrams, text_features
from dasuite.data.text.texts import Texts
from dasuite.errors import InputError, unknown
from dasuite.fitted import Chain, Map
from dasuite.models import scaling
from dasuite.numerics.columns import column_means, nonzero_sizes, row_count, squared_deviations

ROW_STEPS: dict[str, Map] = {
    "sum": scaling.Proportions(),
    "l2": scaling.DampedLengths(),
    "sqrt": scaling.SquareRoots(),
}
STEPS = ("joint", "zscore", *ROW_STEPS)
OWN_DATA_STEPS = ("joint",)
CONSTANT_TOLERANCE = 1e-12  # a spread this small beside the mean is rounding error
DAMPING = 0.9
FEWEST_COUNT_COLUMNS = 100


class Prepared(NamedTuple):
    features: Matrix
    map: Map | WithText  # gives them from the domain's raw rows


def parse_steps(steps: str | Iterable[str]) -> tuple[str, ...]:
    """Step names from `sum,zscore` or a list; `none` gives no step."""
    text = steps if isinstance(steps, str) else ",".join(steps)
    names = tuple(text.lower().replace(",", " ").split())
    if names == ("none",):
        return ()
    for name in names:
        if name not in STEPS:
            raise unknown("preprocess step", name, [*STEPS, "none (on its own)"])
    return names


def steps_for(
    domains: Sequence[Domain], asked: tuple[str, ...] | None, usual: tuple[str, ...] | None
) -> tuple[str, ...]:
    """The steps `asked` for, or else the `usual` ones of the benchmark, or else the default."""
    if asked is not None:
        return asked
    if domains[0].texts:
        return OWN_DATA_STEPS if len(_beside_text(domains[0])) else ()
    raw = [domain for domain in domains if not domain.is_standardised]
    if len(raw) < len(domains) and all(map(has_standard_units, raw)):
        return ()
    if usual is not None:
        signed = "sum" in usual and any(domain.has_negatives for domain in raw)
        return tuple(step for step in usual if not (signed and step == "sum"))
    # One side's units are gone, so the other can only be brought to the same state.
    return OWN_DATA_STEPS if len(raw) == len(domains) else ("zscore",)


def has_standard_units(domain: Domain) -> bool:
    """Whether the domain could have been standardised, if only with another's statistics."""
    if not domain.has_negatives or is_sparse(domain.features):
        return False
    return bool(0.2 < np.median(np.sqrt(np.mean(domain.features**2, axis=0))) < 5)


def preprocess(
    domains: Sequence[Domain], steps: Sequence[str], blind: bool = False
) -> list[Prepared]:
    """Fit and apply the steps to domains of one width.

    If `blind`, every statistic is from all but the last, pooled.
    """
    if domains[0].texts:
        return _preprocess_with_text(domains, steps, blind)
    fitting = _Fitting(domains, blind)
    for index, step in enumerate(steps):
        if fitting.rotated and step != "l2":
            raise InputError(
                f"the preprocess step '{step}' would make wide sparse features dense; "
                "after zscore or joint, give only l2"
            )
        if step == "joint":
            fitting.joint()
        elif step == "zscore":
            fitting.zscore()
        else:
            fitting.by_row(ROW_STEPS[step], only_raw="zscore" in steps[index:])
    fitting.make_dense()
    done = zip(fitting.parts, fitting.maps, strict=True)
    return [Prepared(read_only(rows), Chain(tuple(maps))) for rows, maps in done]


def _preprocess_with_text(
    domains: Sequence[Domain], steps: Sequence[str], blind: bool
) -> list[Prepared]:
    """Other columns go through the steps, and are then weighed against the text.

    As in multiple factor analysis, the two get the same spread along their first principal axes.
    With equal total variance, a few columns would drown the text's hundreds of faint directions.
    """
    texts = [domain.texts for domain in domains if domain.texts]
    seen, others = slice(-1 if blind else None), _beside_text(domains[0])
    ngrams = fit_ngrams([string for each in texts[seen] for string in each.strings])
    of_text = [text_features(ngrams, each) for each in texts]
    inputs = [domain.features[:, others] for domain in domains] if len(others) else of_text
    plain = [Domain(domain.name, rows, None) for domain, rows in zip(domains, inputs, strict=True)]
    features, maps = map(list, zip(*preprocess(plain, steps, blind), strict=True))
    if len(others):
        ours, theirs = _largest_variance(features[seen]), _largest_variance(of_text[seen])
        spread = np.sqrt(ours / theirs) if min(ours, theirs) > CONSTANT_TOLERANCE else 1.0
        weigh = scaling.DividedColumns(np.full(len(others), spread))
        features = [np.hstack([weigh(x), y]) for x, y in zip(features, of_text, strict=True)]
        maps = [Chain((own, weigh)) for own in maps]
    return [
        Prepared(read_only(rows), WithText(ngrams, texts[0].embeddings.shape[1], others, own))
        for rows, own in zip(features, maps, strict=True)
    ]


def _beside_text(domain: Domain) -> Indices:
    """The columns of its matrix that stand for no text."""
    schema = domain.schema
    return np.delete(np.arange(domain.width), schema.starts[list(schema.texts)])


def _largest_variance(parts: Sequence[Matrix]) -> float:
    covariance = np.atleast_2d(np.cov(np.vstack(parts), rowvar=False, bias=True))
    return float(np.linalg.eigvalsh(covariance)[-1])


def apply_map(fitted: Map | WithText, rows: Matrix, texts: Texts | None) -> Matrix:
    """New rows as they would have been preprocessed."""
    if isinstance(fitted, WithText):
        assert texts
        return fitted(rows, texts)
    return fitted(rows)


class _Fitting:
    """Each domain's rows so far, and the maps that gave them.

    Sparse rows stay sparse until they are centred. They are first given coordinates in their own
    span, which changes no length and commutes with centring.
    """

    def __init__(self, domains: Sequence[Domain], blind: bool) -> None:
        self.domains, self.blind = domains, blind
        self.parts: list[Any] = [domain.features for domain in domains]
        self.maps: list[list[Map]] = [[] for _ in domains]
        self.narrowed = self.rotated = False

    @property
    def seen(self) -> list[Any]:
        return self.parts[:-1] if self.blind else self.parts

    @property
    def sparse(self) -> bool:
        return any(map(is_sparse, self.parts))

    def apply(self, step: Map, only: int | None = None) -> None:
        for index in range(len(self.parts)) if only is None else [only]:
            rows, is_copy = self.parts[index], bool(self.maps[index])
            try:
                if isinstance(step, scaling.Standardised):
                    self.parts[index] = step(rows, overwrite=is_copy)
                else:
                    self.parts[index] = step(rows)
            except InputError as error:
                raise InputError(f"{self.domains[index].name}: {error}") from None
            self.maps[index].append(step)

    def by_row(self, step: Map, only_raw: bool) -> None:
        """Apply a step that treats each row alone. `only_raw` skips standardised domains."""
        for index, domain in enumerate(self.domains):
            if not (only_raw and domain.is_standardised):
                self.apply(step, index)

    def zscore(self) -> None:
        self.drop_empty_columns()
        groups = [None] if self.blind else list(range(len(self.parts)))

        def rows_of(group: int | None) -> list[Any]:
            return self.seen if group is None else [self.parts[group]]

        sparse = self.sparse
        for group in groups:
            mean, spread = _moments(rows_of(group), row_count(rows_of(group)))
            step = scaling.DividedColumns(spread) if sparse else scaling.Standardised(mean, spread)
            self.apply(step, group)
        self.make_dense()
        if sparse:
            for group in groups:
                self.apply(scaling.Standardised(column_means(rows_of(group))), group)

    def joint(self) -> None:
        """Compress and standardise each column, with one map for all the domains.

        The spread is per non-zero cell, so that a rare value does not outweigh the rest.
        """
        self.drop_empty_columns()
        nonzeros, sizes = nonzero_sizes(self.seen)
        self.apply(scaling.Asinh(sizes))
        mean, spread = _moments(self.seen, np.maximum(nonzeros, 1))
        counts = self._are_counts(nonzeros, mean / spread)
        if not counts and not self.sparse:
            self.apply(scaling.Standardised(mean, spread))
            return
        self.apply(scaling.DividedColumns(spread))
        if counts:
            squares = sum(np.sum(scaling.row_lengths(rows) ** 2) for rows in self.seen)
            self.apply(scaling.DampedLengths(float(squares / row_count(self.seen)) ** 0.5, DAMPING))
        self.make_dense()
        self.apply(scaling.Standardised(column_means(self.seen)))

    def _are_counts(self, nonzeros: Vector, offsets: Vector) -> bool:
        """Whether the rows are like word counts, whose length tells size more than class."""
        used = nonzeros[nonzeros > 0]
        return bool(
            len(used) >= FEWEST_COUNT_COLUMNS
            and used.mean() < row_count(self.seen) / 2
            and 0 < offsets.max() < 3
            and all(rows.min() >= 0 for rows in self.seen)
        )

    def drop_empty_columns(self) -> None:
        if self.sparse and not self.narrowed:
            used = np.unique(np.concatenate([[0], *(csr_array(x).indices for x in self.seen)]))
            wide = len(used) > max(WIDEST_MADE_DENSE, row_count(self.seen))
            self._require_room(row_count(self.seen) if wide else len(used))
            self.apply(scaling.KeptColumns(used, wide))
            self.narrowed = True

    def make_dense(self) -> None:
        self.drop_empty_columns()
        if self.sparse:
            self.apply(_span(csr_array(vstack(self.seen))))
            self.rotated = True

    def _require_room(self, width: int) -> None:
        rows, names = row_count(self.parts), " and ".join(domain.name for domain in self.domains)
        memory.require(
            3 * memory.FLOAT_BYTES * rows * width,
            f"reducing {names} to {rows:,} rows of width {width:,}",
            "use fewer rows",
        )


def _moments(parts: Sequence[Any], cells: int | Vector) -> tuple[Vector, Vector]:
    """Each column's mean, and its spread over that many cells. A constant's is infinite."""
    mean = column_means(parts)
    spread = np.sqrt(squared_deviations(parts, mean) / cells)
    return mean, np.where(spread > CONSTANT_TOLERANCE * np.abs(mean), spread, np.inf)


def _span(rows: csr_array) -> Map:
    """The map to coordinates in the rows' span. Pivoted Cholesky picks independent rows."""
    factor, pivots, rank, _ = dpstrf(scaling.inner_products(rows, rows).T, lower=1, overwrite_a=1)
    return scaling.SpanCoordinates(rows[pivots[:rank] - 1], np.tril(factor[:rank, :rank]))

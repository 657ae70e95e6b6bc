"""Every number in `loop` that is not one of its parameters. `docs/loop.md` measures their worth."""

from dataclasses import dataclass

TINY = 1e-12  # keeps a divisor or a logarithm's argument above zero


@dataclass(frozen=True)
class Constants:
    # Weighing the readings.
    overlap_quantile: float = 0.75  # of the distances from a class's rows to their nearest rows
    even_overlap: float = 0.22  # the overlap at which the two readings have even odds
    even_gap: float = 0.15  # likewise for the gap between the means, over the source's spread
    odds_power: float = 4.0  # turns a ratio, such as that of two errors, into odds
    folds: int = 3  # of the source's cross-validation
    notable_disagreement: float = 0.2  # the share of rows above which the user is told

    # The space.
    asinh_scale: float = 0.5  # in standard deviations, for very wide rows
    asinh_columns: float = 16.0  # this over the number of columns is added to the scale
    components: int = 256  # or the number of classes, if that is more
    view_width: int = 16  # or the number of classes; each further view is twice as wide
    views: int = 3
    bias_coordinate: float = 1.5  # in standard deviations of a view's typical coordinate
    nuisance_shrinkage: float = 3.0
    whitening_gain: float = 2.0  # whitening must divide the neighbours' error by this
    relearn_every: int = 3  # iterations

    # The scores.
    gamma: float = 0.75  # of the Gaussian kernel, on unit rows
    penalty: float = 0.5  # of both ridge regressions
    nearest_weight: float = 0.5  # at most, of the nearest labelled rows beside the regressions
    hub_discount: float = 0.5  # the share of its best cosine that a labelled row forfeits
    trusted_smoothing: float = 0.5  # from this weight of the graph, neighbours are fully trusted

    # The soft labels.
    chance_imbalance: float = 0.2  # a variance of log class sizes that is put down to sampling
    sharpening: float = 3.0  # the power of the likelihoods
    largest_departure: float = 0.4  # from the expected class proportions, in total variation

    # The solvers.
    steps: int = 30  # of each fixed-point iteration
    jitter: float = 1e-3  # keeps the landmarks' kernel invertible when some of them coincide

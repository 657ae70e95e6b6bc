"""The methods that skada has too."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import dasuite
from benchmarking.bench import Bench, Line, label, seconds
from benchmarking.inputs import office31_pair
from dasuite.numerics.kernels import squared_distances

REPEATS = 5

Case = tuple[str, dict[str, Any], Any, Any]  # our method and settings; skada's two steps


def peers(bench: Bench) -> Iterator[Line]:
    """Fit and predict in this process, against skada with the same settings, after sum,zscore."""
    import skada
    import sklearn
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    nearest, svm = KNeighborsClassifier(1), SVC(kernel="linear", C=0.01)
    tca = skada.TransferComponentAnalysisAdapter("linear", n_components=30, mu=1)
    tjm = skada.TransferJointMatchingAdapter(20, tradeoff=1, max_iter=10, kernel="linear", tol=0)
    coral = skada.CORALAdapter(reg=0.5)  # (cov + I) / 2 on z-scored features: our lambda of 1
    by_class = skada.ClassRegularizerOTMappingAdapter(reg_e=0.01, reg_cl=0.01)
    with sklearn.config_context(enable_metadata_routing=True):
        # On z-scored features, our cost of 30 is scikit-learn's 30 over the width.
        weighted = LogisticRegression(C=30 / 800).set_fit_request(sample_weight=True)
    on_both: list[Case] = [
        ("sa", {}, skada.SubspaceAlignmentAdapter(n_components=30), nearest),
        ("coral", {"classifier": "nn"}, coral, nearest),
        ("coral", {"c": 0.01, "similarity": False}, coral, svm),
        ("ot", {}, skada.EntropicOTMappingAdapter(reg_e=0.01, norm="max"), nearest),
        ("iw", {}, skada.DiscriminatorReweightAdapter(), weighted),
    ]
    on_surf: list[Case] = [
        ("tca", {}, tca, nearest),
        ("tjm", {}, tjm, nearest),
        *on_both,
        ("ot", {"transport": "class-regularised"}, by_class, nearest),
        ("ot", {"transport": "linear"}, skada.LinearOTMappingAdapter(reg=0.01), nearest),
    ]
    for task, pair, cases in [
        ("SURF C->A", ("caltech", "amazon"), on_surf),
        (*office31_pair(bench), on_both),
    ]:
        for name, params, *steps in cases:
            if bench.wants(name):
                pipeline = skada.make_da_pipeline(*steps)
                figures = _compare(name, params, pipeline, pair)
                yield {"Task": task, "Method": label(name, params)} | figures


def standardised(pair: tuple[str, str]) -> tuple[Any, Any, Any, Any]:
    """Each domain's rows, after sum,zscore, and its labels."""
    from sklearn.preprocessing import normalize, scale

    (xs, ys), (xt, yt) = map(dasuite.load, pair)
    return scale(normalize(xs, "l1")), ys, scale(normalize(xt, "l1")), yt


def compared(ours: Callable[[], Any], theirs: Callable[[], Any], truth: Any) -> Line:
    """`ours` gives a result, and `theirs` gives labels. The first call of each is not timed."""
    accuracies = [100 * np.mean(found == truth) for found in (ours().predictions, theirs())]
    # They take turns, so that a slow spell of the machine falls on both.
    timings = np.median([(seconds(ours), seconds(theirs)) for _ in range(REPEATS)], axis=0)
    header = ["Ours (%)", "skada (%)", "Ours (s)", "skada (s)", "Speed-up"]
    return dict(zip(header, [*accuracies, *timings, timings[1] / timings[0]], strict=True))


def _compare(name: str, params: dict[str, Any], pipeline: Any, pair: tuple[str, str]) -> Line:
    from sklearn.preprocessing import normalize

    xs, ys, xt, yt = standardised(pair)
    if name in ("tca", "tjm"):
        xs, xt = normalize(xs), normalize(xt)
    if params.get("transport") == "class-regularised":  # skada cannot scale this one's costs.
        longest = np.sqrt(squared_distances(xs, xt).max())
        xs, xt = xs / longest, xt / longest
    ours = partial(dasuite.run, name, xs, ys, xt, preprocess="none", **params)

    def theirs() -> Any:
        domains = np.repeat([1, -1], [len(xs), len(xt)])
        masked = np.r_[ys, np.full(len(xt), -1)]
        return pipeline.fit(np.vstack([xs, xt]), masked, sample_domain=domains).predict(xt)

    return compared(ours, theirs, yt)

"""The methods that skada has too."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import dasuite
from benchmarking.bench import Bench, Line, label, seconds
from benchmarking.inputs import office31_pair

OFFICE31_TARGET = 2.0
REPEATS = 3

Case = tuple[str, dict[str, Any], Any, Any]  # our method and settings; skada's two steps


def peers(bench: Bench) -> Iterator[Line]:
    """Fit and predict in this process, against skada with the same settings."""
    import skada
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    nearest, svm = KNeighborsClassifier(1), SVC(kernel="linear", C=0.01)
    tca = skada.TransferComponentAnalysisAdapter("linear", n_components=30, mu=1)
    tjm = skada.TransferJointMatchingAdapter(20, tradeoff=1, max_iter=10, kernel="linear", tol=0)
    coral = skada.CORALAdapter(reg=0.5)  # (cov + I) / 2 on z-scored features: our lambda of 1
    on_both: list[Case] = [
        ("sa", {}, skada.SubspaceAlignmentAdapter(n_components=30), nearest),
        ("coral", {"classifier": "nn"}, coral, nearest),
    ]
    on_surf: list[Case] = [
        ("tca", {}, tca, nearest),
        ("tjm", {}, tjm, nearest),
        *on_both,
        ("coral", {"c": 0.01, "similarity": False}, coral, svm),
    ]
    for task, pair, steps_before, cases, target in [
        ("SURF C->A", ("caltech", "amazon"), "sum,zscore", on_surf, None),
        (*office31_pair(bench), "l2", on_both, OFFICE31_TARGET),
        (*office31_pair(bench), "sum,zscore", on_both, OFFICE31_TARGET),
    ]:
        for name, params, *steps in cases:
            if bench.wants(name):
                pipeline = skada.make_da_pipeline(*steps)
                compared = _compare(name, params, pipeline, pair, steps_before)
                yield (
                    {"Task": f"{task}, {steps_before}", "Method": label(name, params)}
                    | compared
                    | {"Target": target}
                )


def _compare(
    name: str, params: dict[str, Any], pipeline: Any, pair: tuple[str, str], steps: str
) -> Line:
    from sklearn.preprocessing import normalize, scale

    (xs, ys), (xt, yt) = map(dasuite.load, pair)
    if steps == "sum,zscore":
        xs, xt = (scale(normalize(x, "l1")) for x in (xs, xt))
    if steps == "l2" or name in ("tca", "tjm"):
        xs, xt = normalize(xs), normalize(xt)
    ours = partial(dasuite.run, name, xs, ys, xt, preprocess="none", **params)

    def theirs() -> Any:
        domains = np.repeat([1, -1], [len(xs), len(xt)])
        masked = np.r_[ys, np.full(len(xt), -1)]
        return pipeline.fit(np.vstack([xs, xt]), masked, sample_domain=domains).predict(xt)

    accuracies = [100 * np.mean(found == yt) for found in (ours().predictions, theirs())]
    timings = [seconds(ours, REPEATS), seconds(theirs, REPEATS)]
    header = ["Ours (%)", "skada (%)", "Ours (s)", "skada (s)", "Speed-up"]
    return dict(zip(header, [*accuracies, *timings, timings[1] / timings[0]], strict=True))

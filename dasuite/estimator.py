"""Any method as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from dasuite.arrays import AnyArray
from dasuite.data.names import Names
from dasuite.experiment.config.entries import single_entry
from dasuite.experiment.protocols.membership import BenchmarkTask
from dasuite.experiment.protocols.splits import GivenRows
from dasuite.experiment.protocols.transfers import Transfer, transfer_from_arrays
from dasuite.experiment.trials import run_trials
from dasuite.methods.contract import Method
from dasuite.methods.parameters import configure, declared, find_parameter
from dasuite.methods.registry import find_method
from dasuite.portable import Portable


# Wrapping `transform` for `set_output` would make it appear on methods that have no embedding.
class Estimator(ClassifierMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """`Estimator("jda", dim=30).fit(X, y, target=Xt)`. It does no preprocessing of its own.

    In a pipeline, name `target` in `transform_input`, so that it passes through the same steps.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ("target", "shots", "shot_labels", "origins"), True
    )

    def __init__(self, method: str | type[Method] = "jda", **params: Any) -> None:
        self.method = method
        self._params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        defaults = {each.attribute: each.default for each in declared(self._class())}
        return {"method": self.method} | defaults | self._params

    def set_params(self, **params: Any) -> Self:
        self.method = params.pop("method", self.method)
        known = {each.attribute for each in declared(self._class())}
        kept = {name: value for name, value in self._params.items() if name in known}
        self._params = kept | {
            find_parameter(self._class(), name).attribute: value for name, value in params.items()
        }
        return self

    def fit(
        self,
        X: Any,
        y: Any,
        target: Any = None,
        shots: Any = None,
        shot_labels: Any = None,
        origins: Any = None,
    ) -> Self:
        method = configure(self._class(), self._params)
        transfer = transfer_from_arrays(X, y, X[:1] if target is None else target, None, Names())
        if shots is not None:
            s = transfer_from_arrays(X, y, shots, shot_labels, Names()).target
            t = transfer.target
            transfer = Transfer(
                transfer.sources,
                replace(
                    t,
                    features=np.vstack([s.features, t.features]),
                    labels=np.resize(np.asarray(s.labels), len(s.features) + len(t.features)),
                ),
            )
        given = None if shots is None else GivenRows(None, np.arange(len(shots)))
        entry = single_entry(method, {"preprocess": "none", "shots": int(shots is not None)})
        first = run_trials(BenchmarkTask(transfer, given=given), entry).first
        self._predictor, self._embed = Portable(first.predictor()), Portable(first.model.embed)
        self.classes_ = np.unique(self._predictor.value.classes)
        self.transduction_ = self._predictor.value.classes[first.labels]
        return self

    def predict(self, X: Any) -> AnyArray:
        check_is_fitted(self)
        return self._predictor.value.predict(X)

    @available_if(lambda self: not hasattr(self, "_embed") or self._embed.value)  # type: ignore[untyped-decorator]
    def transform(self, X: Any) -> AnyArray:
        assert self._embed.value
        return self._embed.value(X)

    def _class(self) -> type[Method]:
        return find_method(self.method)

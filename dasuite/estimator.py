"""Any method as a scikit-learn estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from dasuite import memory
from dasuite.arrays import AnyArray, Matrix
from dasuite.data.domain import Domain, make_domain
from dasuite.data.labels import encode
from dasuite.errors import InputError
from dasuite.experiment.execution.threads import threads_for
from dasuite.experiment.selection.validation import final_model
from dasuite.methods.contract import Method, Size, Task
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
        X: Any,  # noqa: N803 (scikit-learn's routing knows the data by this name)
        y: Any,
        target: Any = None,
        shots: Any = None,
        shot_labels: Any = None,
        origins: Any = None,
    ) -> Self:
        """Adapt from the source `X, y`. `origins` says which source each row is from."""
        method = configure(self._class(), self._params)
        source = make_domain("X", X, y)
        rows = None if target is None else make_domain("target", target).features
        labelled = None if shots is None else make_domain("shots", shots, shot_labels)
        task, names = _make_task(method, source, rows, labelled, origins)
        self.n_features_in_ = task.target.shape[1]
        size = Size(
            len(task.labels), len(task.target), max(source.width, self.n_features_in_), task.classes
        )
        memory.require(method.memory(size), type(method).__name__, "use fewer rows")
        with threadpool_limits(threads_for(size)):
            model = final_model(method, task)
        self._model, self._names, self.classes_ = Portable(model), names, np.unique(names)
        blind = rows is not None and not len(task.target)
        self.transduction_ = self.predict(rows) if blind else names[model.labels]
        return self

    def predict(self, X: Any) -> AnyArray:  # noqa: N803
        """Labels for new rows of the target's kind."""
        rows = self._rows(X)
        labels: AnyArray = self._names[self._model.value.predict(rows)]
        return labels

    @available_if(lambda self: not hasattr(self, "_model") or self._model.value.embed)  # type: ignore[untyped-decorator]
    def transform(self, X: Any) -> AnyArray:  # noqa: N803
        """The embedding of new rows of the target's kind, for methods that have one."""
        rows = self._rows(X)
        assert self._model.value.embed
        return self._model.value.embed(rows)

    def _rows(self, rows: Any) -> AnyArray:
        check_is_fitted(self)
        checked: AnyArray = validate_data(self, make_domain("X", rows).features, reset=False)
        return checked

    def _class(self) -> type[Method]:
        return find_method(self.method) if isinstance(self.method, str) else self.method


def _make_task(
    method: Method, source: Domain, target: Matrix | None, shots: Domain | None, origins: Any
) -> tuple[Task, AnyArray]:
    """The task, and the user's label for each class number."""
    name, needs = type(method).__name__, method.needs
    if source.labels is None:
        raise InputError("y holds no labels; give the source's")
    if needs.target == "required" and target is None:
        raise InputError(f"{name} adapts to target rows; pass them as target=")
    if (needs.shots and not shots) or (shots and shots.labels is None):
        raise InputError(f"{name} needs both shots= and shot_labels=; pass them")

    given = [rows for rows in (target, shots.features if shots else None) if rows is not None]
    widths = [rows.shape[1] for rows in given] or [source.width]
    if len({*widths, source.width if needs.equal_widths else widths[0]}) > 1:
        raise InputError(
            f"X has {source.width} features and the target {widths}; give equal widths"
        )
    encoding = encode([source.labels], shots.labels if shots else None)
    if len(encoding.names) > encoding.classes:
        raise InputError("shot_labels holds a class that y lacks; remove those shots")

    (labels,), no_rows = encoding.sources, np.empty((0, widths[0]))
    origins = np.zeros_like(labels) if origins is None else origins
    task = Task(
        source=source.features,
        source_labels=labels,
        origins=np.unique(origins, return_inverse=True)[1],
        target=no_rows if target is None or needs.target == "hidden" else target,
        shots=shots.features if shots else no_rows,
        shot_labels=labels[:0] if encoding.target is None else encoding.target,
    )
    return task, np.array(encoding.names)

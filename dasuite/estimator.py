"""Any method as a scikit-learn estimator, fitted by the same code as `run`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, _safe_indexing, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from dasuite.arrays import AnyArray, Matrix, is_sparse
from dasuite.data.domain import Domain
from dasuite.data.readers import is_frame
from dasuite.data.sources import Loading
from dasuite.data.tables.thresholds import FEWEST_ROWS
from dasuite.declarations import configure, declared, find_parameter
from dasuite.errors import InputError
from dasuite.experiment.config.entries import single_entry
from dasuite.experiment.tasks import (
    BenchmarkTask,
    GivenRows,
    Transfer,
    transfer_from_arrays,
)
from dasuite.experiment.trials import run_trials
from dasuite.methods.contract import Method
from dasuite.methods.registry import MethodSpec, find_method
from dasuite.models.classifiers import Classifier, led_by
from dasuite.portable import Portable
from dasuite.spec import FileOptions

FIT_PARAMETERS = (
    *("target", "shots", "shot_labels", "origins", "image_shape", "accept_drift"),
    *("id", "drop", "keep", "missing", "shared_columns"),
)
# A target is in other units than X if it lies this many of X's standard deviations from X's mean,
# or if its own standard deviation is this fraction of X's.
TOO_FAR, TOO_NARROW = 3, 1 / 10
ARRAY_RULES = {"accept_sparse": "csr", "dtype": float, "ensure_all_finite": "allow-nan"}


def _embeds(estimator: "Estimator") -> bool:
    return not hasattr(estimator, "_embed") or estimator._embed.value is not None


def _gives_probabilities(estimator: "Estimator") -> bool:
    fitted = getattr(estimator, "_predictor", None)
    return fitted is None or isinstance(fitted.value.classifier, Classifier)


# Wrapping `transform` for `set_output` would make it appear on methods that have no embedding.
class Estimator(ClassifierMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Any method as a classifier: `Estimator("jda", dim=30).fit(X, y, target=Xt)`.

    It does no preprocessing of its own. In a pipeline, name `target` in `transform_input`, so that
    the target passes through the same steps as X.

    Args:
        method: A name from `dasuite methods`, "file.py:ClassName", or a `Method` class.
        **params: The method's parameters. Write `lambda_` for `lambda`.

    Attributes:
        classes_: The labels in `y`, sorted.
        transduction_: The labels found for the rows of `target`.
        feature_names_in_: The columns of a DataFrame that are features. A warning names the others.
        left_out_: Those other columns, each with the reason.
        filled_: For each column with missing values, how many were filled.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(FIT_PARAMETERS, True)
    _is_clone = False

    def __init__(self, method: MethodSpec = "jda", **params: Any) -> None:
        self.method = method
        self._params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        cls = self._class()
        defaults = {each.attribute: each.default for each in declared(cls)} if cls else {}
        return {"method": self.method} | defaults | self._params

    def set_params(self, **params: Any) -> Self:
        self.method = params.pop("method", self.method)
        if cls := self._class():
            known = {each.attribute for each in declared(cls)}
            self._params = {name: value for name, value in self._params.items() if name in known}
            params = {find_parameter(cls, name).attribute: value for name, value in params.items()}
        self._params = self._params | params
        return self

    def fit(
        self,
        X: Any,
        y: Any,
        target: Any = None,
        shots: Any = None,
        shot_labels: Any = None,
        origins: Any = None,
        id: str | None = None,
        drop: Any = (),
        image_shape: Any = None,
        keep: Any = (),
        missing: Any = (),
        shared_columns: bool = False,
        accept_drift: bool = False,
    ) -> Self:
        """Adapt from the source to the target.

        Args:
            X: The source's rows: an array, a sparse matrix or a DataFrame.
            y: Their labels.
            target: The unlabelled target rows. Under cross-validation, write `(rows,)`, because
                scikit-learn slices any bare argument that is as long as X.
            shots: Labelled target rows, if there are any. The same advice applies.
            shot_labels: Their labels. The same advice applies.
            origins: With several sources, the one that each row of X is from.
            id: The column of a DataFrame that identifies its rows.
            drop: The columns of a DataFrame to leave out.
            image_shape: For a method that takes images, their height, width and channels.
            keep: The columns of a DataFrame that are features, however they look.
            missing: Other marks for a missing value than NaN, such as -999; or "none".
            shared_columns: Whether to use only the columns that X and `target` both have.
            accept_drift: Take a target that seems not to have been scaled as X was.
        """
        method = configure(self._class() or find_method(str(self.method)), self._params)
        target = self._unsliced("target", target, X)
        shots = self._unsliced("shots", shots, X)
        shot_labels = self._unsliced("shot_labels", shot_labels, X)
        _check_needs(method, target, shots, shot_labels)
        with _as_input_error():
            X, y = self._checked_source(X, y)
            target, shots = (_checked(rows) for rows in (target, shots))
        # The method gets indices into `classes_`, so that labels come back exactly as given.
        self.classes_, y = np.unique(y, return_inverse=True)
        if shots is not None:
            if not np.isin(shot_labels, self.classes_).all():
                raise InputError("shot_labels holds a class that y lacks; remove those shots")
            shot_labels = np.searchsorted(self.classes_, column_or_1d(shot_labels))

        # With no target to adapt to, one row stands in for it, and the method is run blind.
        blind = method.needs.target == "hidden" or (target is None and shots is None)
        shown = next(rows for rows in (target, shots, X) if rows is not None)
        columns = {"id": id, "drop": drop, "keep": keep, "shared_columns": shared_columns}
        transfer = transfer_from_arrays(
            *_by_origin(X, y, origins),
            _safe_indexing(shown, [0]) if target is None else target,
            None,
            FileOptions.of(columns | {"missing": missing}),
            shots=shots,
            shot_labels=shot_labels,
        )
        if target is not None and not accept_drift:
            _require_same_scaling(transfer)
        given = None if shots is None else GivenRows(None, np.arange(shots.shape[0]))
        options = {"preprocess": "none", "blind": blind, "shots": int(shots is not None)}
        entry = single_entry(method, {}, options)
        loading = Loading.of({"image_shape": image_shape})
        task = BenchmarkTask(
            transfer, given=given, image_shape=loading.image_shape, trusts_labels=True
        )
        outcome = run_trials(task, entry, loading).first

        predictor = outcome.predictor()
        self._predictor, self._embed = Portable(predictor), Portable(outcome.model.embed)
        self.left_out_, self.filled_ = outcome.record.left_out, outcome.record.filled
        self.n_features_in_ = predictor.columns.features
        if hasattr(self, "feature_names_in_") and predictor.columns.headings:
            self.feature_names_in_ = np.array(predictor.columns.headings, dtype=object)
        for note in outcome.record.notes if self.left_out_ or self.filled_ else ():
            warnings.warn(note, stacklevel=2)
        labels = self.classes_[predictor.classes[outcome.labels]]
        self.transduction_ = labels[:0] if target is None else labels
        return self

    def predict(self, X: Any) -> AnyArray:
        """Labels for new rows of the target's kind, as `y` gave them.

        Rows that have drifted get a warning, as a refusal would end a cross-validation.
        """
        rows = self._checked_rows(X)
        labels: AnyArray = self.classes_[self._predictor.value.predict(rows, accept_drift=True)]
        return labels

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Matrix:
        """Rows x `classes_`. Each row's largest is its label."""
        rows, predictor = self._checked_rows(X), self._predictor.value
        found = predictor.predict_proba(rows, accept_drift=True)
        labels = predictor.classes[found.argmax(axis=1)]
        return led_by(found[:, np.argsort(predictor.classes)], labels)

    @available_if(_embeds)  # type: ignore[untyped-decorator]
    def transform(self, X: Any) -> Matrix:
        """The embedding of new rows of the target's kind, for methods that have one."""
        rows, embed = self._checked_rows(X), self._embed.value
        assert embed
        return np.vstack(
            [embed(block) for block, _ in self._predictor.value.blocks(rows, accept_drift=True)]
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        clone._is_clone = True
        return clone

    def _unsliced(self, name: str, value: Any, X: Any) -> Any:
        """Unwrap `(value,)`, and refuse a bare value that cross-validation may have sliced.

        scikit-learn clones an estimator before it slices, and a slice is as long as the fold of X.
        """
        if isinstance(value, tuple) and len(value) == 1:
            return value[0]
        if self._is_clone and value is not None and _row_count(value) == _row_count(X):
            raise InputError(
                f"{name} has as many rows as X, so cross-validation may have sliced it; "
                f"pass it inside a tuple, as in {name}=(rows,)"
            )
        return value

    def _checked_source(self, X: Any, y: Any) -> tuple[Any, AnyArray]:
        rules = (
            {"skip_check_array": True} if is_frame(X) else ARRAY_RULES | {"ensure_min_samples": 2}
        )
        X, y = validate_data(self, X, y, **rules)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        return X, y

    def _checked_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if is_frame(X):  # Its columns are matched by heading, in any order.
            return X
        with _as_input_error():
            if self.left_out_ or self._predictor.value.columns.categories:
                return check_array(X, **ARRAY_RULES)  # The schema knows which widths will do.
            return validate_data(self, X, reset=False, **ARRAY_RULES)

    def _class(self) -> type[Method] | None:
        """None if the method is unknown. scikit-learn expects only `fit` to raise for that."""
        with suppress(InputError):
            return find_method(self.method if isinstance(self.method, type) else str(self.method))
        return None


def _check_needs(method: Method, target: Any, shots: Any, shot_labels: Any) -> None:
    name, needs = type(method).__name__, method.needs
    if needs.target == "required" and target is None:
        raise InputError(f"{name} adapts to target rows; pass them as target=")
    if (needs.shots and shots is None) or (shots is None) != (shot_labels is None):
        raise InputError(f"{name} needs both shots= and shot_labels=; pass them")


def _require_same_scaling(transfer: Transfer[Domain]) -> None:
    """A pipeline passes `target` on as it is, unless `transform_input` names it."""
    target = transfer.target
    if is_sparse(target.features) or target.width != transfer.sources[0].width:
        return
    X = np.vstack([source.features for source in transfer.sources])
    if _is_scaled(X) and _is_in_other_units(X, target.features):
        raise InputError(
            "X has been scaled, and target seems to have skipped that step; give the Pipeline "
            "transform_input=['target'], or if the target really lies so far off, pass "
            "accept_drift=True"
        )


def _is_scaled(X: Matrix) -> bool:
    """Whether it bears the exact mark of one of scikit-learn's scalers, or of PCA."""
    varying = X[:, np.nanmax(X, axis=0) > np.nanmin(X, axis=0)]
    marks = (
        np.nanmean(varying, axis=0),
        np.nanmedian(varying, axis=0),
        np.nanmax(np.abs(varying), axis=0) - 1,
        np.linalg.norm(X, axis=1) - 1,
    )
    return bool(varying.size) and any(np.allclose(mark, 0, atol=1e-5) for mark in marks)


def _is_in_other_units(X: Matrix, target: Matrix) -> bool:
    varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
    X, target = X[:, varies], target[:, varies]
    variances, squares = np.nanvar(X, axis=0), (target - np.nanmean(X, axis=0)) ** 2
    # A few wild columns or a few wild rows are not enough, so both medians must be far.
    by_column = np.nanmedian(np.nanmean(squares, axis=0) / variances)
    by_row = np.median(np.nansum(squares, axis=1)) / variances.sum()
    own = np.nanvar(target, axis=0).sum() / variances.sum()
    is_narrow = len(target) >= FEWEST_ROWS and own < TOO_NARROW**2
    return bool(min(by_column, by_row) > TOO_FAR**2 or is_narrow)


def _row_count(rows: Any) -> int:
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def _checked(rows: Any) -> Any:
    return rows if rows is None or is_frame(rows) else check_array(rows, **ARRAY_RULES)


def _by_origin(X: Any, y: AnyArray, origins: Any) -> tuple[Any, Any]:
    if origins is None:
        return X, y
    parts = [np.flatnonzero(np.asarray(origins) == origin) for origin in np.unique(origins)]
    return [_safe_indexing(X, rows) for rows in parts], [y[rows] for rows in parts]


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error

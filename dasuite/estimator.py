"""Any method as a scikit-learn estimator, which is one `run` behind that interface."""

import inspect
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from dasuite.arrays import AnyArray, Matrix, is_sparse
from dasuite.data.readers import is_frame
from dasuite.data.text.texts import is_list_of_texts
from dasuite.declarations import configure, declared, find_parameter
from dasuite.errors import InputError
from dasuite.experiment.config.loading import single_config
from dasuite.experiment.config.yaml_file import as_mapping
from dasuite.experiment.pipeline import run_experiment
from dasuite.fitted import Chain
from dasuite.methods.registry import find_method
from dasuite.models.classifiers import Classifier, led_by
from dasuite.portable import Portable

TABLE_OPTIONS = (
    *("id", "drop", "keep", "categorical", "text", "missing", "shared_columns"),
    *("image_shape", "backbone", "weights", "device"),
)
FIT_PARAMETERS = (
    *("target", "shots", "shot_labels", "origins", "sample_domain", "accept_drift"),
    *TABLE_OPTIONS,
)
SKADA_PARAMETERS = {"sample_domain": True, "allow_source": True}  # which its scorers pass on
NO_LABEL = ("-1", "-1.0")  # skada's mark, as text
STAND_IN_ROWS = 100
ARRAY_RULES = {"accept_sparse": "csr", "dtype": float, "ensure_all_finite": "allow-nan"}


def _gives_probabilities(estimator: "Estimator") -> bool:
    fitted = getattr(estimator, "_predictor", None)
    return fitted is None or isinstance(fitted.value.classifier, Classifier)


class Estimator(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Any method as a classifier: `Estimator("jda", dim=30).fit(X, y, target=Xt)`.

    In a pipeline, name `target` in `transform_input`, so that the target passes through the same
    steps as X, or give both domains in X with `sample_domain`.

    Args:
        method: Any method that `dasuite.run` takes.
        preprocess: The steps, such as "zscore" or "none". The default is that of `run`.
        **params: The method's parameters, which are attributes too. Write `lambda_` for `lambda`.

    Attributes:
        classes_: The labels in `y`, sorted.
        transduction_: The labels found for the target's rows.
        feature_names_in_: The columns of a DataFrame that are features. A warning names the others.
        left_out_: Those other columns, each with the reason.
        filled_: For each column with missing values, how many were filled.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(FIT_PARAMETERS, True)
    __metadata_request__predict: ClassVar = SKADA_PARAMETERS
    __metadata_request__predict_proba: ClassVar = SKADA_PARAMETERS
    __metadata_request__score: ClassVar = SKADA_PARAMETERS | {"sample_weight": True}
    _is_clone = False

    def __init__(self, method: Any = "jda", preprocess: Any = None, **params: Any) -> None:
        self.method, self.preprocess, self._params = method, preprocess, params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {"method": self.method, "preprocess": self.preprocess}
        return own | self._defaults() | self._params

    def set_params(self, **params: Any) -> Self:
        self.method = params.pop("method", self.method)
        self.preprocess = params.pop("preprocess", self.preprocess)
        if defaults := self._defaults():
            self._params = {name: value for name, value in self._params.items() if name in defaults}
            cls = find_method(self.method)
            params = {find_parameter(cls, name).attribute: value for name, value in params.items()}
        self._params = self._params | params
        return self

    def __getattr__(self, name: str) -> Any:
        # While an estimator is being unpickled, it has no attributes.
        if "_params" not in vars(self) or name not in self.get_params():
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return self.get_params()[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if "_params" in vars(self) and name in self._defaults():
            self._params = self._params | {name: value}
        else:
            super().__setattr__(name, value)

    def _defaults(self) -> dict[str, Any]:
        """scikit-learn expects only `fit` to raise for a method that is unknown."""
        with suppress(InputError):
            return {each.attribute: each.default for each in declared(find_method(self.method))}
        return {}

    def fit(
        self,
        X: Any,
        y: Any,
        target: Any = None,
        shots: Any = None,
        shot_labels: Any = None,
        origins: Any = None,
        *,
        sample_domain: Any = None,
        accept_drift: bool = False,
        **options: Any,
    ) -> Self:
        """Adapt from the source to the target.

        Args:
            X: The source's rows: an array, a sparse matrix, a DataFrame or a list of texts.
            y: Their labels.
            target: The unlabelled target rows. Under cross-validation, write `(rows,)`, because
                scikit-learn slices any bare argument that is as long as X.
            shots: Labelled target rows, if there are any. The same advice applies.
            shot_labels: Their labels. The same advice applies.
            origins: With several sources, the one that each row of X is from.
            sample_domain: In place of those four, the domain of each row of X, as skada gives it.
                It is negative for the target, where a label of -1 means none.
            accept_drift: Take a target that the earlier steps of a pipeline have not seen.
            **options: The options `id`, `drop`, `keep`, `categorical`, `text`, `missing`,
                `shared_columns`, `image_shape`, `backbone`, `weights` and `device`, as
                `dasuite.run` takes them.
        """
        method = configure(find_method(self.method), self._params)
        name, needs = type(method).__name__, method.needs
        given = {"target": target, "shots": shots, "shot_labels": shot_labels}
        target, shots, shot_labels = (self._unsliced(*each, X) for each in given.items())
        if not accept_drift:
            _refuse_skipped_steps([key for key in ("target", "shots") if given[key] is not None])
        with _as_input_error():
            if sample_domain is not None:
                if any(each is not None for each in (target, shots, origins)):
                    raise InputError("sample_domain says which rows are the target; give it alone")
                X, y, origins, target, known = _by_domain(_checked(X), y, sample_domain)
            X, y = self._checked_source(X, y)
            rows = target
            if sample_domain is None:
                rows, known = _with_shots(_checked(target), _checked(shots), shot_labels)
        if needs.target == "required" and target is None:
            raise InputError(f"{name} adapts to target rows; pass them as target=")
        if needs.shots and not known:
            raise InputError(f"{name} needs both shots= and shot_labels=; pass them")

        # The method gets indices into `classes_`, so that labels come back exactly as given.
        self.classes_, y = np.unique(y, return_inverse=True)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        if not numbers.keys() >= set(known.values()):
            raise InputError("a labelled target row has a class that y lacks; remove those rows")
        sources, labels = _by_origin(X, y, origins)
        config = single_config(
            self.method,
            self._params,
            src=sources,
            src_labels=labels,
            tgt=_stand_in(X) if rows is None else rows,
            tgt_labels="none",
            known_labels={row: numbers[label] for row, label in known.items()} or None,
            blind=True if rows is None else None,
            preprocess=self.preprocess,
            **as_mapping(options, TABLE_OPTIONS),
        )
        outcome = run_experiment(replace(config, trusts_labels=True, from_python=True)).first

        predictor, record = outcome.predictor(), outcome.record
        self._predictor, self._embed = Portable(predictor), Portable(outcome.model.embed or Chain())
        self.left_out_, self.filled_ = record.left_out, record.filled
        self.n_features_in_ = predictor.columns.features
        if hasattr(self, "feature_names_in_") and predictor.columns.headings:
            self.feature_names_in_ = np.array(predictor.columns.headings, dtype=object)
        if self.left_out_ or self.filled_:
            for note in record.notes:
                warnings.warn(note, stacklevel=2)
        found = predictor.classes[outcome.split.predicted(outcome.labels).labels]
        self.transduction_ = self.classes_[found[: 0 if target is None else _row_count(target)]]
        return self

    def predict(self, X: Any, sample_domain: Any = None, allow_source: bool = True) -> AnyArray:
        """Labels for new rows of the target's kind, as `y` gave them.

        Rows that have drifted get a warning, as a refusal would end a cross-validation. skada's
        two arguments change nothing.
        """
        rows = self._checked_rows(X)
        labels: AnyArray = self.classes_[self._predictor.value.predict(rows, accept_drift=True)]
        return labels

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, sample_domain: Any = None, allow_source: bool = True) -> Matrix:
        """Rows x `classes_`. Each row's largest is its label."""
        rows, predictor = self._checked_rows(X), self._predictor.value
        found = predictor.predict_proba(rows, accept_drift=True)
        labels = predictor.classes[found.argmax(axis=1)]
        return led_by(found[:, np.argsort(predictor.classes)], labels)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The accuracy, from 0 to 1."""
        return float(super().score(X, y, sample_weight))

    def transform(self, X: Any) -> Matrix:
        """New rows of the target's kind in the method's embedding, or else as preprocessed."""
        rows = self._checked_rows(X)
        blocks = self._predictor.value.blocks(rows, accept_drift=True)
        return np.vstack([self._embed.value(block) for block, _ in blocks])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_clone__(self) -> Self:
        """A parameter that was not set stays so, since a benchmark may have its own default."""
        clone: Self = super().__sklearn_clone__()
        clone._params = {name: clone._params[name] for name in self._params}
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
        rules = ARRAY_RULES | {"ensure_min_samples": 2, "skip_check_array": _is_table(X)}
        X, y = validate_data(self, X, y, **rules)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        return X, y

    def _checked_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        with _as_input_error():
            # The schema matches a frame's columns by heading, and knows which widths will do.
            if _is_table(X) or self.left_out_ or self._predictor.value.columns.categories:
                return _checked(X)
            return validate_data(self, X, reset=False, **ARRAY_RULES)


def _refuse_skipped_steps(given: list[str]) -> None:
    """A pipeline passes these arguments on as they are, unless `transform_input` names them.

    It tells its last step nothing of that, so the pipelines are found among the callers.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        caller = frame.f_locals.get("self") if frame.f_code.co_name.startswith("fit") else None
        has_steps = isinstance(caller, Pipeline) and any(
            step not in (None, "passthrough") for _, step in caller.steps[:-1]
        )
        if has_steps and not set(given) <= set(caller.transform_input or ()):  # type: ignore[union-attr]
            raise InputError(
                f"{given[0]} would skip the pipeline's earlier steps; give the Pipeline "
                f"transform_input={given}, or if it has been through them, pass accept_drift=True"
            )


def _by_domain(X: Any, y: Any, sample_domain: Any) -> tuple[Any, Any, Any, Any, dict[int, Any]]:
    """The source's rows, labels and origins, the target's rows, and its known labels by row."""
    domains, y = column_or_1d(sample_domain), column_or_1d(y)
    if not _row_count(X) == len(domains) == len(y):
        raise InputError("X, y and sample_domain differ in length; give one of each for a row")
    source, target = np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0)
    known = {
        row: label for row, label in enumerate(y[target].tolist()) if str(label) not in NO_LABEL
    }
    if known and any(str(label) in NO_LABEL for label in y[source].tolist()):
        raise InputError("-1 is a class, and also marks a target row with no label; rename it")
    rows = _safe_indexing(X, target) if len(target) else None
    return _safe_indexing(X, source), y[source].tolist(), domains[source], rows, known


def _with_shots(target: Any, shots: Any, labels: Any) -> tuple[Any, dict[int, Any]]:
    """The target's rows and then the shots, with the shots' labels by row."""
    if shots is None and labels is None:
        return target, {}
    if shots is None or labels is None or _row_count(shots) != _row_count(labels):
        raise InputError("give both shots= and shot_labels=, with a label for each row")
    target = _stand_in(shots) if target is None else target
    if set(getattr(target, "columns", ())) != set(getattr(shots, "columns", ())):
        raise InputError("target and shots differ in their columns; give both the same ones")
    known = dict(enumerate(column_or_1d(labels).tolist(), start=_row_count(target)))
    if is_frame(target):
        import pandas

        return pandas.concat([target, shots]), known
    if is_sparse(target) or is_sparse(shots):
        return vstack([csr_array(target), csr_array(shots)]), known
    return np.concatenate([target, shots]), known


def _stand_in(rows: Any) -> Any:
    """A run needs rows to label, so where there is no target, a sample of these stands for it."""
    count = _row_count(rows)
    return _safe_indexing(rows, np.arange(0, count, 1 + count // STAND_IN_ROWS))


def _by_origin(X: Any, y: AnyArray, origins: Any) -> tuple[Any, Any]:
    if origins is None or len(np.unique(origins)) == 1:
        return X, y
    parts = [np.flatnonzero(np.asarray(origins) == origin) for origin in np.unique(origins)]
    return [_safe_indexing(X, rows) for rows in parts], [y[rows] for rows in parts]


def _row_count(rows: Any) -> int:
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(np.asarray(rows, object))


def _is_table(rows: Any) -> bool:
    return is_frame(rows) or is_list_of_texts(rows)


def _checked(rows: Any) -> Any:
    if is_list_of_texts(rows):
        return np.array(rows, object)
    return rows if rows is None or is_frame(rows) else check_array(rows, **ARRAY_RULES)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error

"""What every registered method owes its users, on the inputs that they really bring."""

import pickle
import tracemalloc
from collections import deque
from dataclasses import fields, replace

import numpy as np
import pytest
from sklearn.base import clone

import dasuite
from dasuite import InputError, Size, Task
from dasuite.declarations import declared
from dasuite.methods.cache import Cache
from dasuite.methods.registry import BUILT_IN
from support import blob_task, blobs, last, make_task, quick_method, standardised, variants_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=BUILT_IN)
def method(request):
    return quick_method(request.param)


def run(method, *arrays, **options):
    result = dasuite.run(method, *arrays, **options)
    assert all("readings disagree" in warning for warning in result.records[0].warnings)
    for array in result.model.arrays().values():
        assert np.isrealobj(array) and np.isfinite(array).all()
    return result


def task_for(method, order=slice(None)):
    plain = blob_task(noise=1.5)
    shots = (plain.target[::6] + 0.1, np.arange(6) // 2) if method.needs.shots else ()
    return make_task(plain.source, plain.labels, plain.target[order], *shots)


def test_a_task_has_no_field_for_the_scored_labels():
    with_labels = {field.name for field in fields(Task) if "label" in field.name}
    assert with_labels == {"source_labels", "shot_labels"}


def test_it_is_documented(method):
    assert type(method).__doc__ != "No description."
    assert all(parameter.help for parameter in declared(type(method)))


def test_it_learns_and_leaves_its_inputs_alone(method):
    arrays = blobs(noise=0.3)
    before = [array.copy() for array in arrays]
    assert run(method, *arrays).accuracy > 95
    assert all(map(np.array_equal, arrays, before))


@pytest.mark.parametrize("names", [[7, -2, 30], [2.5, 0.5, 1.0], ["mug", "bike", "10"]], ids=str)
def test_labels_of_any_kind_give_the_same_result_in_the_users_own_labels(method, names):
    (xs, ys, xt, yt), names = blobs(noise=2), np.array(names)
    plain = run(method, xs, ys, xt, yt)
    renamed = run(method, xs, names[ys][:, None], xt, names[yt][None])
    assert renamed.iterations == plain.iterations
    assert np.array_equal(renamed.predictions, names[plain.predictions])


def degenerate(case):
    xs, ys, xt, yt = blobs(
        classes=2 if case == "two classes" else 3, width=200 if case == "wide" else 12
    )
    if case == "zero rows":
        xs[0] = xt[-1] = 0
    elif case == "constant columns":
        xs[:, 0] = xt[:, 0] = 0
        xs[:, 1] = 3
    elif case == "duplicate rows":
        xs[1:6], xt[1:6], xt[7] = xs[0], xt[0], xs[0]
    elif case == "one row in a class":
        xs, ys = xs[:31], ys[:31]
    elif case == "a class that nothing is predicted as":
        xt, yt = xt[:24], yt[:24]
    elif case == "tiny":
        xs, ys, xt, yt = xs[::15], ys[::15], xt[::3], yt[::3]
    elif case == "two columns":
        xs, xt = xs[:, :2], xt[:, :2]
    return xs, ys, xt, yt


@pytest.mark.parametrize("preprocess", ["sum,zscore", "none"])
@pytest.mark.parametrize(
    "case",
    [
        "two classes",
        "wide",
        "zero rows",
        "constant columns",
        "duplicate rows",
        "one row in a class",
        "a class that nothing is predicted as",
        "tiny",
        "two columns",
    ],
)
def test_degenerate_data_gives_a_finite_result(method, case, preprocess):
    assert 0 < run(method, *degenerate(case), preprocess=preprocess).accuracy <= 100


def test_a_class_that_the_source_lacks_counts_as_wrong(method):
    xs, ys, xt, yt = blobs(classes=4, noise=0.3)
    result = run(method, xs[ys < 3], ys[ys < 3], xt, yt)
    assert result.accuracy == pytest.approx(100 * np.mean(result.predictions == yt[result.rows]))
    assert np.sum(yt[result.rows] == 3) == 12 and 3 not in result.predictions
    assert "12 rows count as wrong" in result.records[0].notes[0]


def test_a_target_with_no_labels(method):
    xs, ys, xt, yt = blobs(noise=2)
    if method.needs.shots:
        with pytest.raises(InputError, match="no labels to take shots from"):
            run(method, xs, ys, xt)
    else:
        result = run(method, xs, ys, xt)
        assert result.accuracy is None
        assert np.array_equal(result.predictions, run(method, xs, ys, xt, yt).predictions)


def test_shuffling_the_scored_labels_changes_no_prediction(method):
    xs, ys, xt, yt = blobs(noise=2)
    result = run(method, xs, ys, xt, yt)
    shuffled = yt.copy()
    # The shots are each class's first rows in a random order, so the very last ones can trade.
    order = np.random.default_rng([0, 0, 1]).random(len(yt))
    free = np.flatnonzero(order > order[np.setdiff1d(range(len(yt)), result.rows)].max(initial=0))
    shuffled[free] = np.roll(yt[free], len(free) // 2)
    again = run(method, xs, ys, xt, shuffled)
    assert np.array_equal(again.rows, result.rows) and np.any(shuffled != yt)
    assert again.accuracy == pytest.approx(100 * np.mean(again.predictions == shuffled[again.rows]))
    assert np.array_equal(again.predictions, result.predictions)


def test_shuffling_the_target_rows_shuffles_the_predictions(method):
    order = np.random.default_rng(0).permutation(36)
    assert np.array_equal(
        last(method, task_for(method, order)).labels, last(method, task_for(method)).labels[order]
    )


def test_files_that_are_already_standardised(method):
    xs, ys, xt, yt = blobs(noise=2)
    zs, zt = (standardised(x / x.sum(axis=1, keepdims=True)) for x in (xs, xt))
    result = run(method, zs, ys, zt, yt)
    if method.needs.target == "hidden":
        assert "holds target statistics" in result.records[0].notes[0]
    else:
        assert result.iterations == run(method, xs, ys, xt, yt, preprocess="sum,zscore").iterations


def test_different_widths(method):
    xs, ys, xt, yt = blobs()
    if method.needs.equal_widths:
        with pytest.raises(InputError, match=r"has 12 features and target has 7; use pa"):
            run(method, xs, ys, xt[:, :7], yt)
    else:
        assert run(method, xs, ys, xt[:, :7], yt).accuracy > 50


def test_several_sampled_sources_with_shots(method):
    xs, ys, xt, yt = blobs(noise=0.5)
    sources = [xs[::2], xs[1:30:2]], [ys[::2], ys[1:30:2]]  # the second lacks a class
    shots = 0 if method.needs.target == "hidden" else 2
    result = run(method, *sources, xt, yt, shots=shots, source_per_class=5, trials=2)
    assert len(result.predictions) == 36 - 3 * shots and result.accuracy > 80


def test_a_dimension_above_the_rank_is_lowered_and_recorded(method):
    name = next((n for n in ("components", "dim") if hasattr(method, n)), None)
    result = run(method, *blobs(noise=2), **({name: 500} if name else {}))
    record = result.records[0]
    assert bool(record.limited) == bool(name)
    if name:
        assert record.limited[name] <= 15 and any(
            "the data's rank" in each for each in result.notes
        )
        assert run(method, *blobs(noise=2), **record.limited).iterations == result.iterations


def test_new_rows_are_predicted_one_by_one_or_together(method):
    xs, ys, xt, yt = blobs(rows=(15, 24), noise=0.3)
    xt = standardised(xt)
    shots = (xt[::6], yt[::6]) if method.needs.shots else ()
    model = last(method, make_task(standardised(xs), ys, xt[::2], *shots))
    assert np.mean(model.predict(xt[1::2]) == yt[1::2]) > 0.95
    assert model.predict(xt[[1]]) == model.predict(xt[1::2])[0]


def test_shared_work_changes_nothing(method):
    cached, plain = task_for(method), task_for(method)
    last(method, cached)
    uncached = Task(**{f.name: getattr(plain, f.name) for f in fields(Task)} | {"shared": Cache(0)})
    ours, theirs = last(method, cached), last(method, uncached)
    assert np.array_equal(ours.labels, theirs.labels)
    assert all(map(np.array_equal, ours.arrays().values(), theirs.arrays().values()))


def test_it_is_a_scikit_learn_estimator(method):
    task = task_for(method)
    estimator = clone(dasuite.Estimator(type(method), **vars(method)))
    shots = {"shots": task.shots, "shot_labels": task.shot_labels + 5} if method.needs.shots else {}
    estimator.fit(task.source, task.source_labels + 5, target=task.target, **shots)
    seed = int(np.random.default_rng([0, 0, 0]).integers(2**31))  # the first trial's
    restored, model = pickle.loads(pickle.dumps(estimator)), last(method, replace(task, seed=seed))
    assert np.array_equal(restored.transduction_, model.labels + 5)
    assert np.array_equal(restored.predict(task.source), model.predict(task.source) + 5)
    if model.embed:
        np.testing.assert_allclose(
            restored.transform(task.source), model.embed(task.source), atol=1e-7
        )


def test_every_choice_of_every_parameter_runs(method):
    arrays = blobs(noise=0.3)
    for variant in variants_of(method):
        assert dasuite.run(variant, *arrays).accuracy > 50
    assert method.memory(Size(200, 200, 10, 3)) > method.memory(Size(100, 100, 10, 3))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_it_learns_whatever_the_rows_scale(method, scale):
    xs, ys, xt, yt = blobs(noise=0.3)
    xs, xt = scale * standardised(xs), scale * standardised(xt)
    kinds = ("nn", "svm", "logistic") if hasattr(method, "classifier") else ()
    for variant in [replace(method, classifier=kind) for kind in kinds] or [method]:
        assert dasuite.run(variant, xs, ys, xt, yt, preprocess="none").accuracy > 90


def test_no_method_takes_more_than_the_limit_on_iterations(method):
    for name in {"iterations", "rounds", "epochs", "passes"} & vars(method).keys():
        with pytest.raises(InputError):
            replace(method, **{name: 10_001})


@pytest.mark.parametrize("shape", [(700, 8), (40, 1500)], ids=["tall", "wide"])
def test_the_estimate_of_memory_is_not_low(method, shape):
    last(method, task_for(method))  # Whatever it imports is not counted.
    task = blob_task(rows=(shape[0] // 3,) * 2, width=shape[1])
    if method.needs.shots:
        task = replace(task, shots=task.target[::7], shot_labels=task.source_labels[::7])
    size = Size(len(task.source), len(task.target), shape[1], 3, len(task.shots))
    tracemalloc.start()
    deque(method.fit(task), maxlen=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < method.memory(size)

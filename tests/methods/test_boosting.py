import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge

import dasuite
import literal
from dasuite.methods.boosting.adaboost import AdaBoost
from dasuite.methods.boosting.covboost import CovBoost
from dasuite.methods.boosting.mstradaboost import MsTrAdaBoost
from dasuite.methods.boosting.rounds import NO_SOURCE, Pool
from support import blobs, last, make_task, standardised


def three_sources(shuffled=(), shots=3, classes=4, seed=0):
    xs, ys, xt, yt = blobs(seed, classes, rows=(30, 30), width=40, noise=2)
    origins, xt = np.arange(len(ys)) % 3, standardised(xt)
    for origin in shuffled:
        ys[origins == origin] = np.random.default_rng(origin).permutation(ys[origins == origin])
    shot = np.arange(len(yt)) % 30 < shots
    return make_task(standardised(xs), ys, xt[~shot], xt[shot], yt[shot], origins), yt[~shot]


def fit(x, y, weights=None):
    return Ridge(1, fit_intercept=False).fit(literal.unit(x), np.eye(4)[y] - 1 / 4, weights).coef_.T


def held_out_scores(x, y, weights):
    others = ~np.eye(len(y), dtype=bool)
    return np.array(
        [literal.unit(x)[i] @ fit(x[r], y[r], weights[r]) for i, r in enumerate(others)]
    )


@pytest.mark.parametrize("method", [AdaBoost(rounds=3), MsTrAdaBoost(rounds=3)], ids=["ada", "ms"])
def test_the_loop_equals_its_literal_form(method):
    task, _ = three_sources()
    origins = [NO_SOURCE] if isinstance(method, AdaBoost) else [0, 1, 2]
    w, v, vote = np.ones(12), np.full(120, 0.5), 0
    for model in method.fit(task):
        candidates = []
        for origin in origins:
            own = task.origins == origin
            x, y = (
                np.vstack([task.shots, task.source[own]]),
                np.r_[task.shot_labels, task.source_labels[own]],
            )
            missed = held_out_scores(x, y, np.r_[w, v[own]]).argmax(axis=1) != y
            candidates.append((w @ missed[:12] / 12, own, missed, fit(x, y, np.r_[w, v[own]])))
        error, own, missed, coefficients = min(candidates, key=lambda each: each[0])
        error = np.clip(error, 0.02, 0.74)
        say = 0.1 * (np.log((1 - error) / error) + np.log(3))
        vote, w = vote + say * coefficients, w * np.exp(say * missed[:12])
        w /= w.mean()
        v[own] /= (1 + np.sqrt(2 * np.log(40) / 3)) ** missed[12:]
        np.testing.assert_allclose(model.arrays()["A"], vote, atol=1e-10)


def test_conditional_ratios_compare_a_target_only_and_a_source_only_classifier():
    task, _ = three_sources()
    x, y = task.source[task.origins == 1], task.source_labels[task.origins == 1]
    by_target = softmax(5 * literal.unit(x) @ fit(task.shots, task.shot_labels), axis=1)
    by_source = softmax(5 * held_out_scores(x, y, np.ones(40)), axis=1)
    expected = np.clip((by_target / by_source)[range(40), y], 0.5, 2)
    np.testing.assert_allclose(CovBoost(clip=2).conditional_ratios(Pool(task, 1, 1.0)), expected)


@pytest.mark.parametrize("shots", [1, 3])
@pytest.mark.parametrize("good", range(3))
def test_covboost_picks_the_one_good_source(good, shots):
    votes = np.zeros(3)
    for seed in range(4):
        task, _ = three_sources({0, 1, 2} - {good}, shots, seed=seed)
        winners = last(CovBoost(), task).arrays()["winners"]
        votes += np.bincount(winners[winners != NO_SOURCE], minlength=3)
    assert votes[good] > 0.6 * votes.sum()


def test_a_source_that_does_worse_than_the_shots_alone_is_left_out():
    task, _ = three_sources()
    misleading = make_task(
        task.source, (task.source_labels + 1) % 4, task.target, task.shots, task.shot_labels
    )
    model = last(CovBoost(rounds=5), misleading)
    assert set(model.arrays()["winners"]) == {NO_SOURCE}
    assert np.array_equal(model.labels, last(AdaBoost(rounds=5), misleading).labels)


@pytest.mark.parametrize(("classes", "shots"), [(2, 3), (2, 1), (5, 1)])
def test_covboost_transfers_with_two_classes_and_with_one_shot(classes, shots):
    data = blobs(classes=classes, rows=(30, 30), width=40, noise=2)
    covboost, alone = (
        dasuite.run(m, *data, shots=shots, trials=5) for m in ("covboost", "adaboost")
    )
    assert covboost.accuracy > alone.accuracy

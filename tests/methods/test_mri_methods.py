"""The MRI paper's methods, against R, scikit-learn and hand calculation."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from orangecontrib.dementia.methods.correlation_filter import CorrelationFilter
from orangecontrib.dementia.methods.icv_normalize import ICVNormalize
from orangecontrib.dementia.methods.parts.folds import ALWAYS_TRAIN, assign_folds
from orangecontrib.dementia.methods.parts.scaling import quantiles
from orangecontrib.dementia.methods.protocol import Context
from orangecontrib.dementia.methods.rf_filter import RFFilter
from orangecontrib.dementia.methods.solvers import kernels, smo
from orangecontrib.dementia.methods.solvers.criterion import add_criterion
from orangecontrib.dementia.methods.solvers.elimination import _make_row, _Rows, eliminate
from orangecontrib.dementia.methods.solvers.lanes import widened
from orangecontrib.dementia.methods.svm import DiagnosticSVC
from orangecontrib.dementia.methods.svm_rfe import SVMRFE
from orangecontrib.dementia.methods.vote import vote


def reference(data, name):
    table = pd.read_csv(data / "reference" / f"{name}.csv")
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]


def planted(n=120, p=40, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(n) % 2
    X = random.normal(size=(n, p))
    X[:, :3] += 1.5 * y[:, None]
    return X, y


def test_caret_rule_removes_what_r_removes(data):
    cases = [case for case in json.loads((data / "reference/findCorrelation.json").read_text()) if not case["exact"]]
    assert cases
    for case in cases:
        X, _ = reference(data, case["table"])
        kept = CorrelationFilter(case["cutoff"], "caret").fit(X).kept()
        assert set(range(X.shape[1])) - set(kept) == set(np.atleast_1d(case["removed_index0"]))


def test_no_kept_pair_reaches_the_threshold_and_each_dropped_feature_has_a_partner():
    X = np.column_stack([load_breast_cancer().data, np.full(569, 0.1)])
    kept = CorrelationFilter(0.8).fit(X).kept()
    r = np.abs(np.corrcoef(X[:, :-1].T))
    assert 30 not in kept
    assert np.triu(r[np.ix_(kept, kept)], 1).max() < 0.8
    assert r[:, kept].max(axis=1).min() >= 0.8


@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_importances_agree_with_r(data, name):
    X, y = reference(data, name)
    expected = pd.read_csv(data / "reference" / f"rf_importance_{name}.csv")["mda_scaled_mean"]
    ours = np.mean([RFFilter(seed=seed).fit(X, y).importances_ for seed in range(10)], axis=0)
    assert spearmanr(ours, expected)[0] >= 0.97
    assert np.abs(ours - expected).max() < 1.5


def test_rf_filter_finds_planted_features_and_never_keeps_none():
    X, y = planted()
    assert list(RFFilter(top=3).fit(X, y).kept()) == [0, 1, 2]
    strict = RFFilter(threshold=900).fit(X, y)
    assert strict.none_passes() and list(strict.kept()) == [np.argmax(strict.importances_)]


def test_repeat_visits_do_not_make_noise_important():
    X, y = np.random.default_rng(0).normal(size=(60, 30)), np.arange(60) % 2
    thrice = np.repeat(np.arange(60), 3)
    assert np.abs(RFFilter().fit(X[thrice], y[thrice], Context.of(X).rows(thrice)).importances_.mean()) < 1


def test_rbf_kernel_equals_scikit_learns():
    Z = scale(load_breast_cancer().data)
    np.testing.assert_allclose(kernels.rbf(Z[:50], Z), rbf_kernel(Z[:50], Z), atol=1e-12)
    np.testing.assert_allclose(kernels.training_kernel(Z, linear=False)[:, : len(Z)], rbf_kernel(Z), atol=1e-6)
    rows = _Rows.of(widened(euclidean_distances(Z, squared=True), np.float32), 30)
    rows.widths[:] = 30
    make_row = njit(lambda rows, row: _make_row(rows, 30, row))  # Python cannot call it.
    for row in range(len(Z)):
        make_row(rows, row)
    np.testing.assert_allclose(rows.K[:, : len(Z)], rbf_kernel(Z), atol=1e-5)


@pytest.mark.parametrize("n, p", [(7, 3), (48, 16), (120, 300)])
def test_each_round_of_an_elimination_has_scikit_learns_decision_values(n, p):
    X, y = planted(n, p)
    X[0, 1], X[1] = 40, X[2]  # An outlier, and one scan under both diagnoses.
    Z, sizes, used = scale(X), np.unique([1, 2, p // 2, p])[::-1].copy(), np.arange(n) < 0.8 * n
    (rounds,), (decisions,) = eliminate(Z, sizes, (used * (2.0 * y - 1))[None, None])
    for turn, size in enumerate(sizes):
        kept = Z[:, rounds > turn]
        svc = SVC(gamma=1 / size, class_weight="balanced", tol=1e-6).fit(kept[used], y[used])
        np.testing.assert_allclose(decisions[turn, 0], svc.decision_function(kept), atol=0.01)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("C", [0.25, 16, 1000])
def test_svm_equals_scikit_learns(kernel, C):
    X, y = load_breast_cancer(return_X_y=True)
    Z = scale(X) / (np.sqrt(30) if kernel == "linear" else 1)
    expected = SVC(kernel=kernel, C=C, gamma=1 / 30, class_weight="balanced", tol=1e-6).fit(Z, y).decision_function(Z)
    np.testing.assert_allclose(
        DiagnosticSVC(kernel, C, midway=False).fit(X, y).decision_function(X), expected, atol=0.01
    )


@pytest.mark.parametrize("method", [DiagnosticSVC(), SVMRFE()])
def test_a_missing_cell_never_reaches_the_solver(method):
    X, y = planted(n=21)
    X[3, 4] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        method.fit(X, y)


def test_held_out_rows_take_no_part_in_an_inner_svm():
    X, y = planted()
    K, test = rbf_kernel(X), np.arange(120) < 25
    ours = smo.cross_validate(K, y == 1, [1, 4], test[None])[1, 0, test]
    svc = SVC(kernel="precomputed", C=4, class_weight="balanced").fit(K[~test][:, ~test], y[~test])
    np.testing.assert_allclose(ours, svc.decision_function(K[test][:, ~test]), atol=0.005)


def test_rfe_criterion_ranks_like_leaving_each_feature_out():
    X, y = planted()
    Z, scores = scale(X), np.zeros(48, np.float32)
    a, _ = smo.solve(rbf_kernel(Z), y == 1, 1)
    K, az = rbf_kernel(Z), a * Z.T
    single = K.astype(np.float32), widened(Z, np.float32), 40, a, (K @ a).astype(np.float32)
    add_criterion(*single, np.empty(124, np.uint32), np.empty((124, 16), np.float32), scores)
    scores = scores[:40]
    np.testing.assert_allclose(scores, (az @ K * az).sum(axis=1) - az * Z.T @ (K @ a), rtol=1e-4, atol=1e-4)
    exact = [a @ (rbf_kernel(Z) - rbf_kernel(np.delete(Z, j, 1), gamma=1 / 40)) @ a for j in range(40)]
    assert spearmanr(scores, exact)[0] > 0.95


def test_rfe_finds_planted_features_with_two_classes_or_three():
    X, y = planted()
    assert list(SVMRFE(size=3).fit(X, y).kept()) == [0, 1, 2]
    assert {0, 1, 2} <= set(SVMRFE().fit(X, y).kept())
    X, y = load_wine(return_X_y=True)
    noisy = np.column_stack([X, np.random.default_rng(0).normal(size=(len(X), 30))])
    assert SVMRFE(size=6).fit(noisy, y).kept().max() < 13


def test_rfe_drops_what_the_same_loop_over_scikit_learns_svm_drops():
    X, y = planted(p=25)
    Z, kept, rfe = scale(X), np.arange(25), SVMRFE().fit(X, y)
    for turn, size in enumerate(rfe.sizes_[1:], 1):
        svc = SVC(gamma=1 / len(kept), class_weight="balanced").fit(Z[:, kept], y)
        S, H = svc.support_vectors_, np.outer(*svc.dual_coef_[[0, 0]]) * rbf_kernel(svc.support_vectors_)
        kept = np.sort(kept[np.argsort((S * (H @ S)).sum(axis=0) - H.sum(axis=1) @ S**2)[-size:]])
        assert list(np.flatnonzero(rfe.rounds_ > turn)) == list(kept)


def test_quantiles_equal_numpys_with_missing_cells():
    X, _ = planted()
    X[X > 1.2] = np.nan
    np.testing.assert_allclose(quantiles(X, [0.05, 0.5]), np.nanquantile(X, [0.05, 0.5], axis=0))


def test_icv_touches_volumes_only():
    icv = np.array([1e6, 2e6, 3e6])
    X = np.array([[1000, 2.5], [3000, 2.0], [5000, 3.0]])
    context = Context(np.arange(3), np.zeros(3, bool), np.array([True, False]), {"icv": icv})
    for method, volumes in (("divide", [1e-3, 1.5e-3, 5 / 3000]), ("regress", [3000] * 3)):
        changed = ICVNormalize(method).fit(X, None, context).transform(X, context)
        np.testing.assert_allclose(changed, np.column_stack([volumes, X[:, 1]]))


def test_vote_counts_wins_and_weighted_voting_sums_probabilities():
    pairs = [(0, 1), (0, 2), (1, 2)]
    narrow_wins, circle = [-0.1, -0.1, 9.0], [-0.1, 3.0, -0.1]
    odds = np.array([narrow_wins, circle]).T
    assert list(vote(odds, pairs, 3, weighted=False)) == [0, 2]
    assert list(vote(odds, pairs, 3, weighted=True)) == [2, 2]


@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 25)), min_size=1, max_size=80), st.integers(2, 10))
def test_a_person_is_in_one_fold_and_every_diagnosed_scan_is_scored(rows, folds):
    y, persons = np.array(rows).T
    fold = assign_folds(y, persons, folds, 0)
    assert all(len(set(fold[persons == person])) == 1 for person in persons)
    assert (fold[y >= 0] != ALWAYS_TRAIN).all()


def test_folds_are_stratified_and_no_more_than_the_smallest_class():
    y = np.repeat([0, 1], [4, 40])
    fold = assign_folds(y, np.arange(44), 10, 0)
    assert pd.crosstab(fold, y).to_numpy().tolist() == [[1, 10]] * 4

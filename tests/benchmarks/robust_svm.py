"""Robust SVM against cvxpy and on two cores, and the PET paper's Table II."""

import os
from functools import partial
from unittest import mock

import cvxpy as cp
import numpy as np

from orangecontrib.dementia import IncompleteRF, RobustSVM, evaluate
from orangecontrib.dementia.jobs import one_blas_thread
from orangecontrib.dementia.methods.parts.scaling import ZScore
from orangecontrib.dementia.methods.solvers.robust_solver import solve
from orangecontrib.dementia.methods.solvers.warm_up import warm_up
from tests.benchmarks.measure import seconds, simulated
from tests.benchmarks.pet_learners import comparison, learners
from tests.cohorts import edited, put
from tests.methods.literal_robust_svm import literal


def reduced(X, clusters, costs, **solver):
    """The fastest cvxpy form that we know: w in the span of the members, each Σ as a factor, and one block of cones."""
    X = X @ np.linalg.qr(X[np.unique(clusters.row)].T)[0]
    owners = clusters.owner[clusters.group]
    factors = X[clusters.row] - clusters.group_means(X)[clusters.group]
    factors *= (np.sqrt(clusters.group_weights / clusters.sizes)[clusters.group] * clusters.gamma[owners])[:, None]
    tails = np.zeros((len(clusters), np.bincount(owners).max(), X.shape[1]))
    for cluster, tail in enumerate(tails):
        triangle = np.linalg.qr(factors[owners == cluster], "r")
        tail[: len(triangle)] = triangle
    w, b, slack = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(clusters), nonneg=True)
    heads = cp.multiply(np.where(clusters.positive, 1, -1), clusters.means(X) @ w + b) - 1 + slack
    cones = cp.SOC(heads, cp.reshape(tails.reshape(-1, X.shape[1]) @ w, tails.shape[:2], "C"), axis=1)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + costs @ slack), [cones]).solve(**solver)


def against_cvxpy(labels, literally=False):
    """Each on one core, and to the same objective."""
    cohort = simulated(140, 286, classes=2)
    Z = ZScore.of(cohort.X)(cohort.X)
    clusters = IncompleteRF().fit(Z).gather(np.where(np.arange(140) < labels, cohort.Y.astype(int), -1))
    problem, title = (Z, clusters, np.ones(len(clusters))), f"Robust SVM's programme, 140 × 286, {labels} labels"
    expected = solve(*problem).objective

    def timed(objective, times):
        with one_blas_thread():
            return seconds(lambda: np.testing.assert_allclose(objective(), expected, rtol=1e-5), times)

    ours, times = timed(lambda: solve(*problem).objective, 9), 3 if labels < 50 else 1
    solvers = {"CLARABEL": {}, "SCS": {"eps": 1e-7}}
    spent = {name: timed(partial(reduced, *problem, solver=name, **more), times) for name, more in solvers.items()}
    yield title, ours, f"cvxpy, best form ({min(spent, key=spent.get)})", min(spent.values())
    if literally:
        yield title, ours, "cvxpy, literal form", timed(lambda: literal(*problem)[0], 1)


def on_two_cores():
    for people, labelled in ((140, 1.0), (140, 0.2), (1000, 0.2)):
        work = partial(evaluate, simulated(people, 286, classes=2), learners=[RobustSVM()], labelled=labelled)
        spent = []
        for threads in "12":
            with mock.patch.dict(os.environ, ORANGE_DEMENTIA_THREADS=threads):
                spent.append(seconds(work, 7 if people < 1000 else 1))
        yield f"Robust SVM, 10 folds of {people} × 286, {labelled:.0%} labelled, two cores", spent[1], "one", spent[0]


def run(large=False):
    warm_up().join()
    yield from against_cvxpy(28, literally=True)
    yield from against_cvxpy(140)
    yield from on_two_cores()
    table = partial(comparison, [simulated(140, 286, classes=2)], learners())
    yield "Table II: four learners, 140 × 286", seconds(table, 3), "", None
    for people, features in [(2000, 286), (5000, 2000)] if large else []:
        cohort = edited(simulated(people, features, classes=2), Y=put(slice(people // 5, None), np.nan))
        for learner in learners()[1:]:
            title = f"{learner.name}, one fit on {people:,} × {features:,}, 20% labelled"
            yield title, seconds(partial(learner, cohort)), "", None

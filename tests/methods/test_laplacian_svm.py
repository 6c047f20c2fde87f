import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from orangecontrib.dementia.methods.laplacian_svm import LaplacianSVC


@pytest.mark.parametrize(("rows", "smoothness"), [(40, 1), (300, 1), (300, 100), (60, 0)])
def test_it_is_libsvm_on_the_deformed_kernel(rows, smoothness):
    random = np.random.default_rng(0)
    y = (np.arange(rows + 20) % 3 == 0).astype(int)
    X = random.normal(size=(rows + 20, 4)) + y[:, None]
    Z, known = StandardScaler().fit(X[:rows]).transform(X), rows // 2
    graph = kneighbors_graph(Z[:rows], 6).toarray()
    graph = np.maximum(graph, graph.T)
    L = smoothness * (np.eye(rows) - graph / np.sqrt(np.outer(graph.sum(0), graph.sum(0))))
    K = rbf_kernel(Z, Z[:rows])
    deformed = (K @ np.linalg.inv(np.eye(rows) + L @ K[:rows]))[:, :known]
    expected = SVC(kernel="precomputed", C=4, class_weight="balanced", tol=1e-8).fit(deformed[:known], y[:known])

    model = LaplacianSVC(smoothness=smoothness).fit(X[:rows], np.where(np.arange(rows) < known, y[:rows], -1))
    np.testing.assert_allclose(model.decision_function(X), expected.decision_function(deformed), atol=5e-3)


def test_unlabelled_scans_carry_a_diagnosis_along_a_curved_group():
    X, y = make_moons(200, noise=0.05, shuffle=False, random_state=0)
    few = np.where(np.isin(np.arange(200), [50, 150]), y, -1)
    accuracy = [LaplacianSVC(smoothness=weight).fit(X, few).score(X, y) for weight in (0, 100)]
    assert accuracy[1] > accuracy[0] + 0.05


def test_fewer_scans_than_neighbours_are_enough():
    X, y = np.array([[0.0], [1], [5], [6]]), np.array([0, 0, 1, 1])
    assert LaplacianSVC().fit(X, y).predict(X).tolist() == [0, 0, 1, 1]

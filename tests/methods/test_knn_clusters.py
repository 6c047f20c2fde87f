import numpy as np
from sklearn.neighbors import NearestNeighbors

from orangecontrib.dementia.methods.knn_clusters import KNNClusters

LINE = np.array([0, 1, 2, 20, 21, 22, 0.4, 1.6, 1.1, 20.5, 30])[:, None]
LABELS = np.array([-1, -1, -1, -1, -1, -1, 0, 0, 1, 0, 1])


def members(clusters):
    return [(bool(clusters.positive[i]), set(clusters.row[clusters.group == i])) for i in range(len(clusters))]


def test_each_labelled_scan_gathers_its_nearest_unlabelled_ones():
    X, y = np.random.default_rng(0).normal(size=(700, 5)), np.repeat([-1, 0, 1], [300, 200, 200])
    expected = NearestNeighbors(n_neighbors=3).fit(X[:300]).kneighbors(X[300:], return_distance=False)
    np.testing.assert_array_equal(np.sort(KNNClusters().fit(X, y).members_[:, 1:]), np.sort(expected))


def test_only_clusters_of_one_class_merge():
    clusters = KNNClusters().fit(LINE, LABELS).gather(LABELS)
    assert members(clusters) == [
        (False, {0, 1, 2, 6, 7}),
        (True, {0, 1, 2, 8}),
        (False, {3, 4, 5, 9}),
        (True, {3, 4, 5, 10}),
    ]
    np.testing.assert_allclose(clusters.gamma, [5 / 9, 1 / 2, 4 / 9, 1 / 2])


def test_sharing_exactly_half_does_not_merge():
    X, y = np.array([[0.0], [1], [-1], [9]]), np.array([-1, 0, 0, 1])
    assert len(KNNClusters(neighbours=1).fit(X, y).gather(y)) == 3


def test_a_scan_that_an_inner_fold_holds_out_is_in_no_cluster():
    hidden = np.where(np.arange(11) == 7, -1, LABELS)
    assert 7 not in KNNClusters().fit(LINE, LABELS).gather(hidden).row


def test_with_no_unlabelled_scans_each_scan_is_its_own_cluster():
    y = np.arange(11) % 2
    assert members(KNNClusters().fit(LINE, y).gather(y)) == [(bool(row % 2), {row}) for row in range(11)]

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.dementia.methods.solvers.gini import CLASS, RANK, best_split, rank_keys, sort_lanes


def test_the_network_sorts_any_number_of_rows_and_touches_no_others():
    for rows in [*range(1, 70), 1000]:
        keys = np.random.default_rng(rows).integers(0, 50, (rows + 1, 16), np.int32)
        expected = np.vstack([np.sort(keys[:rows], axis=0), keys[rows]])
        sort_lanes(keys, rows)
        np.testing.assert_array_equal(keys, expected)


@pytest.mark.parametrize("rows, classes", [(9, 2), (80, 2), (80, 5), (6000, 3)])
def test_the_split_is_as_pure_as_scikit_learns_with_ties_and_weights(rows, classes):
    for seed in range(5):
        random, keys = np.random.default_rng(seed), np.zeros((rows, 16), np.int32)
        X, y = random.normal(size=(rows, 11)).round(1), np.arange(rows) % classes
        weights, (ranks, ordered) = random.integers(1, 5, rows), rank_keys(X)
        keys[:, :11] = ranks.T | (y << CLASS | weights)[:, None]
        counts = np.bincount(y, weights).astype(np.int32)
        purity, lane, split = best_split(keys, np.empty(keys.shape, np.float32), rows, 11, counts, -1.0)
        tree = DecisionTreeClassifier(max_depth=1).fit(X, y, weights).tree_
        assert purity == pytest.approx((1 - tree.impurity[1:]) @ tree.weighted_n_node_samples[1:], rel=1e-12)
        right = X[:, [lane]] > ordered[lane, keys[split, lane] >> RANK]
        assert impurity(right, y, weights) == pytest.approx(impurity(X, y, weights), rel=1e-9)


def impurity(X, y, weights):
    tree = DecisionTreeClassifier(max_depth=1).fit(X, y, weights).tree_
    return tree.impurity[1:] @ tree.weighted_n_node_samples[1:]

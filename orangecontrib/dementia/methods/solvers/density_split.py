"""The best split of a node by Eqs. 3 to 5 of Lu et al. Compiled, so import it where it is used.

A forest needs thousands of determinants of a few dozen rows. In NumPy most of the time went on the calls, and
folds on other threads waited for the GIL.
"""

import numpy as np

from orangecontrib.dementia.compiled import kernel


@kernel(fastmath={"contract", "reassoc"})
def _log_det(products: np.ndarray, size: int) -> float:
    """log det(I + products / size) by Cholesky's method, which overwrites the lower triangle."""
    total = 0.0
    for i in range(len(products)):
        row = products[i]
        for j in range(i + 1):
            other, inner = products[j], 0.0
            for k in range(j):
                inner += row[k] * other[k]
            rest = row[j] / size - inner
            row[j] = rest / other[j] if j < i else np.sqrt(rest + 1)
        total += 2 * np.log(row[i])
    return total


@kernel()
def _side_cost(X: np.ndarray, gram: np.ndarray, side: np.ndarray) -> float:
    """How many rows `side` lists, times their log det(Λ + I).

    The determinant comes from their part of `gram`, or from their covariance in `X` where `gram` is empty.
    """
    size = len(side)
    if size < 2:
        return 0.0
    width = size if len(gram) else X.shape[1]
    block, means, grand = np.empty((size, width)), np.zeros(width), 0.0
    for i in range(size):
        for j in range(width):
            block[i, j] = gram[side[i], side[j]] if len(gram) else X[side[i], j]
            means[j] += block[i, j]
    for j in range(width):
        means[j] /= size
        grand += means[j] / width
    for i in range(size):
        across = means[i] - grand if len(gram) else 0.0
        for j in range(width):
            block[i, j] -= means[j] + across
    return size * _log_det(block if len(gram) else np.dot(block.T, block), size)


@kernel()
def best_feature(
    X: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    gram: np.ndarray,
    judged: np.ndarray,
    tried: np.ndarray,
    order: np.ndarray,
) -> int:
    """Eq. 4: of the first √p features in `order` that part the `rows`, the one with the highest gain; or -1.

    The gain is of the rows `judged` among `points`. `tried` keeps each feature's threshold and cost: NaN until it is
    tried, and infinite if it leaves one side empty.
    """
    thresholds, costs, sides = tried[0], tried[1], np.empty((2, len(judged)), np.uint32)
    best, wanted = -1, int(np.sqrt(len(order)))
    for feature in order:
        if np.isnan(costs[feature]):
            low, high = np.inf, -np.inf
            for row in rows:
                value = float(X[row, feature])
                low, high = min(low, value), max(high, value)
            thresholds[feature], costs[feature] = (low + high) / 2, np.inf  # Eq. 3, as the midpoint.
            if high > thresholds[feature]:
                left = right = 0
                for point in judged:
                    sides[0, left] = sides[1, right] = point
                    above = points[point, feature] > thresholds[feature]
                    left, right = left + (not above), right + above
                cost = _side_cost(points, gram, sides[0, :left]) + _side_cost(points, gram, sides[1, :right])
                # Rounded, so that two features that part the rows alike tie on every machine.
                costs[feature] = np.rint(cost / len(judged) * 1e9)
        if costs[feature] < np.inf:
            best, wanted = feature if best < 0 or costs[feature] < costs[best] else best, wanted - 1
            if not wanted:
                break
    return best

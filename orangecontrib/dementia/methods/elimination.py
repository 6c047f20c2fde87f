"""One run of SVM-RFE's backward elimination. Compiled, so import it where it is used."""

import numpy as np
from numba import njit

from orangecontrib.dementia.methods.kernels import rbf_of_products
from orangecontrib.dementia.methods.smo import optimise


@njit(nogil=True, cache=True, error_model="numpy")
def add_criterion(K: np.ndarray, Z: np.ndarray, kept: np.ndarray, a: np.ndarray, scores: np.ndarray) -> None:
    """Guyon's criterion to first order: how far αᵀHα falls when a feature leaves the kernel, with α fixed."""
    support = np.nonzero(a)[0]
    size, p = len(support), len(kept)
    H, S, totals = np.empty((size, size)), np.empty((size, p)), np.zeros(size)
    for i in range(size):
        row, total = support[i], 0.0
        for j in range(size):
            H[i, j] = a[row] * a[support[j]] * K[row, support[j]]
            total += H[i, j]
        totals[i] = total
        for j in range(p):
            S[i, j] = Z[row, kept[j]]
    HS = np.dot(H, S)
    for i in range(size):
        for j in range(p):
            scores[j] += S[i, j] * (HS[i, j] - totals[i] * S[i, j])


@njit(nogil=True, cache=True, error_model="numpy")
def eliminate(
    Z: np.ndarray, products: np.ndarray, limits: np.ndarray, sizes: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many rounds each feature lasts, and the decision values by round, pair of classes and row.

    `limits` has a row for each pair, whose criteria are summed. `products` is Z Zᵀ, and is used up: the dropped
    features are subtracted from it. Each round's SVM starts from the last one's solution.
    """
    n, p = Z.shape
    kept, lasted = np.arange(p), np.full(p, len(sizes))
    K, lengths = np.empty((n, n)), np.empty(n)
    a, decisions = np.zeros(limits.shape), np.zeros((len(sizes), len(limits), n))
    for turn in range(len(sizes)):
        if stop[0]:
            break
        for i in range(n):
            lengths[i] = products[i, i]
        rbf_of_products(products, lengths, lengths, len(kept), K)
        scores = np.zeros(len(kept))
        for pair in range(len(limits)):
            optimise(K, limits[pair], a[pair], decisions[turn, pair], stop)
            add_criterion(K, Z, kept, a[pair], scores)
        if turn + 1 == len(sizes):
            break
        dropped = np.empty((len(kept) - sizes[turn + 1], n))
        for d in range(len(dropped)):
            worst = np.argmin(scores)
            scores[worst], lasted[kept[worst]] = np.inf, turn + 1
            for i in range(n):
                dropped[d, i] = Z[i, kept[worst]]
        kept = kept[np.nonzero(scores != np.inf)[0]]
        np.dot(dropped.T, dropped, K)
        for i in range(n):
            for j in range(n):
                products[i, j] -= K[i, j]
    return lasted, decisions

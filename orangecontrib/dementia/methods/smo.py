"""The C-SVM on a given kernel, by sequential minimal optimisation (Fan, Chen and Lin 2005).

At a cohort's size scikit-learn's `SVC.fit` spends seven times longer on checks than on solving, and a study
needs tens of thousands of fits. Compiled, so import it where it is used.

The unknowns are a = yα. A row whose limit is 0 takes no part, yet gets its decision value: that is how an
inner fold holds rows out without copying the kernel.
"""

import numpy as np
from numba import njit

from orangecontrib.dementia.jobs import checkpoint, stop_flag

TOLERANCE = 1e-3  # LIBSVM's


def balanced_limits(positive: np.ndarray, used: np.ndarray) -> np.ndarray:
    """y × the class weight that makes both classes count equally, and 0 outside `used`. Broadcasts over rows."""
    ill, well = used & positive, used & ~positive
    half = used.sum(axis=-1, keepdims=True) / 2
    return ill * half / ill.sum(axis=-1, keepdims=True) - well * half / well.sum(axis=-1, keepdims=True)


@njit(nogil=True, cache=True, error_model="numpy")
def optimise(K: np.ndarray, limits: np.ndarray, a: np.ndarray, decisions: np.ndarray, stop: np.ndarray) -> float:
    """Improve a feasible `a` until it is optimal, write every row's decision value, and return the offset."""
    n = len(a)
    low, high, diagonal, slope = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    # 0 where a[t] may move that way, and infinite where it is at its limit.
    no_rise, no_fall = np.empty(n), np.empty(n)
    fitted = np.dot(K, a)
    for t in range(n):
        low[t], high[t], diagonal[t] = min(limits[t], 0.0), max(limits[t], 0.0), K[t, t]
        slope[t] = np.sign(limits[t]) - fitted[t]
        no_rise[t] = 0.0 if a[t] < high[t] else np.inf
        no_fall[t] = 0.0 if a[t] > low[t] else np.inf
    gain = fitted
    top = bottom = 0.0
    for _ in range(max(1_000_000, 1000 * n)):
        i, top, bottom = -1, -np.inf, np.inf
        for t in range(n):
            if slope[t] - no_rise[t] > top:
                i, top = t, slope[t] - no_rise[t]
            bottom = min(bottom, slope[t] + no_fall[t])
        if top - bottom < TOLERANCE or stop[0]:
            break
        Ki, Kii = K[i], diagonal[i]
        for t in range(n):
            gap = max(top - slope[t] - no_fall[t], 0.0)
            gain[t] = gap * gap / max(Kii + diagonal[t] - 2 * Ki[t], 1e-12)
        j, best = 0, -1.0
        for t in range(n):
            if gain[t] > best:
                j, best = t, gain[t]
        Kj, rise, fall = K[j], high[i] - a[i], a[j] - low[j]
        step = min((top - slope[j]) / max(Kii + diagonal[j] - 2 * Ki[j], 1e-12), rise, fall)
        a[i] = high[i] if step == rise else a[i] + step
        a[j] = low[j] if step == fall else a[j] - step
        for t in (i, j):
            no_rise[t] = 0.0 if a[t] < high[t] else np.inf
            no_fall[t] = 0.0 if a[t] > low[t] else np.inf
        for t in range(n):
            slope[t] -= step * (Ki[t] - Kj[t])
    total, free = 0.0, 0
    for t in range(n):
        if low[t] + 1e-12 < a[t] < high[t] - 1e-12:
            total += slope[t]
            free += 1
    offset = total / free if free else (top + bottom) / 2
    for t in range(n):
        decisions[t] = np.sign(limits[t]) - slope[t] + offset
    return offset


@njit(nogil=True, cache=True)
def _paths(K: np.ndarray, limits: np.ndarray, costs: np.ndarray, decisions: np.ndarray, stop: np.ndarray) -> None:
    for fold in range(len(limits)):
        a = np.zeros(len(K))
        for c in range(len(costs)):
            optimise(K, limits[fold] * costs[c], a, decisions[c, fold], stop)


def solve(K: np.ndarray, positive: np.ndarray, C: float, used: np.ndarray | None = None) -> tuple[np.ndarray, float]:
    """The coefficients and the offset of the class-balanced SVM: its decision value is K @ a + offset."""
    limits = C * balanced_limits(positive, np.ones(len(K), bool) if used is None else used)
    a = np.zeros(len(K))
    offset = optimise(np.ascontiguousarray(K), limits, a, np.empty(len(K)), stop_flag())
    checkpoint()
    return a, offset


def cross_validate(K: np.ndarray, positive: np.ndarray, costs: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """Decision values by cost, fold and row, each from an SVM without that fold's `tests`. Costs ascend."""
    decisions = np.empty((len(costs), *tests.shape))
    _paths(np.ascontiguousarray(K), balanced_limits(positive, ~tests), np.asarray(costs, float), decisions, stop_flag())
    checkpoint()
    return decisions

"""The C-SVM on a given kernel, by sequential minimal optimisation (Fan, Chen and Lin 2005).

At a cohort's size scikit-learn's `SVC.fit` spends seven times longer on checks than on solving, and a study
needs tens of thousands of fits. Compiled, so import it where it is used.

The unknowns are a = yα. A row whose y is 0 takes no part, yet gets its decision value: that is how an
inner fold holds rows out without copying the kernel. The kernel and the slopes are in single precision.
"""

import numpy as np

from orangecontrib.dementia.compiled import kernel
from orangecontrib.dementia.jobs import checkpoint, stop_flag
from orangecontrib.dementia.methods.solvers.lanes import (
    LANES,
    aligned,
    highest,
    if_below,
    lane_numbers,
    larger,
    load,
    padded,
    spread,
    store,
    widened,
)

TOLERANCE = 1e-3  # LIBSVM's
#: The rows of the solver's state. The last two are 0 where a row's coefficient may move that way, and else -`_FAR`.
SLOPE, DIAGONAL, DECISIONS, _NO_RISE, _NO_FALL = range(STATE := 5)
_FAR = 1e30
DONE = -1
#: Steps go this far past the best: at first, and after a step for each row. That halves a long run.
_EARLY, _LATE = 1.2, 1.6
#: The pair whose slopes are furthest apart is found in half the time, and mostly does as well as LIBSVM's choice by
#: curvature. After so many steps for each row, the problem is one of the others.
_PATIENCE = 8


@kernel(allocates=False, no_cpython_wrapper=True, error_model="numpy")
def set_limits(signs: np.ndarray, C: float, limits: np.ndarray, a: np.ndarray, state: np.ndarray) -> None:
    """y × C × the class weight that makes both classes count equally. `signs` holds y, or 0, and is not `padded`."""
    ill = well = 0
    for t in range(len(signs)):
        ill, well = ill + (signs[t] > 0), well + (signs[t] < 0)
    high, low = C * (ill + well) / (2 * ill), -C * (ill + well) / (2 * well)
    for t in range(len(a)):
        limits[t] = 0.0 if t >= len(signs) else high * (signs[t] > 0) + low * (signs[t] < 0)
        state[_NO_RISE, t] = 0.0 if a[t] < max(limits[t], 0.0) else -_FAR
        state[_NO_FALL, t] = 0.0 if a[t] > min(limits[t], 0.0) else -_FAR


@kernel(allocates=False, fastmath={"contract", "nnan", "nsz"}, no_cpython_wrapper=True, error_model="numpy")
def optimise(
    K: np.ndarray, known: np.ndarray, limits: np.ndarray, a: np.ndarray, state: np.ndarray, stop: np.ndarray
) -> int:
    """Improve a feasible `a` until it is optimal, and return `DONE`; or return a row of `K` that must first be `known`.

    `state` has `STATE` rows, and has been through `set_limits`. The caller fills `SLOPE` with y − Ka, which is kept up
    to date, and `DIAGONAL` with K's. Once done, `DECISIONS` holds every row's decision value. All rows are `padded`.
    """
    n, slopes, diagonal, no_rise, no_fall = len(a), state[SLOPE], state[DIAGONAL], state[_NO_RISE], state[_NO_FALL]
    rising = falling = diagonal
    step, zero = 0.0, spread(0)
    top = bottom = np.float32(0)
    for turn in range(max(1_000_000, 1000 * n)):
        # Each lane remembers its best values, and where they were. As in LIBSVM, a tie goes to the later row.
        tops = depths = spread(-_FAR)
        first, second, places = zero, zero, lane_numbers()
        for block in range(n // LANES):
            slope = load(slopes, block) - (load(rising, block) - load(falling, block)) * step
            store(slopes, block, slope)
            up, down = load(no_rise, block) + slope, load(no_fall, block) - slope
            tops, first = larger(tops, up), if_below(up, tops, first, places)
            depths, second = larger(depths, down), if_below(down, depths, second, places)
            places = places + LANES
        top, bottom = highest(tops), -highest(depths)
        if top - bottom < TOLERANCE or stop[0]:
            break
        i = np.uint32(highest(if_below(tops, top, zero, first)))
        j = np.uint32(highest(if_below(depths, -bottom, zero, second)))
        if not known[i]:
            return int(np.int64(i))
        rising = K[i]
        if turn > _PATIENCE * n:
            gains, places = zero, lane_numbers()
            for block in range(n // LANES):
                gap = larger(load(no_fall, block) - load(slopes, block) + top, 0)
                gain = gap * gap / larger(load(diagonal, block) + diagonal[i] - load(rising, block) * 2, 1e-12)
                gains, second, places = larger(gains, gain), if_below(gain, gains, second, places), places + LANES
            j = np.uint32(highest(if_below(gains, highest(gains), zero, second)))
        if not known[j]:
            return int(np.int64(j))
        falling, high, low = K[j], max(limits[i], 0.0), min(limits[j], 0.0)
        rise, fall, curve = high - a[i], a[j] - low, np.float64(diagonal[i]) + diagonal[j] - 2.0 * rising[j]
        step = min((_EARLY if turn < n else _LATE) * (top - slopes[j]) / max(curve, 1e-12), min(rise, fall))
        a[i] = high if step == rise else a[i] + step
        a[j] = low if step == fall else a[j] - step
        no_rise[i], no_fall[i] = 0.0 if a[i] < high else -_FAR, 0.0
        no_rise[j], no_fall[j] = 0.0, 0.0 if a[j] > low else -_FAR
    total, free = 0.0, 0
    for t in range(n):
        inside = 1e-12 < abs(a[t]) < abs(limits[t]) - 1e-12
        total += slopes[t] * inside
        free += inside
    offset = total / free if free else (top + bottom) / 2
    for t in range(n):
        state[DECISIONS, t] = (limits[t] > 0) - (limits[t] < 0) - slopes[t] + offset
    return DONE


@kernel(allocates=False)
def _paths(
    K: np.ndarray,
    known: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    room: np.ndarray,
    state: np.ndarray,
    decisions: np.ndarray,
    stop: np.ndarray,
) -> None:
    """`signs` is by fold and row, and `decisions` by cost too. `room` is left with the last limits and coefficients."""
    limits, a = room[0], room[1]
    for fold in range(len(signs)):
        for t in range(len(K)):
            a[t], state[SLOPE, t], state[DIAGONAL, t] = 0, signs[fold, t], K[t, t]
        for cost in range(len(costs)):
            set_limits(signs[fold], costs[cost], limits, a, state)
            optimise(K, known, limits, a, state, stop)
            for t in range(len(K)):
                decisions[cost, fold, t] = state[DECISIONS, t]


def signs_of(positive: np.ndarray, used: np.ndarray) -> np.ndarray:
    """y as the solver takes it: ±1, and 0 outside `used`. Broadcasts over rows."""
    return np.where(used, np.where(positive, 1.0, -1.0), 0.0)


def _solve_each(K: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The last SVM's coefficients and offset; and decision values by cost, fold and row."""
    np.asarray_chkfinite(K.diagonal())  # A NaN would send the solver to a row of the padding.
    K, decisions, width = widened(K, np.float32), np.empty((len(costs), *signs.shape)), padded(len(K))
    room, state = np.zeros((2, width)), aligned((STATE, width), np.float32)
    _paths(K, np.ones(width, bool), signs, np.asarray(costs, float), room, state, decisions, stop_flag())
    checkpoint()
    return room[1, : len(K)], float(decisions[-1, -1, 0] + state[SLOPE, 0] - signs[-1, 0]), decisions


def solve(K: np.ndarray, positive: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """The coefficients and the offset of the class-balanced SVM: its decision value is K @ a + offset."""
    return _solve_each(K, signs_of(positive, np.ones((1, len(K)), bool)), np.array([C]))[:2]


def cross_validate(K: np.ndarray, positive: np.ndarray, costs: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """Decision values by cost, fold and row, each from an SVM without that fold's `tests`. Costs ascend."""
    return _solve_each(K, signs_of(positive, ~tests), costs)[2]

"""SVM-RFE's backward elimination. Compiled, so import it where it is used.

It only ranks features, so it works in single precision, which halves its time. Only the support vectors' rows of the
kernel are ever read, so a row is worked out when the solver asks for it.
"""

from typing import NamedTuple, Self

import numpy as np

from orangecontrib.dementia.compiled import kernel
from orangecontrib.dementia.jobs import checkpoint, in_order, per_thread, stop_flag
from orangecontrib.dementia.methods.solvers.criterion import add_criterion
from orangecontrib.dementia.methods.solvers.elsewhere import wait_for
from orangecontrib.dementia.methods.solvers.lanes import (
    LANES,
    aligned,
    exp2,
    larger,
    load,
    padded,
    spread,
    store,
    widened,
)
from orangecontrib.dementia.methods.solvers.smo import DECISIONS, DIAGONAL, DONE, SLOPE, STATE, optimise, set_limits


class _Rows(NamedTuple):
    """The kernel, and what it takes to work out a row of it."""

    #: Squared distances over all features, and over the first `widths` of them.
    whole: np.ndarray
    distances: np.ndarray
    widths: np.ndarray
    #: The values of each feature that was dropped, in the row of its last place.
    dropped: np.ndarray
    #: Its rows are of this round where they are `known`.
    K: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, whole: np.ndarray, features: int) -> Self:
        n, width = whole.shape
        room = aligned((2 * n + features, width), np.float32)
        return cls(whole, room[:n], np.empty(n, np.int64), room[2 * n :], room[n : 2 * n], np.empty(width, bool))


class _Ranking(NamedTuple):
    #: The features' values, numbers and scores. The last one that is kept takes the place of one that is dropped.
    Z: np.ndarray
    features: np.ndarray
    scores: np.ndarray
    #: Room for `add_criterion`.
    support: np.ndarray
    az: np.ndarray

    @classmethod
    def of(cls, Z: np.ndarray, width: int) -> Self:
        features, scores = np.empty(Z.shape[1], np.int64), np.empty(Z.shape[1], np.float32)
        support, az = np.empty(width + 4, np.uint32), aligned((width + 4, LANES), np.float32)
        return cls(aligned(Z.shape, np.float32), features, scores, support, az)


class _Machines(NamedTuple):
    """Each pair's SVM. A state is the solver's, with one more row for Ka."""

    limits: np.ndarray
    a: np.ndarray
    states: np.ndarray

    @classmethod
    def of(cls, pairs: int, width: int) -> Self:
        return cls(np.empty((pairs, width)), np.empty((pairs, width)), aligned((pairs, STATE + 1, width), np.float32))


def eliminate(Z: np.ndarray, sizes: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leave `sizes` features in turn. `signs` holds y, or 0 for a row that takes no part, by run, pair and row.

    The criteria of the pairs of classes are summed. Returns how many rounds each feature lasts, by run; and the
    decision values, by run, round, pair and row.
    """
    wait_for(_eliminate)
    (runs, pairs, n), p, Z = signs.shape, Z.shape[1], widened(Z, np.float32)
    whole = aligned((n, width := padded(n)), np.float32)
    products = np.matmul(Z, Z.T, out=whole[:, :n])
    squares = np.asarray_chkfinite(products.diagonal()).copy()
    products *= -2
    products += squares
    products += squares[:, None]
    rounds, decisions = np.full((runs, p), len(sizes)), np.empty((runs, len(sizes), pairs, n), np.float32)
    room = per_thread(lambda: (_Rows.of(whole, p), _Ranking.of(Z, width), _Machines.of(pairs, width)))

    def one(run: int) -> None:
        _eliminate(*room(), Z, signs[run], sizes, rounds[run], decisions[run], stop_flag())
        checkpoint()

    in_order(one, range(runs))
    return rounds, decisions


def rehearse() -> None:
    eliminate(np.eye(2), np.array([2, 1]), np.array([[[1.0, -1.0]]]))


@kernel(allocates=False, fastmath={"contract"}, forceinline=True, no_cpython_wrapper=True, error_model="numpy")
def _make_row(rows: _Rows, size: int, i: int) -> None:
    """Row `i` of exp(−‖x − x′‖² / p), over the first `size` features."""
    dropped, distances, K, blocks = rows.dropped, rows.distances[i], rows.K[i], len(rows.known) // LANES
    source = distances if rows.widths[i] < len(dropped) else rows.whole[i]
    first, end, scale = np.uint64(size), np.uint64(rows.widths[i]), spread(-np.log2(np.e) / size)
    for one in range(0, blocks, 2):
        two, lost, also = min(one + 1, blocks - 1), spread(0), spread(0)
        for j in range(first, end):
            values, own = dropped[j], dropped[j, np.uint64(i)]
            near, far = load(values, one) - own, load(values, two) - own
            lost, also = lost + near * near, also + far * far
        lost, also = larger(load(source, one) - lost, 0), larger(load(source, two) - also, 0)
        store(distances, one, lost)
        store(distances, two, also)
    # A loop of its own, since the processor overlaps short chains of operations better than long ones.
    for block in range(blocks):
        store(K, block, exp2(larger(load(distances, block) * scale, -40)))
    rows.known[i], rows.widths[i] = True, size


@kernel(allocates=False, fastmath={"contract"}, error_model="numpy")
def _eliminate(
    rows: _Rows,
    ranking: _Ranking,
    machines: _Machines,
    values: np.ndarray,
    signs: np.ndarray,
    sizes: np.ndarray,
    rounds: np.ndarray,
    decisions: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Each round's SVM starts from the last one's. `values` is copied, since its columns will move."""
    (Z, features, scores, support, az), (limits, a, states) = ranking, machines
    K, known, n = rows.K, rows.known, len(rows.known)
    for i in range(len(K)):
        rows.widths[i] = sizes[0]
    for block in range(Z.size // LANES):
        store(Z, block, load(values, block))
    for j in range(sizes[0]):
        features[j] = j
    for pair in range(len(limits)):
        for t in range(n):
            a[pair, t], states[pair, DIAGONAL, t] = 0, 1
        set_limits(signs[pair], 1.0, limits[pair], a[pair], states[pair])
    for turn in range(len(sizes)):
        size = sizes[turn]
        for t in range(n):
            known[t] = False
        for j in range(len(scores)):
            scores[j] = 0
        for pair in range(len(limits)):
            state, Ka = states[pair], states[pair, STATE]
            for t in range(n):
                Ka[t] = 0
            for i in range(len(K)):
                weight = a[pair, i]
                # At first nearly every row will be asked for, and asking takes time.
                if not known[i] and (weight or (turn == 0 and limits[pair, i])):
                    _make_row(rows, size, i)
                for block in range(n // LANES if weight else 0):
                    store(Ka, block, load(Ka, block) + load(K[i], block) * weight)
            for t in range(len(K)):
                state[SLOPE, t] = signs[pair, t] - Ka[t]
            while True:
                wanted = optimise(K, known, limits[pair], a[pair], state, stop)
                if wanted == DONE:
                    break
                _make_row(rows, size, wanted)
            for t in range(len(K)):
                decisions[turn, pair, t], Ka[t] = state[DECISIONS, t], signs[pair, t] - state[SLOPE, t]
            add_criterion(K, Z, size, a[pair], Ka, support, az, scores)
        if turn + 1 == len(sizes) or stop[0]:
            break
        for last in range(size - 1, sizes[turn + 1] - 1, -1):
            worst, least = last, scores[last]
            for j in range(last):
                if scores[j] < least:
                    worst, least = j, scores[j]
            rounds[features[worst]], scores[worst], features[worst] = turn + 1, scores[last], features[last]
            for t in range(len(Z)):
                rows.dropped[last, t], Z[t, worst] = Z[t, worst], Z[t, last]

"""The best Gini split of a node among several features. Compiled, so import it where it is used.

It tries `LANES` features at once, on vector registers and with no branch to mispredict. Each row becomes a whole
number for each feature, its key, and a sorting network puts the features' keys in order side by side.
"""

import numpy as np

from orangecontrib.dementia.compiled import kernel
from orangecontrib.dementia.methods.solvers.lanes import (
    floats,
    highest,
    if_below,
    lane_numbers,
    larger,
    load,
    spread,
    store,
)

#: A key has the rank of the row's value from this bit up; below that its class, and then its weight.
RANK, CLASS = 12, 6
MOST_ROWS, MOST_CLASSES = 2 ** (31 - RANK), 2 ** (RANK - CLASS)


def rank_keys(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column and row, the key that holds the cell's rank; and by column and rank, the value."""
    columns = np.ascontiguousarray(X.T)
    places = np.argsort(columns, axis=1) + len(X) * np.arange(len(columns))[:, None]
    ordered, keys = columns.take(places), np.zeros(columns.shape, np.int32)
    firsts = (ordered[:, 1:] > ordered[:, :-1]) * np.arange(1 << RANK, len(X) << RANK, 1 << RANK, dtype=np.int32)
    keys.put(places[:, 1:], np.maximum.accumulate(firsts, axis=1))  # Equal values have the rank of their first.
    return keys, ordered


@kernel(allocates=False, no_cpython_wrapper=True)
def weight_in(key: int, label: int) -> int:
    """The weight of a key's row if that is of this class, or else 0."""
    weight = key & (2**RANK - 1) ^ (label << CLASS)
    return weight * (weight < 2**CLASS)


@kernel(allocates=False)
def sort_lanes(keys: np.ndarray, rows: int) -> None:
    """Batcher's merge exchange (Knuth, The Art of Computer Programming, Algorithm 5.2.2M)."""
    top = 1
    while 2 * top < rows:
        top *= 2
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            i = r
            while i + d < rows:
                one, other = load(keys, i), load(keys, i + d)
                store(keys, i, if_below(one, other, one, other))
                store(keys, i + d, if_below(one, other, other, one))
                i = ((i | p) + 1) & ~p | r
            q, r, d = q >> 1, p, q - p
        p >>= 1


@kernel(allocates=False, error_model="numpy")
def best_split(
    keys: np.ndarray, gains: np.ndarray, rows: int, lanes: int, counts: np.ndarray, best: float
) -> tuple[float, int, int]:
    """The highest purity over `best`, with the first lane and split that have it, or -1.

    `keys` gets sorted, and split i comes after its row i. `gains` is room of the same shape. `counts` has each class's
    weight t in the node. On the left it weighs l, and all classes weigh T and L.

    Gini's purity is the sum over both sides of the squared class weights, divided by the side's weight. It rises with
    Σ (lT − Lt)² / (L(T − L)), which single precision holds better. Of two classes, both terms are equal.
    """
    sort_lanes(keys, rows)
    total, zero = 0.0, spread(0)
    for label in range(len(counts)):
        total += counts[label]
    for label in range(len(counts) if len(counts) > 2 else 1):
        size, excess, own, other = zero, zero, spread(total - counts[label]), spread(-counts[label])
        for split in range(rows - 1):
            key = load(keys, split)
            weight = floats(key & (2**CLASS - 1))
            size = size + weight
            excess = excess + weight * if_below(key & (2**RANK - 1) ^ (label << CLASS), 2**CLASS, own, other)
            gain = excess * excess / (size * (spread(total) - size))
            store(gains, split, gain + load(gains, split) if label else gain)
    tops = spread(-1)
    for split in range(rows - 1):
        gain = if_below(load(keys, split) | (2**RANK - 1), load(keys, split + 1), load(gains, split), -1)
        tops = larger(tops, gain)
    store(gains, rows - 1, tops)

    # Single precision only finds the splits worth a look.
    close, best_lane, best_at = max(highest(if_below(lane_numbers(), lanes, tops, 0)), 0) * (1 - 1e-5), -1, -1
    for lane in range(lanes):
        for split in range(rows - 1 if gains[rows - 1, lane] >= close else 0):
            if gains[split, lane] >= close and keys[split, lane] >> RANK < keys[split + 1, lane] >> RANK:
                on_left = left_squares = right_squares = 0.0
                for label in range(len(counts)):
                    count = 0
                    for row in range(split + 1):
                        count += weight_in(keys[row, lane], label)
                    on_left += count
                    left_squares += count * count
                    right_squares += (counts[label] - count) * (counts[label] - count)
                exact = left_squares * (total - on_left) + right_squares * on_left
                if exact > best * on_left * (total - on_left):
                    best, best_lane, best_at = exact / (on_left * (total - on_left)), lane, split
                if best == total:  # Both sides are pure.
                    return best, best_lane, best_at
    return best, best_lane, best_at

"""A random forest's out-of-bag permutation importance. Compiled, so import it where it is used.

No Python library gives this score, and scikit-learn's trees alone take many times longer.
"""

from typing import NamedTuple, Self

import numpy as np

from orangecontrib.dementia.compiled import kernel
from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import checkpoint, in_order, per_thread, stop_flag
from orangecontrib.dementia.methods.solvers import gini
from orangecontrib.dementia.methods.solvers.elsewhere import wait_for
from orangecontrib.dementia.methods.solvers.gini import CLASS, RANK, best_split, weight_in
from orangecontrib.dementia.methods.solvers.lanes import LANES, aligned, load, store

#: Trees are grown in this many batches, whatever the number of cores.
_BATCHES = 4
_LEAF = -1
#: This many out-of-bag rows go down a tree together: a bit for each.
_WALKERS = 64


class _Cohort(NamedTuple):
    X: np.ndarray
    #: From `gini.rank_keys`.
    keys: np.ndarray
    ordered: np.ndarray
    y: np.ndarray
    persons: np.ndarray


class _Tree(NamedTuple):
    """By node. A node's target is its left child (the right one follows it), or a leaf's class."""

    features: np.ndarray
    targets: np.ndarray
    #: Where its rows are among those in the bag.
    starts: np.ndarray
    ends: np.ndarray
    cuts: np.ndarray

    @classmethod
    def of(cls, rows: int) -> Self:
        features, targets, starts, ends = np.zeros((4, 2 * rows), np.int64)
        return cls(features, targets, starts, ends, np.zeros(2 * rows))


class _Room(NamedTuple):
    """What one tree after another works in."""

    #: By person, how often they were drawn.
    draws: np.ndarray
    #: The rows in the bag, each as a key with its number for a rank; those out of it; and the latter shuffled.
    inside: np.ndarray
    outside: np.ndarray
    donors: np.ndarray
    #: The features, in the order of a node's tries.
    candidates: np.ndarray
    #: Four rows: each walk's row, swapped feature and node, and which walks go on.
    walks: np.ndarray
    #: By feature, the rows whose donors have parted from them at it, and the drop in right answers.
    parted: np.ndarray
    drops: np.ndarray
    #: By class, its weight in a node.
    counts: np.ndarray
    random: np.ndarray
    #: For `best_split`.
    keys: np.ndarray
    gains: np.ndarray

    @classmethod
    def of(cls, cohort: _Cohort, classes: int) -> Self:
        n, p = cohort.X.shape
        return cls(
            draws=np.zeros(cohort.persons.max() + 1, np.uint32),
            inside=np.zeros(n, np.uint32),
            outside=np.zeros(n, np.uint32),
            donors=np.zeros(n, np.uint32),
            candidates=np.zeros(p, np.uint32),
            walks=np.empty((4, _WALKERS * (p + 1) + 1), np.uint32),
            parted=np.zeros(p, np.uint64),
            drops=np.zeros(p, np.int32),
            counts=np.zeros(classes, np.int32),
            random=np.zeros(1, np.uint64),
            keys=aligned((n, LANES), np.int32),
            gains=aligned((n, LANES), np.float32),
        )


def importance(X: np.ndarray, y: np.ndarray, persons: np.ndarray, trees: int, seed: int) -> np.ndarray:
    """The mean decrease in accuracy over its standard error, as R's randomForest scales it."""
    X, (n, p) = np.array(X, float, order="C"), X.shape
    labels, people = (np.unique(each, return_inverse=True)[1].astype(np.uint32) for each in (y, persons))
    classes = int(labels.max()) + 1
    if n > gini.MOST_ROWS or classes > gini.MOST_CLASSES:
        raise DementiaError(f"RF Filter takes up to {gini.MOST_ROWS:,} scans and {gini.MOST_CLASSES} diagnoses.")
    wait_for(grow_forest)
    cohort = _Cohort(X, *gini.rank_keys(X), labels, people)
    seeds = np.random.SeedSequence(seed).generate_state(trees, np.uint64)
    room, sums = per_thread(lambda: (_Tree.of(n), _Room.of(cohort, classes))), np.zeros((_BATCHES, 2, p))

    def grow(batch: int) -> None:
        grow_forest(cohort, *room(), seeds[batch::_BATCHES].copy(), sums[batch], stop_flag())
        checkpoint()

    in_order(grow, range(_BATCHES))
    mean, square = sums.sum(axis=0) / trees
    error = np.sqrt(np.maximum(square - mean**2, 0) / trees)
    return mean / np.maximum(error, 1e-12)


def rehearse() -> None:
    importance(np.eye(4), np.arange(4) % 2, np.arange(4), trees=1, seed=0)


@kernel(allocates=False, no_cpython_wrapper=True)
def _below(state: np.ndarray, limit: int) -> int:
    """A random whole number under `limit`, from the SplitMix64 generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((z >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))


@kernel(allocates=False, error_model="numpy")
def grow_forest(
    cohort: _Cohort, tree: _Tree, room: _Room, seeds: np.ndarray, sums: np.ndarray, stop: np.ndarray
) -> None:
    """For each feature, add up the trees' drops in accuracy, and their squares."""
    draws, drops = room.draws, room.drops
    for seed in seeds:
        if stop[0]:
            break
        room.random[0] = seed
        # The bootstrap draws people, so that no one's second visit is out of the bag.
        for person in range(len(draws)):
            draws[person] = 0
        for _ in range(len(draws)):
            draws[np.uint64(_below(room.random, len(draws)))] += 1
        drawn = left = np.int64(0)  # A plain 0 would have the kernels below compiled twice.
        for row in range(len(cohort.y)):
            weight = draws[cohort.persons[row]]
            room.inside[drawn], room.outside[left] = row << RANK | cohort.y[row] << CLASS | weight, row
            drawn += weight > 0
            left += weight == 0
        for feature in range(len(drops)):
            room.candidates[feature], drops[feature] = feature, 0
        _grow_tree(cohort, tree, room, drawn)
        _count_drops(cohort, tree, room, left)
        for feature in range(len(drops)):
            drop = drops[feature] / max(left, 1)
            sums[0, feature] += drop
            sums[1, feature] += drop * drop


@kernel(allocates=False, no_cpython_wrapper=True, error_model="numpy")
def _grow_tree(cohort: _Cohort, tree: _Tree, room: _Room, drawn: int) -> None:
    """Grow a Gini tree in full. A node tries √p features, and more one by one while none of them splits it."""
    keys, candidates, counts, p = room.keys, room.candidates, room.counts, len(room.candidates)
    tries = int(np.sqrt(p))
    tree.starts[0], tree.ends[0] = 0, drawn
    node, nodes = 0, 1
    while node < nodes:
        start, end = tree.starts[node], tree.ends[node]
        rows, commonest, present = room.inside[start:end], 0, 0
        for label in range(len(counts)):
            count = 0
            for at in range(len(rows)):
                count += weight_in(rows[at], label)
            counts[label] = count
            present += counts[label] > 0
            commonest = label if count > counts[commonest] else commonest

        best, chosen, below, above, tried = -1.0, np.int64(_LEAF), 0, 0, 0
        while present > 1 and tried < p and (tried < tries or chosen == _LEAF):
            lanes = max(min(tries - tried, LANES), 1)
            for lane in range(lanes):
                other = tried + lane + _below(room.random, p - tried - lane)
                candidates[other], candidates[tried + lane] = candidates[tried + lane], candidates[other]
            for lane in range(lanes):
                ranks = cohort.keys[candidates[tried + lane]]
                for at in range(len(rows)):
                    keys[at, lane] = ranks[np.uint32(rows[at] >> RANK)]
            for at in range(len(rows)):
                store(keys, at, load(keys, at) | rows[at] & (2**RANK - 1))
            best, lane, split = best_split(keys, room.gains, len(rows), lanes, counts, best)
            if lane >= 0:
                chosen = np.int64(candidates[tried + lane])
                below, above = keys[split, lane] >> RANK, keys[split + 1, lane] >> RANK
            tried += lanes

        tree.features[node], tree.targets[node] = chosen, commonest if chosen == _LEAF else nodes
        if chosen != _LEAF:
            low, high, middle = cohort.ordered[chosen, below], cohort.ordered[chosen, above], np.uint64(0)
            tree.cuts[node] = (low + high) / 2 if (low + high) / 2 < high else low
            ranks = cohort.keys[chosen]
            for at in range(len(rows)):
                row = rows[at]
                rows[at], rows[middle] = rows[middle], row
                middle += np.uint64(ranks[np.uint32(row >> RANK)] <= below << RANK)
            tree.starts[nodes], tree.ends[nodes] = start, start + np.int64(middle)
            tree.starts[nodes + 1], tree.ends[nodes + 1] = start + np.int64(middle), end
            nodes += 2
        node += 1


@kernel(allocates=False, no_cpython_wrapper=True)
def _count_drops(cohort: _Cohort, tree: _Tree, room: _Room, left: int) -> None:
    """Permute each feature among the out-of-bag rows, and count the right answers that are lost.

    A row's leaf can only change from the first node of that feature at which its donor goes the other way, so a walk
    starts there. Many walks take a step in turn, without a branch: one by one, each step would wait for the last.
    """
    X, features, targets, cuts, donors = cohort.X, tree.features, tree.targets, tree.cuts, room.donors
    owners, swapped, nodes, active = room.walks[0], room.walks[1], room.walks[2], room.walks[3]
    for at in range(left):
        other, donors[at] = _below(room.random, at + 1), room.outside[at]
        donors[at], donors[other] = donors[other], donors[at]
    for first in range(0, left if features[0] != _LEAF else 0, _WALKERS):
        rows, others, count = room.outside[first:], donors[first:], np.uint64(min(_WALKERS, left - first))
        for place in range(len(room.parted)):
            room.parted[place] = 0
        for at in range(count):
            nodes[at], active[at] = 0, at
        walks = going = count
        while going:
            turn, going = going, np.uint64(0)
            for step in range(turn):
                at = active[step]
                node, bit = nodes[at], np.uint64(1) << np.uint64(at)
                feature = np.uint64(features[node])
                side, donors_side = X[rows[at], feature] > cuts[node], X[others[at], feature] > cuts[node]
                owners[walks], swapped[walks], nodes[walks] = at, feature, targets[node] + donors_side
                parts = bit * np.uint64(side != donors_side) & ~room.parted[feature]
                room.parted[feature] |= parts
                walks += np.uint64(parts != 0)
                nodes[at], active[going] = targets[node] + side, at
                going += np.uint64(features[nodes[at]] != _LEAF)
        for walk in range(count, walks):
            active[going] = walk
            going += np.uint64(features[nodes[walk]] != _LEAF)
        while going:
            turn, going = going, np.uint64(0)
            for step in range(turn):
                each = active[step]
                node, feature = nodes[each], np.uint64(features[nodes[each]])
                source = others[owners[each]] if feature == swapped[each] else rows[owners[each]]
                nodes[each], active[going] = targets[node] + (X[source, feature] > cuts[node]), each
                going += np.uint64(features[nodes[each]] != _LEAF)
        for walk in range(count, walks):
            truth = cohort.y[rows[owners[walk]]]
            room.drops[swapped[walk]] += (targets[nodes[owners[walk]]] == truth) - (targets[nodes[walk]] == truth)

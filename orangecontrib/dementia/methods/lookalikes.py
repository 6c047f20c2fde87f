"""Two scans of one brain are far closer than two brains. This finds them from their values alone.

Around a scan, the number of strangers within a distance grows as a power of it, so the farther neighbours say how many
strangers to expect as near as a close one. Benjamini and Hochberg's rule then takes the pairs that are too close for
chance. With few features hardly any pair is, and only exact copies are found.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from orangecontrib.dementia.jobs import in_order, one_blas_thread
from orangecontrib.dementia.methods.parts.scaling import ZScore

#: The share of pairs that may be strangers: among those that share a fold, and among those that count as one person.
ALIKE, SAME = 0.2, 0.005
#: With fewer features, values cannot tell that two scans are of different people.
FEWEST_FEATURES = 10
_FEWEST_SCANS, _FEWEST_VALUES, _ROWS_AT_ONCE = 8, 7, 256
#: The neighbours that set the scale, and how many main directions are shrunk.
_SCALES, _DIRECTIONS = (8, 16, 32), 6
_FAR = 1e30


@dataclass(frozen=True, eq=False)
class Likeness:
    #: The features that have enough different values, standardised.
    scores: np.ndarray
    #: Each scan's nearest scans, the nearest first.
    neighbours: np.ndarray
    #: The logarithm of the squared distance to each of those.
    distances: np.ndarray
    #: The share of strangers whose values would all be equal.
    ties: float

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        with one_blas_thread():
            scores, ties = _scores(X) if len(X) else (np.empty((0, 0), np.float32), 1.0)
            count = min(max(_SCALES), len(X) // 2) if scores.size and len(X) >= _FEWEST_SCANS else 0
            neighbours, squares = _nearest(scores, count)
        return cls(scores, neighbours, np.log(np.maximum(squares, 1e-3)), ties)

    @property
    def telling(self) -> bool:
        return bool(self.neighbours.size) and self.scores.shape[1] >= FEWEST_FEATURES

    def chance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For each pair of scans, the share of strangers who would be as alike."""
        squares = ((self.scores[first] - self.scores[second]) ** 2).sum(axis=1)
        return self._chance(first, second, np.log(np.maximum(squares, 1e-3)))

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs, the most alike first, and how many pairs of strangers would be as alike as each."""
        scans, near = len(self.scores), self.neighbours.shape[1] // 2
        first, second = np.repeat(np.arange(scans), near), self.neighbours[:, :near].ravel()
        chance = self._chance(first, second, self.distances[:, :near].ravel())
        close = np.flatnonzero(chance * scans < 0.5)
        close = close[np.argsort(chance[close], kind="stable")]
        pairs = np.sort(np.column_stack([first[close], second[close]]), axis=1)
        once = np.sort(np.unique(pairs @ [scans, 1], return_index=True)[1])
        return pairs[once], chance[close][once] * scans * (scans - 1) / 2

    def pairs(self, rate: float) -> np.ndarray:
        """The pairs that are too alike for chance, the most alike first, as two columns of rows."""
        pairs, strangers = self._candidates
        return pairs[: np.flatnonzero(strangers <= rate * np.arange(1, len(pairs) + 1)).max(initial=-1) + 1]

    def _chance(self, first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Seen from several neighbours, since the nearest few may be further scans of the same person."""
        share = np.ones(len(first))
        for rank in {min(scale, self.neighbours.shape[1]) for scale in _SCALES} - {0}:
            reach = self.distances[:, rank - 1]
            growth = np.median(reach - self.distances[:, rank // 2 - 1])
            if growth > 0:
                # An unusual brain is far from everyone, which does not make another as unusual its own.
                reach = np.minimum(reach, np.quantile(reach, 0.75))
                power = np.log((rank - 0.5) / (rank // 2 - 0.5)) / growth
                gap = np.minimum(power * (distances - (reach[first] + reach[second]) / 2), 20)
                share = np.minimum(share, rank / len(reach) * np.exp(gap))
        return np.maximum(share, self.ties)


def _scores(X: np.ndarray) -> tuple[np.ndarray, float]:
    """Z-scores, with 0 where one is missing. Head size, disease and the scanner move many features together, and
    would hide what is a person's own, so the main directions are shrunk."""
    ordered = np.sort(X.T.astype(np.float32, order="C"), axis=1)
    values = (np.diff(ordered, axis=1) > 0).sum(axis=1) + 1
    middle = ordered[np.arange(len(ordered)), np.maximum(np.isfinite(ordered).sum(axis=1) - 1, 0) // 2]
    rich = (values >= min(_FEWEST_VALUES, len(X) // 2)) & ((ordered == middle[:, None]).mean(axis=1) < 0.5)
    scores = (X - middle).astype(np.float32).compress(rich, axis=1)
    scores[~np.isfinite(scores)] = 0
    scores = ZScore.of(scores)(scores).astype(np.float32).clip(-4, 4)
    if (count := min(_DIRECTIONS, min(scores.shape) // FEWEST_FEATURES)) > 0:
        basis = np.random.default_rng(0).normal(size=(scores.shape[1], count + 1)).astype(np.float32)
        for _ in range(2):
            basis = np.linalg.qr(scores.T @ (scores @ basis))[0]
        left, lengths, right = np.linalg.svd(scores @ basis, full_matrices=False)
        scores -= (left * (lengths - lengths[-1])) @ (right @ basis.T)
    if rich.sum() >= FEWEST_FEATURES:
        return scores, float(np.prod(1 / values[rich]))
    # A few test scores tie far more often than that, since most people have the commonest values.
    shares = (np.unique(column, return_counts=True)[1] / len(X) for column in ordered[rich])
    return scores, float(np.prod([each @ each for each in shares]))


def _nearest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each scan's nearest, with their squared distances. They lie in the `count` bundles of scans whose nearest are
    nearest, and a minimum is far quicker than a partial sort."""
    scans, lengths = len(scores), (scores**2).sum(axis=1)
    if not count:
        return np.empty((scans, 0), int), np.empty((scans, 0), np.float32)
    depth = max(1, int(np.sqrt(scans / count)))
    bundles = -(-scans // depth)
    others = np.zeros((depth * bundles, scores.shape[1] + 1), np.float32)
    others[:scans, :-1], others[:scans, -1], others[scans:, -1] = -2 * scores, lengths, _FAR

    def search(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        block = np.column_stack([scores[rows], np.ones(len(rows), np.float32)]) @ others.T
        block[rows - rows[0], rows] = _FAR
        best = np.argpartition(block.reshape(-1, depth, bundles).min(axis=1), count, axis=1)[:, :count]
        near = (best[:, :, None] + bundles * np.arange(depth)).reshape(len(rows), -1)
        near = np.take_along_axis(near, np.argsort(np.take_along_axis(block, near, axis=1))[:, :count], axis=1)
        return near, np.take_along_axis(block, near, axis=1) + lengths[rows, None]

    found = in_order(search, np.array_split(np.arange(scans), -(-scans // _ROWS_AT_ONCE)))
    return np.vstack([near for near, _ in found]), np.vstack([squares for _, squares in found])

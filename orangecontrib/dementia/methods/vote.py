"""One-versus-one voting (Galar et al. 2011): from the pairs' answers to one diagnosis."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

CITATION = (
    "Galar M, Fernández A, Barrenechea E, Bustince H, Herrera F. An overview of ensemble methods for binary "
    "classifiers in multi-class problems. Pattern Recognition 2011;44:1761–1776."
)


def vote(log_odds: Sequence[np.ndarray], pairs: Sequence[tuple[int, int]], classes: int, weighted: bool) -> np.ndarray:
    """Each class's share of the vote, by row. The largest share is the diagnosis.

    Weighted voting sums probabilities. VOTE counts wins, and adds the summed probability at a weight too small
    to outdo a win, so that it only breaks ties. One pair needs no vote: its shares are its probabilities.
    """
    wins, sums = np.zeros((2, len(log_odds[0]), classes))
    for odds, (first, second) in zip(log_odds, pairs, strict=True):
        wins[:, first] += odds <= 0
        wins[:, second] += odds > 0
        sums[:, first] += expit(-odds)
        sums[:, second] += expit(odds)
    shares = sums if weighted or len(pairs) == 1 else wins + sums / classes
    return shares / shares.sum(axis=1, keepdims=True)

"""From decision values to probabilities: Platt's sigmoid for a pair, and pairwise coupling for more classes.

A classifier's sigmoid is kept for classes that are equally common, and the mix of diagnoses is applied last.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

PLATT = (
    "Platt JC. Probabilistic outputs for support vector machines and comparisons to regularized likelihood methods. "
    "In: Advances in Large Margin Classifiers. MIT Press; 1999:61–74."
)
COUPLING = (
    "Wu TF, Lin CJ, Weng RC. Probability estimates for multi-class classification by pairwise coupling. Journal of "
    "Machine Learning Research 2004;5:975–1005."
)
#: With fewer labelled rows in a class, the slope is 1.
FEWEST_ROWS = 10
_LEAST_SLOPE = 1e-3


def can_calibrate(positive: np.ndarray) -> bool:
    return bool(FEWEST_ROWS <= np.count_nonzero(positive) <= len(positive) - FEWEST_ROWS)


def held_out_values(decisions: np.ndarray, positive: np.ndarray, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of decision values by fold and row, those of the rows that each fold held out, with their classes."""
    return decisions[tests], positive[np.nonzero(tests)[1]]


def midpoint(decisions: np.ndarray, positive: np.ndarray) -> float:
    """Midway between the two classes' mean decision values."""
    return float(decisions[positive].mean() + decisions[~positive].mean()) / 2 if len(decisions) else 0.0


def sigmoid(decisions: np.ndarray, positive: np.ndarray, centred: bool = False) -> tuple[float, float]:
    """The slope and shift that turn inner folds' decision values into log odds, by Platt's smoothed targets.

    If `centred`, 0 is already where both classes are equally likely, and there is no shift.
    """
    from orangecontrib.dementia.methods.solvers.platt import fit_sigmoid

    middle = 0.0 if centred else midpoint(decisions, positive)
    if not can_calibrate(positive):
        return 1.0, -middle
    ill, well = np.count_nonzero(positive), np.count_nonzero(~positive)
    targets = np.where(positive, (ill + 1) / (ill + 2), 1 / (well + 2))
    slope, shift = fit_sigmoid(np.subtract(decisions, middle, dtype=float), targets, math.log(ill / well), not centred)
    slope, shift = (slope, shift) if slope > _LEAST_SLOPE else (_LEAST_SLOPE, 0.0)
    return slope, shift - slope * middle


def couple(log_odds: Sequence[np.ndarray], pairs: Sequence[tuple[int, int]], classes: int) -> np.ndarray:
    """Each class's probability, by row, from the log odds of each pair's later class (Wu et al. 2004, method 2)."""
    if classes == 2:
        return expit(np.column_stack([-log_odds[0], log_odds[0]]))
    beats = np.zeros((len(log_odds[0]), classes, classes))
    for odds, (first, second) in zip(log_odds, pairs, strict=True):
        beats[:, second, first] = expit(odds.clip(-16, 16))
        beats[:, first, second] = 1 - beats[:, second, first]
    system = -beats * beats.swapaxes(1, 2)
    system[:, range(classes), range(classes)] = (beats**2).sum(axis=1)
    # Adding 1 everywhere leaves the minimum among probabilities where it is, and makes the system regular.
    return at_mix(np.linalg.solve(system + 1, np.ones((len(beats), classes, 1)))[..., 0].clip(1e-12), np.ones(classes))


def at_mix(probabilities: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Probabilities for equally common classes, moved to classes that are as common as `mix` says."""
    weighed = probabilities * mix
    return weighed / weighed.sum(axis=-1, keepdims=True)

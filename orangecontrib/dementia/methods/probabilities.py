"""Probabilities: a sigmoid of the decision value, with no offset, so that label and probability never disagree."""

import numpy as np
from scipy.special import expit

#: With fewer labelled rows in a class, the slope is 1.
FEWEST_ROWS = 10
_LEAST_SLOPE, _MOST_SLOPE = 1e-3, 1e3


def can_calibrate(positive: np.ndarray) -> bool:
    return bool(min(positive.sum(), (~positive).sum()) >= FEWEST_ROWS)


def sigmoid_slope(decisions: np.ndarray, positive: np.ndarray) -> float:
    """Fit the slope on inner folds' decision values, with Platt's smoothed targets and equal prevalence."""
    if not can_calibrate(positive):
        return 1.0
    size = np.where(positive, positive.sum(), (~positive).sum())
    margin, target = np.where(positive, decisions, -decisions), (size + 1) / (size + 2)
    slope = _LEAST_SLOPE
    for _ in range(50):  # The loss's derivative is concave, so Newton's steps rise to its root and never pass it.
        fitted = expit(slope * margin)
        step = ((target - fitted) * margin / size).sum() / max((fitted * (1 - fitted) * margin**2 / size).sum(), 1e-300)
        if step < 1e-6 * slope:
            break
        slope = min(slope + step, _MOST_SLOPE)
    return float(slope)

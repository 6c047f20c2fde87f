"""Notices that new rows are in other units than the training rows, and lets a very ill patient pass."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.dementia.errors import DementiaError, counted
from orangecontrib.dementia.methods.scaling import quantiles

#: With fewer rows, their median may be one extreme patient's value.
_MANY_ROWS = 5


def typical_range(X: np.ndarray) -> np.ndarray:
    """The 5th, 50th and 95th percentile of each column."""
    return quantiles(X, [0.05, 0.5, 0.95])


def require_same_scale(X: np.ndarray, trained: np.ndarray, names: Sequence[str], measures: Sequence[str]) -> None:
    """`trained` is the training rows' `typical_range`. The features of one measure are judged together."""
    (low, middle, high), (new_low, new, new_high) = trained, typical_range(X)
    many, spread = len(X) >= _MANY_ROWS, high - low
    steady = (low > 0) & (high < 3 * low)
    # Alone, a feature must be far out: a ventricle may well be five times the usual size.
    far = 3 if many else 50
    alone = steady & (new != 0) & ((new > far * high) | (new < low / far))
    together = np.abs(new - middle) > 5 * spread
    if len(X) >= 2 * _MANY_ROWS:
        together |= new_high - new_low < spread / 20
    factor = np.where(many | (np.array(measures) != ""), 1.8, 3)
    shifted = (new > np.maximum(factor * middle, high)) | (new < np.minimum(middle / factor, low))

    off = alone
    for measure in set(measures):
        members = np.array(measures) == measure
        for voters, flagged, fewest in ((members & (spread > 0), together, 1), (members & steady, shifted, 3)):
            if voters.sum() >= fewest and flagged[voters].mean() > 0.5:
                off = off | (voters & flagged)
    if off.any():
        first = int(np.argmax(off & steady if (off & steady).any() else off))
        others = f", and so on for {counted(off.sum() - 1, 'more feature')}" if off.sum() > 1 else ""
        raise DementiaError(
            f"The values are on another scale than in training: {names[first]} is typically {new[first]:.4g} here "
            f"and was {middle[first]:.4g}{others}. Check the units, and whether the table is already normalised."
        )

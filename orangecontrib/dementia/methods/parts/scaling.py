"""Z-scores and quantiles, learnt on training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from orangecontrib.dementia.saved import Saved


def varies(X: np.ndarray) -> np.ndarray:
    """Which columns are not constant."""
    return ZScore.of(X).factor > 0


def quantiles(X: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """A row for each share. Missing cells don't count, and an empty column gives 0.

    NumPy's `nanquantile` loops over columns in Python, and Bottleneck's median would freeze the window.
    """
    ordered = X.T.copy()
    ordered.sort()
    places = np.multiply.outer(shares, np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0))
    low, high = (ordered[np.arange(len(ordered)), rounded(places).astype(int)] for rounded in (np.floor, np.ceil))
    return np.nan_to_num(low + (high - low) * (places % 1))


@dataclass(frozen=True, eq=False)
class ZScore(Saved):
    mean: np.ndarray
    #: 1 / SD, or 0 for a constant feature, which then has no say. By a tolerance: a column of 0.1 has an SD of 2e-16.
    factor: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        centred = X - (mean := X.sum(axis=0) / len(X))
        sd = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        return cls(mean, np.divide(1, sd, out=np.zeros(len(sd)), where=sd > 1e-10 * np.abs(mean)))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.multiply(X - self.mean, self.factor, order="C")

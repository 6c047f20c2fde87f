"""Clusters of rows, each with a mean μ, a covariance Σ and a weight γ: what Robust SVM keeps clear of its boundary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from orangecontrib.dementia.methods.protocol import Method


@dataclass(frozen=True, eq=False)
class Clusters:
    """A cluster is made of one group of rows or several, and has the average of their μ, Σ and γ.

    Σ is never formed. It is FᵀF, where F has a row for each member: that member less its group's mean.
    """

    #: For each member, its row of `X` and its group. A row may be a member of many groups.
    row: np.ndarray
    group: np.ndarray
    #: For each group, its cluster and its γ.
    owner: np.ndarray
    share: np.ndarray
    #: For each cluster, whether it is of the positive class.
    positive: np.ndarray

    def __len__(self) -> int:
        return len(self.positive)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many members each group has."""
        return np.bincount(self.group)

    @cached_property
    def group_weights(self) -> np.ndarray:
        """Each group's weight in its cluster's average."""
        return 1 / np.bincount(self.owner)[self.owner]

    @cached_property
    def gamma(self) -> np.ndarray:
        return np.bincount(self.owner, self.share * self.group_weights)

    def group_means(self, X: np.ndarray) -> np.ndarray:
        return csr_array((1 / self.sizes[self.group], (self.group, self.row)), (len(self.owner), len(X))) @ X

    def average(self, by_group: np.ndarray) -> np.ndarray:
        """For each cluster, the average of its groups' values."""
        return csr_array((self.group_weights, (self.owner, np.arange(len(self.owner))))) @ by_group

    def means(self, X: np.ndarray) -> np.ndarray:
        return self.average(self.group_means(X))

    def covariances(self, X: np.ndarray) -> np.ndarray:
        """Each cluster's Σ, divided by n. For a few columns only, such as the two of a picture."""
        deviations = X[self.row] - self.group_means(X)[self.group]
        total = np.zeros((len(self), X.shape[1], X.shape[1]))
        weighted = deviations * (self.group_weights / self.sizes)[self.group, None]
        np.add.at(total, self.owner[self.group], weighted[:, :, None] * deviations[:, None, :])
        return total


class Clusterer(Method):
    """A recipe for clusters, which Robust SVM refits on each training set. `X` is z-scored."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Find which rows belong together. It may read which rows have a label, but not what the label is."""
        raise NotImplementedError

    def gather(self, y: np.ndarray) -> Clusters:
        """The clusters under the labels that `fit` had, or under some of them, as in an inner fold."""
        raise NotImplementedError

    def options(self) -> list[Self]:
        """The recipes among which Robust SVM's inner folds choose, the usual one first."""
        return [self]

    def default_cost(self, features: int) -> float:
        """The C of Robust SVM that suits these clusters."""
        raise NotImplementedError

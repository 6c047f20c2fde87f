"""The incomplete random forest of Lu et al.: shallow trees grown without diagnoses, whose leaves make clusters."""

from typing import NamedTuple, Self

import numpy as np

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import checkpoint
from orangecontrib.dementia.methods.parts.clusters import Clusterer, Clusters
from orangecontrib.dementia.methods.protocol import UNLABELLED, require_number

#: A larger node judges its candidate splits on a random sample of its rows: this many, or more with few features.
SAMPLE = 300
MOST_TREES, MOST_DEPTH = 500, 8

LU_ET_AL = (
    "Lu S, Xia Y, Cai W, Fulham M, Feng DD. Early identification of mild cognitive impairment using incomplete "
    "random forest-robust support vector machine and FDG-PET imaging. Computerized Medical Imaging and Graphics "
    "2017;60:35–41. doi:10.1016/j.compmedimag.2017.01.001."
)


class IncompleteRF(Clusterer):
    """`depth` counts the root, so 3 gives up to four leaves.

    `average` joins the leaves of a tree into one cluster for each class. `drop_pure` discards leaves that hold one
    class only, as the paper does.
    """

    citations = (LU_ET_AL,)
    cost = 60

    def __init__(
        self, trees: int = 25, depth: int = 3, average: bool = True, drop_pure: bool = False, seed: int = 0
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.average = average
        self.drop_pure = drop_pure
        self.seed = seed

    def label(self) -> str:
        settings = (
            f"{self.trees} trees" if self.trees != 25 else "",
            f"depth {self.depth}" if self.depth != 3 else "",
            "" if self.average else "leaves apart",
            "mixed leaves only" if self.drop_pure else "",
            f"seed {self.seed}" if self.seed else "",
        )
        return f"Incomplete RF ({', '.join(filter(None, settings))})" if any(settings) else "Incomplete RF"

    def describe(self) -> str:
        return (
            f"An incomplete random forest of {self.trees} trees of depth {self.depth} was grown on all training scans "
            "without their diagnoses, and the labelled scans of each class in a leaf formed a cluster"
            + ("; leaves with one class only were dropped" if self.drop_pure else "")
            + ("; means and covariances were averaged by class within each tree." if self.average else ".")
        )

    def default_cost(self, features: int) -> float:
        return 1.0

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        from orangecontrib.dementia.methods.solvers.density_split import best_feature

        require_number("The number of trees", self.trees, 1, MOST_TREES, whole=True)
        require_number("The depth of the trees", self.depth, 1, MOST_DEPTH, whole=True)
        self.n_features_in_ = X.shape[1]
        trees, splits = self.trees, 2 ** (self.depth - 1)
        #: Each row's leaf in each tree. The root is node 1, and the children of node h are 2h and 2h + 1.
        self.leaves_ = np.ones((trees, len(X)), int)
        #: The feature that each node of each tree splits on, or -1, and its threshold.
        self.features_, self.thresholds_ = np.full((trees, splits), -1), np.zeros((trees, splits))
        X = np.array(X, float, order="C")
        root = _Node.of(X, np.arange(len(X)), np.random.default_rng(self.seed))
        for tree, leaves in enumerate(self.leaves_):
            # A generator for each tree, so that a larger or a deeper forest extends a smaller one.
            random = np.random.default_rng((self.seed, tree + 1))
            for place in range(1, splits):
                checkpoint()
                rows = (leaves == place).nonzero()[0]
                if len(rows) < 2:
                    continue
                node = root if place == 1 else root.part(rows, random)
                if (best := best_feature(*node, random.permutation(X.shape[1]))) >= 0:
                    self.features_[tree, place], self.thresholds_[tree, place] = best, node.tried[0, best]
                    leaves[rows] = 2 * place + (X[rows, best] > node.tried[0, best])
        return self

    def gather(self, y: np.ndarray) -> Clusters:
        labelled = np.flatnonzero(y != UNLABELLED)
        trees, nodes = len(self.leaves_), 2 * self.features_.shape[1]
        leaf = (self.leaves_[:, labelled] + nodes * np.arange(trees)[:, None]).ravel()
        row, key = np.tile(labelled, trees), 2 * leaf + np.tile(y[labelled] == 1, trees)
        if self.drop_pure:
            mixed = np.isin(key ^ 1, key)
            if not mixed.any():
                raise DementiaError(
                    "No leaf of the forest holds both diagnoses, so dropping the others leaves no cluster. "
                    "Keep the leaves with one diagnosis, or lower the depth."
                )
            row, key = row[mixed], key[mixed]
        keys, group, sizes = np.unique(key, return_inverse=True, return_counts=True)
        label = keys % 2
        clusters, owner = np.unique(2 * (keys // (2 * nodes)) + label if self.average else keys, return_inverse=True)
        # Eq. 8, counting the labelled training rows.
        return Clusters(row, group, owner, sizes / np.bincount(y[labelled] == 1)[label], clusters % 2 == 1)


class _Node(NamedTuple):
    """The rows at one node, and what is known of their splits, as `best_feature` takes them. Trees share the root."""

    X: np.ndarray
    rows: np.ndarray
    points: np.ndarray
    gram: np.ndarray
    judged: np.ndarray
    tried: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> "_Node":
        most = max(SAMPLE, SAMPLE**3 // X.shape[1] ** 2)
        points = X[rows if len(rows) <= most else rows[random.choice(len(rows), most, replace=False)]]
        # The Gram matrix or the covariance gives the determinant, whichever is smaller for half the rows.
        gram = points @ points.T if len(points) <= 2 * X.shape[1] else np.empty((0, 0))
        return cls(X, rows, points, gram, np.arange(len(points)), np.full((2, X.shape[1]), np.nan))

    def part(self, rows: np.ndarray, random: np.random.Generator) -> "_Node":
        """Of the root. If that has the products of all rows, they are not worked out again."""
        if len(self.gram) < len(self.X):
            return self.of(self.X, rows, random)
        return self._replace(rows=rows, judged=rows, tried=np.full(self.tried.shape, np.nan))

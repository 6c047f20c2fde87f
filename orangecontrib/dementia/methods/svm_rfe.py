"""SVM-RFE Wrapper: recursive feature elimination with an RBF kernel (Guyon et al. 2002)."""

from itertools import combinations
from typing import Self

import numpy as np

from orangecontrib.dementia.methods.parts.folds import first_best, fold_balanced_accuracy, held_out
from orangecontrib.dementia.methods.parts.scaling import ZScore
from orangecontrib.dementia.methods.protocol import UNLABELLED, Context, Selector, require_number


class SVMRFE(Selector):
    """Drops the worst `percent` of the features a round. Inner folds choose where to stop, unless `size` says."""

    citations = (
        "Guyon I, Weston J, Barnhill S, Vapnik V. Gene selection for cancer classification using support vector "
        "machines. Machine Learning 2002;46:389–422.",
    )
    supervised = True
    cost = 30

    def __init__(self, percent: int = 10, folds: int = 5, size: int | None = None, seed: int = 0) -> None:
        self.percent = percent
        self.folds = folds
        self.size = size
        self.seed = seed

    def label(self) -> str:
        unusual = {f"{self.percent}% a round": self.percent != 10, f"{self.folds} folds": self.folds != 5}
        changed = [text for text, differs in unusual.items() if differs]
        return "SVM-RFE" + (f" to {self.size}" if self.size else "") + (f" ({', '.join(changed)})" if changed else "")

    def describe(self) -> str:
        end = (
            f"{self.size} features"
            if self.size
            else f"the size with the best balanced accuracy in {self.folds} inner folds"
        )
        return (
            f"Recursive feature elimination with a radial SVM dropped the worst {self.percent}% of the features "
            f"a round, down to {end}."
        )

    def _sizes(self, p: int) -> np.ndarray:
        require_number("The share to drop", self.percent, 1, 50, whole=True)
        require_number("The number of inner folds", self.folds, 2, 20, whole=True)
        if self.size is not None:
            require_number("The number of features to keep", self.size, 1, 1e6, whole=True)
        sizes = [p]
        while sizes[-1] > 1:
            size = sizes[-1] - max(1, sizes[-1] * self.percent // 100)
            sizes.append(self.size if self.size and size < self.size < sizes[-1] else size)
        return np.array(sizes)

    def fit(self, X: np.ndarray, y: np.ndarray | None = None, context: Context | None = None) -> Self:
        from orangecontrib.dementia.methods.solvers.elimination import eliminate
        from orangecontrib.dementia.methods.solvers.smo import signs_of

        assert y is not None
        labelled = y != UNLABELLED
        X, y, persons = X[labelled], y[labelled], (context or Context.of(X)).persons[labelled]
        self.sizes_ = self._sizes(X.shape[1])
        pairs = np.array(list(combinations(np.unique(y), 2)))
        positive = y == pairs[:, 1:]
        members = positive | (y == pairs[:, :1])
        tests = held_out(y, persons, self.folds, self.seed)[:, None]
        training = members & ~np.concatenate([tests, np.zeros((1, 1, len(y)), bool)])
        rounds, decisions = eliminate(ZScore.of(X)(X), self.sizes_, signs_of(positive, training))
        self.rounds_ = rounds[-1]
        #: Inner balanced accuracy by fold and round, averaged over the pairs of classes.
        self.accuracies_ = fold_balanced_accuracy(positive, decisions[:-1], (members & tests)[:, None]).mean(axis=2)
        if self.size:
            self.round_ = int(np.argmax(self.sizes_ <= self.size))
        elif len(tests):
            self.round_ = len(self.sizes_) - 1 - first_best(self.accuracies_.mean(axis=0)[::-1])
        else:  # With one person in a class, nothing tells the sizes apart.
            self.round_ = 0
        return self

    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.rounds_ > self.round_)

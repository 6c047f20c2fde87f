"""What one row predicted for the scans of one problem."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from orangecontrib.dementia.evaluation.design import Split
from orangecontrib.dementia.evaluation.study import Problem, Scored
from orangecontrib.dementia.methods.vote import vote


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each array has an element for each prediction, in the order of the folds."""

    rows: np.ndarray
    folds: np.ndarray
    repeats: np.ndarray
    persons: np.ndarray
    #: Positions among the problem's classes.
    truth: np.ndarray
    #: A column for each class. The highest is the prediction. For a pair these are log odds, which never saturate.
    scores: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(
        cls, scored: Scored, splits: Sequence[Split], problem: Problem, log_odds: list[np.ndarray], weighted: bool
    ) -> Self:
        """`log_odds` has an array for each pair of the problem, over the test rows of all splits."""
        rows = np.concatenate([split.test for split in splits])
        folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        repeats = np.array([split.repeat for split in splits])[folds]
        pairs = [(problem.classes.index(first), problem.classes.index(second)) for first, second in problem.pairs()]
        shares = vote(log_odds, pairs, len(problem.classes), weighted)
        scores = np.column_stack([-log_odds[0], log_odds[0]]) if len(pairs) == 1 else shares
        truth = np.searchsorted(problem.classes, scored.y[rows])
        counts = np.isin(scored.y[rows], problem.classes) & ~np.concatenate([split.calibrating for split in splits])
        return cls(rows, folds, repeats, scored.persons[rows], truth, scores, shares).where(counts)

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def by_repeat(self) -> list[Self]:
        return [self.where(self.repeats == repeat) for repeat in np.unique(self.repeats)]

    @property
    def predicted(self) -> np.ndarray:
        return self.scores.argmax(axis=1)

    @property
    def classes(self) -> int:
        return self.scores.shape[1]

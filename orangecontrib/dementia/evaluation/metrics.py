"""Metrics, each computed within a fold and then averaged. Pooling the folds would be biased."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from orangecontrib.dementia.evaluation.outcome import Outcome
from orangecontrib.dementia.evaluation.study import Scored

#: Each metric's column in `Result.table`, and its name for people.
TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
    "matched_auc": "Matched AUC",
}
MATCHED_YEARS = 2
_FEWEST_MATCHES = 5


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric on one repeat of the folds, with what its interval needs."""

    value: float
    #: How far each person moves the value. The sum of the squares is its variance under resampling people.
    influence: np.ndarray
    #: How many people it rests on, allowing for unequal weights.
    people: float
    #: The independent proportions whose mean it is.
    parts: tuple["Measure", ...] = ()
    #: Whether it compares people in pairs, as an AUC does.
    ranks: bool = False


def measures(outcome: Outcome, scored: Scored) -> dict[str, Measure | None]:
    """None where a metric is not defined, as sensitivity is without patients."""
    truth, predicted = outcome.truth, outcome.predicted
    classes = range(outcome.classes)
    recalls = [_rate(outcome, predicted == truth, truth == label) for label in classes]
    balanced = _mean(recalls)
    if outcome.classes == 2:
        specificity, sensitivity = recalls
    else:
        sensitivity = balanced
        specificity = _mean([_rate(outcome, predicted != label, truth != label) for label in classes], False)
    # With three classes or more, the mean over ordered pairs of them (Hand and Till 2001).
    ordered = [(0, 1)] if outcome.classes == 2 else list(permutations(classes, 2))
    duels = [_Duels.of(outcome, negative, positive) for negative, positive in ordered]
    return {
        "accuracy": _rate(outcome, predicted == truth, np.ones(len(truth), bool)),
        "balanced_accuracy": balanced,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": _mean([each.auc() for each in duels], False),
        "matched_auc": _mean([each.matched_auc(scored) for each in duels], False),
    }


def majority(outcome: Outcome) -> float:
    """The accuracy of always answering with the largest class."""
    return float(np.bincount(outcome.truth).max() / len(outcome.truth)) if len(outcome.truth) else np.nan


def _fold_weights(folds: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 and make every fold count equally."""
    sizes = np.bincount(folds)
    return 1 / (sizes[folds] * np.count_nonzero(sizes))


def _by_person(outcome: Outcome, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(outcome.persons[rows], values, minlength=outcome.persons.max() + 1)


def _rate(outcome: Outcome, right: np.ndarray, among: np.ndarray) -> Measure | None:
    if not among.any():
        return None
    right, weights = right[among], _fold_weights(outcome.folds[among])
    value = round(float(weights @ right), 12)
    people = 1 / (_by_person(outcome, among, weights) ** 2).sum()
    return Measure(value, _by_person(outcome, among, weights * (right - value)), people)


def _mean(parts: Sequence[Measure | None], independent: bool = True) -> Measure | None:
    found = tuple(part for part in parts if part is not None)
    if len(found) < len(parts):
        return None
    value, people = (float(np.mean([getattr(part, name) for part in found])) for name in ("value", "people"))
    influence = np.mean([part.influence for part in found], axis=0)
    return Measure(value, influence, people, found if independent else (), found[0].ranks)


@dataclass(frozen=True, eq=False)
class _Duels:
    """Every pair of a negative and a positive scan within one fold. An AUC is the share that is ranked right."""

    outcome: Outcome
    negative: np.ndarray
    positive: np.ndarray
    won: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome, first: int, second: int) -> "_Duels":
        negatives, positives = (np.flatnonzero(outcome.truth == label) for label in (first, second))
        starts, ends = (np.searchsorted(outcome.folds[negatives], outcome.folds[positives], side) for side in _SIDES)
        counts = ends - starts
        positive = np.repeat(positives, counts)
        negative = negatives[np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)]
        score = outcome.scores[:, second]
        return cls(outcome, negative, positive, (np.sign(score[positive] - score[negative]) + 1) / 2)

    def auc(self) -> Measure | None:
        return self._share(_fold_weights(self.outcome.folds[self.positive])) if len(self.won) else None

    def matched_auc(self, scored: Scored) -> Measure | None:
        """Only pairs who share a site and are close in age. They are few, so the folds' pairs are counted together."""
        if scored.sites is None and scored.ages is None:
            return None
        one, other = self.outcome.rows[self.negative], self.outcome.rows[self.positive]
        matched = np.ones(len(one), bool)
        if scored.sites is not None:
            sites = np.unique(scored.sites.astype(str), return_inverse=True)[1]
            matched &= (sites[one] == sites[other]) & (scored.sites != "")[one]
        if scored.ages is not None:
            matched &= np.abs(scored.ages[one] - scored.ages[other]) <= MATCHED_YEARS
        return self._share(matched / matched.sum()) if matched.sum() >= _FEWEST_MATCHES else None

    def _share(self, weights: np.ndarray) -> Measure:
        value, sides = round(float(weights @ self.won), 12), (self.negative, self.positive)
        influence = np.sum([_by_person(self.outcome, side, weights * (self.won - value)) for side in sides], axis=0)
        people = np.count_nonzero(np.sum([_by_person(self.outcome, side, weights) for side in sides], axis=0))
        return Measure(value, influence, int(people), ranks=True)


_SIDES: tuple = ("left", "right")

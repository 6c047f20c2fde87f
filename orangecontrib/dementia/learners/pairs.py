"""What a learner does for one pair of classes: choose a pipeline, fit it, and fit the classifier. Arrays only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import in_order
from orangecontrib.dementia.methods.parts.folds import first_best, fold_balanced_accuracy, held_out
from orangecontrib.dementia.methods.parts.scaling import varies
from orangecontrib.dementia.methods.protocol import UNLABELLED, Classifier, Step
from orangecontrib.dementia.pipeline.cache import cached, digest
from orangecontrib.dementia.pipeline.sample import Sample
from orangecontrib.dementia.pipeline.sites import unseen
from orangecontrib.dementia.pipeline.steps import Candidate, FittedSteps, Keyed, Known, columns_key
from orangecontrib.dementia.saved import Saved

Pair = tuple[int, int]

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Answer:
    """What one fit says of new rows. Small, so that it can be cached and sent between machines."""

    #: Of the pair's later class. The label changes at 0.
    log_odds: np.ndarray
    #: What a probability adds to those.
    shift: float
    features: np.ndarray
    #: For each of `features`, if the classifier is linear.
    weights: np.ndarray | None
    #: For each set of a Combine, the answer of the same model without it.
    without: Sequence["Answer"] = ()


@dataclass(frozen=True, eq=False)
class Contest:
    """How the candidate pipelines did in inner cross-validation."""

    accuracies: np.ndarray
    features: np.ndarray
    winner: int


@dataclass(frozen=True, eq=False)
class SideBySide(Saved):
    """Several sets of features: each gives its columns after its steps, or a model's log odds as one column."""

    parts: tuple["FittedSteps | PairModel", ...]

    def __call__(self, sample: Sample) -> Sample:
        blocks = [each.log_odds(sample) if isinstance(each, PairModel) else each(sample).X for each in self.parts]
        return replace(sample, X=np.column_stack(blocks))

    def kept(self, features: np.ndarray) -> np.ndarray:
        chains = [each.chain if isinstance(each, PairModel) else each for each in self.parts]
        return np.array(list(dict.fromkeys(name for chain in chains for name in chain.kept(features))), object)


@dataclass(frozen=True, eq=False)
class PairModel(Saved):
    pair: Pair
    chain: FittedSteps | SideBySide
    classifier: Classifier

    def log_odds(self, sample: Sample) -> np.ndarray:
        return _log_odds(self.classifier, self.chain(sample))


@dataclass(frozen=True, eq=False)
class PairLearner:
    routes: tuple[Candidate, ...]
    classifier: Keyed[Classifier]
    weighted: bool = False

    @property
    def steps(self) -> list[Step]:
        return [step for route in self.routes for step in route.steps]

    @cached_property
    def cost(self) -> float:
        once = sum(step.cost for step in self.steps) + len(self.routes) * self.classifier.method.cost
        return once * (INNER_FOLDS if len(self.routes) > 1 else 1)

    def fit(self, training: Sample, pair: Pair) -> PairModel:
        chain, after = self._route(training, pair).fit(training, pair)
        return PairModel(pair, chain, self._classify(after))

    def answer(self, training: Sample, new: Sample, pair: Pair) -> Answer:
        """Fit on `training` and apply to `new`, which holds no diagnosis."""
        return self._answer(self._route(training, pair), training, new, pair)

    def contest(self, training: Sample, pair: Pair) -> Contest:
        """Score every route on inner folds of the training rows, refitting all of its steps in each."""
        key = digest(training.key, columns_key(training, *self.steps), self.classifier.key, pair)
        return cached(digest(key, *(route.key for route in self.routes)), lambda: self._contest(training, pair))

    def inner_folds(self, training: Sample, pair: Pair) -> Iterator[tuple[Sample, np.ndarray]]:
        """Each fold's training rows, and the positions of the pair's rows that it can score."""
        y = training.y
        for test in held_out(y, training.context.persons, INNER_FOLDS, seed=0):
            inner = training.rows(np.flatnonzero(~test))
            rows = np.flatnonzero(test & np.isin(y, pair) & ~unseen(inner.context, training.context, self.steps))
            if len(np.unique(y[rows])) == 2:
                yield inner, rows

    def _route(self, training: Sample, pair: Pair) -> Candidate:
        return self.routes[self.contest(training, pair).winner if len(self.routes) > 1 else 0]

    def _contest(self, training: Sample, pair: Pair) -> Contest:
        def score(fold: tuple[Sample, np.ndarray]) -> list[tuple[float, int]]:
            inner, rows = fold
            new, known = training.rows(rows).blind(), Known()
            answers = [self._answer(route, inner, new, pair, known) for route in self.routes]
            positive, everyone = training.y[rows] == pair[1], np.ones(len(rows), bool)
            accuracies = fold_balanced_accuracy(positive, np.array([each.log_odds for each in answers]), everyone)
            return [(accuracy, len(each.features)) for accuracy, each in zip(accuracies, answers, strict=True)]

        # With one person in a class there are no inner folds, and the fewest steps win.
        scores = in_order(score, self.inner_folds(training, pair)) or [[(0.5, 0)] * len(self.routes)]
        accuracies, features = np.mean(scores, axis=0).T
        simplest_first = np.lexsort(([len(route.steps) for route in self.routes], features))
        return Contest(accuracies, features, int(simplest_first[first_best(accuracies[simplest_first])]))

    def _answer(
        self, route: Candidate, training: Sample, new: Sample, pair: Pair, known: Known | None = None
    ) -> Answer:
        def through_steps() -> Answer:
            chain, after = route.fit(training, pair, known)
            ready = chain(new, known)

            def classify() -> Answer:
                classifier = self._classify(after)
                return Answer(_log_odds(classifier, ready), classifier.shift_, after.features, classifier.weights())

            # A changed threshold often keeps the same features, and then the classifier need not be fitted again.
            return cached(digest(after.key, self.classifier.key, ready.key), classify)

        others = [columns_key(sample, *route.steps) for sample in (training, new)]
        return cached(digest(training.key, new.key, *others, route.key, self.classifier.key, pair), through_steps)

    def _classify(self, sample: Sample) -> Classifier:
        labelled = np.flatnonzero(sample.y != UNLABELLED)
        if np.count_nonzero(np.bincount(sample.y[labelled])) < 2:
            raise DementiaError("A training fold lacks one of the diagnoses. More people, or more sites, must have it.")
        # Two rows nearly always settle it.
        if not any(varies(sample.X[rows]).any() for rows in (labelled[:2], labelled)):
            raise DementiaError("Every feature has the same value for everyone, so there is nothing to learn from.")
        return self.classifier.fit(sample)


def _log_odds(classifier: Classifier, sample: Sample) -> np.ndarray:
    return classifier.slope_ * classifier.decision_function(sample.X)

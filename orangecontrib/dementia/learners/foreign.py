"""Orange's own learners as classifiers, so that they take part in the Accuracy Table and the vote."""

from copy import copy, deepcopy
from typing import Self
from uuid import uuid4

import numpy as np
from Orange.base import Learner, Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import PreprocessorList
from scipy.special import logit

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.learners.base import DiagnosticLearner
from orangecontrib.dementia.methods.protocol import UNLABELLED, Classifier, Context
from orangecontrib.dementia.pipeline.preprocess import Pipeline


class OrangeClassifier(Classifier):
    """`token` stands for the learner in the cache, since its settings cannot be read."""

    cost = 50
    slope_ = 1.0

    def __init__(self, learner: Learner, token: str = "") -> None:
        self.learner = learner
        self.token = token

    def label(self) -> str:
        return str(self.learner.name)

    def describe(self) -> str:
        return f"The classifier was Orange's {self.learner.name}."

    def fit(self, X: np.ndarray, y: np.ndarray, context: Context | None = None) -> Self:
        features = [ContinuousVariable(f"x{place}") for place in range(X.shape[1])]
        domain, labelled = Domain(features, DiscreteVariable("class", ("0", "1"))), y != UNLABELLED
        try:
            self.model_ = self.learner(Table.from_numpy(domain, X[labelled], y[labelled]))
        except (ValueError, TypeError) as error:
            raise DementiaError(f"{self.learner.name} failed: {error}") from error
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        table = Table.from_numpy(Domain(self.model_.original_domain.attributes), X)
        values, probabilities = self.model_(table, Model.ValueProbs)
        odds = logit(np.clip(probabilities[:, 1], 1e-12, 1 - 1e-12))
        # Orange's SVM can give a label that its probability contradicts. The label stands.
        return np.where(values == 1, np.maximum(odds, 1e-9), np.minimum(odds, 0))


def adopt(learner: Learner) -> DiagnosticLearner:
    """Any learner as one of ours. A Pipeline on its Preprocessor input becomes its own steps."""
    if isinstance(learner, DiagnosticLearner):
        return learner
    if not isinstance(learner, Learner):
        raise DementiaError(f"{learner!r} is not a learner, such as SVM().")
    given = [
        each
        for item in learner.preprocessors or ()
        for each in (item.preprocessors if isinstance(item, PreprocessorList) else [item])
    ]
    pipelines = [each for each in given if isinstance(each, Pipeline)]
    if pipelines:
        if any(not isinstance(each, Pipeline) for each in given[: len(pipelines)]):
            raise DementiaError(f"{learner.name} has a preprocessor before its Pipeline. Put the Pipeline first.")
        learner = copy(learner)
        learner.preprocessors = tuple(given[len(pipelines) :]) or type(learner).preprocessors
        pipelines = [Pipeline([step for each in pipelines for step in each.steps], pipelines[0].cohort)]
    return DiagnosticLearner(OrangeClassifier(deepcopy(learner), uuid4().hex), pipelines)

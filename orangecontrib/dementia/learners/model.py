"""A trained classifier, as Orange's Predictions and Save Model take it."""

from collections.abc import Callable, Sequence

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table, Variable

from orangecontrib.dementia.cohort import diagnoses
from orangecontrib.dementia.jobs import one_blas_thread
from orangecontrib.dementia.learners.recipe import PairModel
from orangecontrib.dementia.methods.vote import vote
from orangecontrib.dementia.pipeline.intake import Intake
from orangecontrib.dementia.pipeline.sites import as_new_rows


class DiagnosticModel(Model):
    """Applies its own steps to a new table, and refuses one that it would misread.

    Its attributes are a format: arrays and names, with no subject ID and no training table.
    """

    def __init__(self, name: str, diagnosis: Variable, intake: Intake, pairs: Sequence[PairModel], weighted: bool):
        super().__init__(Domain(intake.variables, diagnosis))
        self.name = name
        self.intake = intake
        self.pairs = tuple(pairs)
        self.weighted = weighted

    def __repr__(self) -> str:
        return f"<DiagnosticModel: {self.name}>"

    def data_to_model_domain(self, data: Table, progress_callback: Callable | None = None) -> Table:
        # Orange's conversion would fill in what the table lacks. `Intake` reads the table as it is.
        return data

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_storage(Table.from_numpy(Domain(self.domain.attributes), X))

    def predict_storage(self, data: Table) -> np.ndarray:
        """Probabilities, in the order of the diagnosis column's values."""
        classes, values = self.intake.classes, self.domain.class_var.values
        sample = as_new_rows(self.intake.read_all(data), [step for model in self.pairs for step in model.chain.steps])
        with one_blas_thread():
            log_odds = [model.log_odds(sample) for model in self.pairs]
        probabilities = np.zeros((len(data), len(values)))
        shares = vote(log_odds, [model.pair for model in self.pairs], len(classes), self.weighted)
        probabilities[:, [values.index(name) for name in classes]] = shares
        return probabilities

    def get_backmappers(self, data: Table) -> tuple[list[Callable] | None, list[int]]:
        """Answer in the table's own diagnoses, matched by meaning and not by position or spelling."""
        theirs = data.domain.class_var
        if theirs is None or not theirs.is_discrete or theirs.values == self.domain.class_var.values:
            return None, []
        places = np.array(diagnoses.positions(self.domain.class_var.values, theirs.values), dtype=float)
        if (places < 0).all():
            return None, []
        places[places < 0] = np.nan
        return [lambda value: places[np.asarray(value, dtype=int)]], [len(theirs.values)]

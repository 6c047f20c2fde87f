"""What a pipeline asks of a step, and a learner of a classifier.

Both are scikit-learn estimators. `X` has no missing cell. A fitted estimator is stored in saved models, so it
keeps only arrays, numbers and names: no estimator of another library, and no more of its training rows than
its predictions need.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.saved import Saved

#: In `y`, a row without a diagnosis.
UNLABELLED = -1


def require_number(name: str, value: object, least: float, most: float, whole: bool = False) -> None:
    """Refuse a setting that is not a number in this range."""
    if not (isinstance(value, Integral if whole else Real) and least <= float(value) <= most):  # type: ignore[arg-type]
        kind = "a whole number" if whole else "a number"
        raise DementiaError(f"{name} must be {kind} from {least:g} to {most:g}, not {value!r}.")


@dataclass(frozen=True, eq=False)
class Context:
    """What is known about the rows and columns of `X`, besides their values."""

    #: For each row, a number for its person. Inner folds keep a person's rows together.
    persons: np.ndarray
    #: For each row, whether it is a healthy control. Of new rows, only those set aside to align a site are marked.
    controls: np.ndarray
    #: For each feature, whether it is a volume.
    volumes: np.ndarray
    #: The columns named by `Step.columns`, complete: floats, or objects holding text for categories.
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, X: np.ndarray, **columns: np.ndarray) -> Self:
        """The context of a bare array: a person a row, no controls, and every feature a volume."""
        return cls(np.arange(len(X)), np.zeros(len(X), bool), np.ones(X.shape[1], bool), columns)

    def rows(self, rows: np.ndarray) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return type(self)(self.persons[rows], self.controls[rows], self.volumes, columns)


class Method(Saved, BaseEstimator):
    #: References for `describe`, written in full.
    citations: ClassVar[tuple[str, ...]] = ()
    #: Roughly how long a fit takes on the MRI paper's cohort, in milliseconds. Cheap rows are scored first.
    cost: ClassVar[float] = 1

    def label(self) -> str:
        """A few words for a row of the Accuracy Table, with every setting that is not the default."""
        raise NotImplementedError

    def describe(self) -> str:
        """One or two sentences for a Methods section, in the past tense."""
        raise NotImplementedError


class Step(TransformerMixin, Method):
    """Changes the values of features, and keeps them all. `Selector` is the other kind of step."""

    #: Whether `fit` chooses by the diagnosis. Such a step is fitted anew for each pair of classes.
    supervised: ClassVar[bool] = False
    #: Settings that `fit` does not read. Changing one of them reuses the cached fit.
    free_settings: ClassVar[tuple[str, ...]] = ()

    def columns(self) -> tuple[str, ...]:
        """Other columns of the cohort that it needs. "icv", "site", "age" and "sex" are found by their role."""
        return ()

    def site_column(self) -> str | None:
        """The column whose values, if new to this step, need controls of their own. See `Context.controls`."""
        return None

    def fit(self, X: np.ndarray, y: np.ndarray | None = None, context: Context | None = None) -> Self:
        raise NotImplementedError

    def transform(self, X: np.ndarray, context: Context | None = None) -> np.ndarray:
        raise NotImplementedError


class Selector(Step):
    """Keeps some features, unchanged."""

    def kept(self) -> np.ndarray:
        """The positions of the kept features, ascending."""
        raise NotImplementedError

    def transform(self, X: np.ndarray, context: Context | None = None) -> np.ndarray:
        return np.asarray(X)[:, self.kept()]


class Classifier(ClassifierMixin, Method):
    """Tells two classes apart: `y` holds 0, 1 (the positive class) and `UNLABELLED`. More go through the vote."""

    #: Where both classes are equally common, the probability is sigmoid(`slope_` × decision value + `shift_`).
    slope_: float
    shift_: float = 0.0

    def fit(self, X: np.ndarray, y: np.ndarray, context: Context | None = None) -> Self:
        raise NotImplementedError

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def weights(self) -> np.ndarray | None:
        """For a linear model, the weight of each z-scored feature."""
        return None

    def rows_kept(self) -> int | None:
        """How many training scans' features it holds, because it predicts from them. None if that is not known."""
        return 0

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        positive = expit(self.slope_ * self.decision_function(X) + self.shift_)
        return np.column_stack([1 - positive, positive])

"""A table with a row for each feature."""

from collections.abc import Mapping, Sequence

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from orangecontrib.dementia.cohort.provenance import is_simulated


class Scores(Table):
    """One numeric column for each kind of score, and the feature's name in the meta `Feature`."""

    @classmethod
    def of(cls, title: str, features: Sequence[str], columns: Mapping[str, np.ndarray], cohort: Table) -> "Scores":
        """The first column is the one to show first. `cohort` is where the scores come from."""
        variables = [ContinuousVariable(name) for name in columns]
        if is_simulated(cohort):
            title += " (simulated)"
            for variable in variables:
                variable.attributes["simulated"] = "yes"
        scores = cls.from_numpy(
            Domain(variables, metas=[StringVariable("Feature")]),
            np.column_stack([*columns.values()]).astype(float),
            metas=np.array(features, dtype=object).reshape(-1, 1),
        )
        scores.name = title
        return scores

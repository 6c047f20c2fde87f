"""A cohort as arrays, which is all that a task needs, here or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from orangecontrib.dementia.methods.protocol import UNLABELLED, Context
from orangecontrib.dementia.pipeline.cache import digest


@dataclass(frozen=True, eq=False)
class Sample:
    X: np.ndarray
    #: Positions among the classes, or `UNLABELLED`.
    y: np.ndarray
    #: The name of each column of `X`, as objects.
    features: np.ndarray
    context: Context
    #: Stands for everything but `context.columns`, which count only for the steps that read them.
    key: bytes

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, features: Sequence[str], context: Context) -> Self:
        X, names = np.ascontiguousarray(X, dtype=float), np.array(features, dtype=object)
        return cls(X, y, names, context, digest(X, y, names, context.persons, context.controls, context.volumes))

    def rows(self, rows: np.ndarray) -> Self:
        """`rows` holds positions."""
        key = digest(self.key, "rows", rows)
        return type(self)(self.X.take(rows, axis=0), self.y[rows], self.features, self.context.rows(rows), key)

    def select(self, columns: np.ndarray) -> Self:
        context = replace(self.context, volumes=self.context.volumes[columns])
        key = digest(self.key, "columns", columns)
        return type(self)(self.X.take(columns, axis=1), self.y, self.features[columns], context, key)

    def labelled_as(self, y: np.ndarray, controls: np.ndarray) -> Self:
        context = replace(self.context, controls=controls)
        return type(self)(self.X, y, self.features, context, digest(self.key, "labels", y, controls))

    def of_persons(self, persons: np.ndarray) -> Self:
        return replace(self, context=replace(self.context, persons=persons), key=digest(self.key, "persons", persons))

    def hiding(self, hidden: np.ndarray) -> Self:
        """Without the diagnoses of these rows."""
        return self.labelled_as(np.where(hidden, UNLABELLED, self.y), self.context.controls & ~hidden)

    def blind(self, calibrating: np.ndarray | None = None) -> Self:
        """As rows to predict: no diagnosis is known, but that `calibrating` are controls."""
        controls = np.zeros(len(self.y), bool) if calibrating is None else calibrating
        return self.labelled_as(np.full(len(self.y), UNLABELLED), controls)

    def of_pair(self, pair: tuple[int, int]) -> Self:
        """The rows of two classes, as 0 and 1, with those that have no diagnosis."""
        part = self.rows(np.flatnonzero((self.y == pair[0]) | (self.y == pair[1]) | (self.y == UNLABELLED)))
        return part.labelled_as(np.where(part.y == UNLABELLED, UNLABELLED, part.y == pair[1]), part.context.controls)

    def joined(self, other: Self | None) -> Self:
        """With the rows of `other` after its own, as other people."""
        if other is None:
            return self
        ours, theirs = self.context, other.context
        context = Context(
            np.concatenate([ours.persons, theirs.persons + ours.persons.max() + 1]),
            np.concatenate([ours.controls, theirs.controls]),
            ours.volumes,
            {name: np.concatenate([column, theirs.columns[name]]) for name, column in ours.columns.items()},
        )
        X, y = np.vstack([self.X, other.X]), np.concatenate([self.y, other.y])
        return replace(self, X=X, y=y, context=context, key=digest(self.key, "joined", other.key))

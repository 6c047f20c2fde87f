"""Whose scan each row is. IDs are only hints: brains say who is the same, and who merely has the same ID."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from Orange.data import Table, Variable
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from orangecontrib.dementia.cohort import roles
from orangecontrib.dementia.cohort.features import describe
from orangecontrib.dementia.cohort.identity import person_and_visit
from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.cohort.roles import Role
from orangecontrib.dementia.cohort.wording import is_clinical_column
from orangecontrib.dementia.errors import counted, listing
from orangecontrib.dementia.methods.lookalikes import ALIKE, SAME, Likeness
from orangecontrib.dementia.pipeline.cache import cached, digest

#: Two scans with one ID are one brain if fewer strangers than this are as alike.
_ALIKE_NAMESAKES = 0.03
#: IDs are no guide if this share of strangers is as alike as their typical pair, or so many pairs differ in sex.
_STRANGERS, _OTHER_SEX = 0.15, 0.2
_MOST_LISTED = 100


@dataclass(frozen=True, eq=False)
class People:
    """Each array has a number for each row."""

    #: For counting: rows that are surely one person share it.
    persons: np.ndarray
    #: For folds and intervals: rows that may be one person share it.
    groups: np.ndarray
    #: What the IDs alone say.
    named: np.ndarray

    @classmethod
    def of(cls, table: Table, *others: Table) -> Self:
        """`others` hold other features of the same rows."""
        named = np.unique(person_names(table).astype(str), return_inverse=True)[1]
        brains = [likeness(measurements(each)) for each in {id(each): each for each in (table, *others)}.values()]
        apart, namesakes = _namesakes(table, named, brains[0])
        known = [_chained(named, ~apart), namesakes, _chained(table.ids, np.ones(len(table), bool))]
        persons, groups = (_joined(named, *known, *(each.pairs(rate) for each in brains)) for rate in (SAME, ALIKE))
        return cls(persons, groups, named)

    def rows(self, rows: np.ndarray) -> Self:
        parts = (self.persons, self.groups, self.named)
        return type(self)(*(np.unique(each[rows], return_inverse=True)[1] for each in parts))

    @property
    def count(self) -> int:
        return len(np.unique(self.persons))

    def lookalikes(self) -> list[np.ndarray]:
        """The rows of each group that the IDs did not give away."""
        return _mixed(self.groups, self.named)

    def namesakes(self) -> list[np.ndarray]:
        """The rows of each ID that several people have."""
        return _mixed(self.named, self.persons)

    def findings(self, table: Table) -> list[str]:
        """These name subjects."""
        subjects, lines = roles.subjects(table), []
        if alike := self.lookalikes():
            lines.append(
                f"{counted(sum(map(len, alike)), 'scan')} look like repeat scans of {counted(len(alike), 'brain')}, "
                "so each brain's scans share a fold: "
                f"{listing((' = '.join(subjects[rows]) for rows in alike), _MOST_LISTED)}."
            )
        if shared := self.namesakes():
            lines.append(
                f"Different people share {counted(len(shared), 'ID')}, and are counted apart: "
                f"{listing(subjects[rows[0]] for rows in shared)}."
            )
        return lines


def person_names(table: Table) -> np.ndarray:
    """Without a column of persons, an ID such as `P17_V2` says whose scan it is."""
    names = roles.persons(table)
    if roles.find(table, Role.PERSON) is None and roles.find(table, Role.SUBJECT) is not None:
        return np.array([person_and_visit(name)[0] for name in names], object)
    return names


def measurements(table: Table) -> np.ndarray:
    """The features that may come from a scan, and the measures that were moved among the metas."""
    ids = [roles.find(table, role) for role in (Role.SUBJECT, Role.PERSON)]
    X = table.X.toarray() if table.is_sparse() else table.X
    names = {each.name for each in ids if each is not None}
    features = [each.name not in names and is_measured(each) for each in table.domain.attributes]
    return np.column_stack([X.compress(features, axis=1), *map(table.get_column, _set_aside(table))]).astype(float)


def is_measured(variable: Variable) -> bool:
    """Many people have the same age and test scores, so those identify nobody."""
    return not is_clinical_column(variable)


def _set_aside(table: Table) -> list[Variable]:
    return [each for each in table.domain.metas if each.is_continuous and describe(each).region and is_measured(each)]


def likeness(X: np.ndarray) -> Likeness:
    return cached(digest("likeness", X, X.shape), lambda: Likeness.of(X))


def in_both(table: Table, X: np.ndarray, training: Table, training_X: np.ndarray) -> np.ndarray:
    """Which rows of `table` belong to someone in training. Both arrays hold the same features.

    That is the same row, the same brain under any ID, or the same ID unless the brains are strangers'.
    """
    more = [each for each in _set_aside(training) if each in table.domain]
    both = [np.column_stack([own, *map(each.get_column, more)]) for each, own in ((training, training_X), (table, X))]
    brains, old = likeness(np.vstack(both).astype(float)), len(training)
    found = np.isin(table.ids, training.ids)
    sure, likely = (pairs[(pairs[:, 0] < old) & (pairs[:, 1] >= old), 1] for pairs in map(brains.pairs, (SAME, ALIKE)))
    if len(sure):
        found[likely - old] = True
    if any((roles.find(each, Role.PERSON) or roles.find(each, Role.SUBJECT)) is None for each in (table, training)):
        return found
    row_of = {name: row for row, name in enumerate(person_names(training))}
    pairs = np.array([(row_of[name], old + row) for row, name in enumerate(person_names(table)) if name in row_of], int)
    if len(pairs):
        origin, sexes = (
            provenance(table).origin,
            np.concatenate([_column(each, Role.SEX) for each in (training, table)]),
        )
        if (origin and origin == provenance(training).origin) or not _are_strangers(pairs, brains, sexes):
            found[pairs[:, 1] - old] = True
    return found


def _namesakes(table: Table, named: np.ndarray, brains: Likeness) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose ID does not say whose they are, as after Concatenate of two hospitals, and their true pairs."""
    apart, none = np.zeros(len(table), bool), np.empty((0, 2), int)
    if len(table) == named.max(initial=-1) + 1:
        return apart, none
    sexes, sites, visits, ids = (_column(table, role) for role in (Role.SEX, Role.SITE, Role.VISIT, Role.SUBJECT))
    pairs = np.array([pair for rows in _sharing(named) for pair in combinations(rows[:30], 2)])
    twice = (ids[pairs[:, 0]] != "") & ~_differ(visits, pairs)
    doubtful = ~_differ(ids, pairs) & (twice | _differ(sexes, pairs) | _differ(sites, pairs))
    if not doubtful.any() or not _are_strangers(pairs[doubtful], brains, sexes):
        return apart, none
    apart = np.isin(named, named[pairs[doubtful, 0]])
    pairs, doubtful = pairs[apart[pairs[:, 0]]], doubtful[apart[pairs[:, 0]]]
    same = brains.chance(*pairs.T) < _ALIKE_NAMESAKES if brains.telling else np.ones(len(pairs), bool)
    # One scan cannot be there twice, so two with the same name need the stronger evidence that any two do.
    return apart, pairs[same & ~doubtful]


def _are_strangers(pairs: np.ndarray, brains: Likeness, sexes: np.ndarray) -> bool:
    """Whether these pairs of scans, each under one ID, are clearly of different people."""
    if brains.telling:
        return bool(np.median(brains.chance(*pairs.T)) > _STRANGERS)
    return bool(_differ(sexes, pairs).mean() > _OTHER_SEX)


def _column(table: Table, role: Role) -> np.ndarray:
    variable = roles.find(table, role)
    return np.full(len(table), "", object) if variable is None else roles.texts(table, variable)


def _differ(texts: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return (texts[pairs[:, 0]] != texts[pairs[:, 1]]) & (texts[pairs] != "").all(axis=1)


def _sharing(keys: np.ndarray) -> list[np.ndarray]:
    """The rows of each key that has several."""
    rows = np.flatnonzero(np.bincount(keys)[keys] > 1)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else []


def _mixed(keys: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
    return [rows for rows in _sharing(keys) if np.ptp(others[rows])]


def _chained(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Pairs of rows that link all those with one key."""
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    return np.column_stack([rows[:-1], rows[1:]])[keys[rows[:-1]] == keys[rows[1:]]]


def _joined(named: np.ndarray, *links: Sequence | np.ndarray) -> np.ndarray:
    """A number for each set of linked rows, in the order of their IDs, so that the rows' order changes no fold."""
    pairs, order = np.vstack(links), np.argsort(named, kind="stable")
    sets = np.arange(len(named))
    if len(pairs):
        sets = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(named),) * 2), directed=False)[1]
    first = np.unique(sets[order], return_index=True)[1]
    return np.argsort(np.argsort(first))[sets]

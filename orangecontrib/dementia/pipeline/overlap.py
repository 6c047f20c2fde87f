"""Finds people who are in two tables, although two sources may both have a subject 23."""

import numpy as np
from bottleneck import nanmedian
from Orange.data import Table

from orangecontrib.dementia.cohort import roles
from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.cohort.roles import Role
from orangecontrib.dementia.methods.scaling import ZScore
from orangecontrib.dementia.pipeline.sample import Sample

#: Two scans of one brain are far closer than this share of the usual distance between two people.
_ALIKE = 0.6
#: With fewer features, two people can look alike by chance.
_FEWEST_FEATURES = 10


def in_both(table: Table, sample: Sample, training_table: Table, training: Sample) -> np.ndarray:
    """Which rows of `table` belong to someone in training. Both samples have the same features.

    That is the same row, the same values under any ID, or the same ID with the same source or the same brain.
    """
    medians = np.nan_to_num(nanmedian(training.X, axis=0))
    old, new = (np.where(np.isnan(X), medians, X) for X in (training.X, sample.X))
    telling = np.count_nonzero(np.ptp(old, axis=0)) >= _FEWEST_FEATURES
    known = {row.tobytes() for row in old}
    found = np.array([row.tobytes() in known for row in new], dtype=bool)
    found &= telling | np.isin(table.ids, training_table.ids)

    ours, theirs = (roles.find(each, Role.PERSON) or roles.find(each, Role.SUBJECT) for each in (table, training_table))
    if ours is None or theirs is None:
        return found
    names, training_names = roles.persons(table), roles.persons(training_table)
    namesakes = np.isin(names.astype(str), training_names.astype(str))
    origin = provenance(table).origin
    if ours is theirs or (origin and origin == provenance(training_table).origin):
        return found | namesakes
    zscore = ZScore.of(old)
    old, new = zscore(old), zscore(new)
    lengths = (old**2).sum(axis=1)
    for row in np.flatnonzero(namesakes & ~found):
        squares = lengths - 2 * old @ new[row] + new[row] @ new[row]
        own = squares[training_names == names[row]].min()
        found[row] = own < 1e-9 or (telling and own == squares.min() and own < _ALIKE**2 * np.median(squares))
    return found

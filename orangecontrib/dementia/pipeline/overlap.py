"""Finds people who are in two tables, although two sources may both have a subject 23."""

import numpy as np
from Orange.data import Table
from scipy.stats import binom

from orangecontrib.dementia.cohort import roles
from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.cohort.roles import Role
from orangecontrib.dementia.methods.fill_missing import FillMissing
from orangecontrib.dementia.methods.scaling import ZScore
from orangecontrib.dementia.pipeline.sample import Sample

#: Two scans of one brain are closer than this share of the distance between the two most alike people.
_ALIKE = 0.75
#: With fewer features, two people can look alike by chance.
_FEWEST_FEATURES = 10


def in_both(table: Table, sample: Sample, training_table: Table, training: Sample) -> np.ndarray:
    """Which rows of `table` belong to someone in training. Both samples have the same features.

    That is the same row, the same values under any ID, or the same ID with the same source or the same brain.
    """
    old, new = map(FillMissing().fit(training.X).transform, (training.X, sample.X))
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
    if telling and namesakes.any() and _same_brains(new[namesakes], names[namesakes], old, training_names):
        return found | namesakes
    return found


def _same_brains(new: np.ndarray, names: np.ndarray, old: np.ndarray, old_names: np.ndarray) -> bool:
    """Whether scans look more like their namesakes than chance allows, so that the sources share their IDs."""
    zscore = ZScore.of(old)
    old, new = zscore(old), zscore(new)
    lengths, own, other = (old**2).sum(axis=1), np.empty(len(new)), np.empty(len(new))
    for row, (scan, name) in enumerate(zip(new, names, strict=True)):
        squares, same = lengths - 2 * old @ scan + scan @ scan, old_names == name
        own[row], other[row] = squares[same].min(), squares[~same].min(initial=np.inf)
    nearest = np.count_nonzero(own < other)
    by_chance = binom.sf(nearest - 1, len(new), 1 / len(set(old_names)))
    return bool(own.min() < _ALIKE**2 * other.min() or by_chance < 1e-4)

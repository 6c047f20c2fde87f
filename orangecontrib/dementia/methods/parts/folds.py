"""Folds that are stratified by diagnosis and keep each person's scans together."""

from functools import lru_cache

import numpy as np

from orangecontrib.dementia.methods.protocol import UNLABELLED

#: The fold of a person with no diagnosis: always in training, never scored.
ALWAYS_TRAIN = -1


def _distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` of small whole numbers, in a fifth of its time."""
    return np.bincount(numbers.astype(int)).nonzero()[0]


def people_by_class(y: np.ndarray, persons: np.ndarray) -> list[np.ndarray]:
    """The persons of each class that occurs. Someone whose diagnosis changes is in several."""
    return [_distinct(persons[y == label]) for label in _distinct(y[y != UNLABELLED])]


def smallest_class(y: np.ndarray, persons: np.ndarray) -> int:
    return min(map(len, people_by_class(y, persons)), default=0)


def assign_folds(y: np.ndarray, persons: np.ndarray, folds: int, seed: int | tuple[int, ...]) -> np.ndarray:
    """Each row's fold, with no more folds than the smallest class has people.

    People are shuffled and dealt like cards, the rarest class first. (scikit-learn's StratifiedGroupKFold takes
    longer than the SVMs that it would split for.)
    """
    random = np.random.default_rng(seed)
    classes = sorted(people_by_class(y, persons), key=len)
    folds = max(1, min([folds, *map(len, classes)]))
    fold_of = np.full(persons.max(initial=0) + 1, ALWAYS_TRAIN)
    dealt = 0
    for people in classes:
        people = random.permutation(people[fold_of[people] == ALWAYS_TRAIN])
        fold_of[people] = (dealt + np.arange(len(people))) % folds
        dealt += len(people)
    return fold_of[persons]


def held_out(y: np.ndarray, persons: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A boolean row for each inner fold, true where it holds a row out.

    A fold that would leave a class out of its training or its test rows is dropped.
    """
    return _held_out(np.array([y, persons], np.int64).tobytes(), folds, seed).copy()


@lru_cache(maxsize=128)
def _held_out(rows: bytes, folds: int, seed: int) -> np.ndarray:
    """Every pipeline asks for the same folds."""
    y, persons = np.frombuffer(rows, np.int64).reshape(2, -1)
    fold = assign_folds(y, persons, folds, seed)
    tests = fold == np.arange(fold.max() + 1)[:, None]
    members = y[:, None] == _distinct(y[y != UNLABELLED])
    return tests[((tests @ members) & (~tests @ members)).all(axis=1)]


def fold_balanced_accuracy(positive: np.ndarray, decisions: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """Balanced accuracy within each fold. `decisions` has a column for each row of data, as `tests` has."""
    right = (decisions > 0) == positive
    rates = [(right & rows).sum(axis=-1) / rows.sum(axis=-1) for rows in (tests & positive, tests & ~positive)]
    return (rates[0] + rates[1]) / 2


def first_best(scores: np.ndarray) -> int:
    """The position of the first highest score. Rounding error does not break a tie."""
    return int((scores >= scores.max() - 1e-9).argmax())

"""Steps fitted one after another on a sample."""

from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.methods.fill_missing import FillMissing
from orangecontrib.dementia.methods.protocol import Method, Selector, Step
from orangecontrib.dementia.pipeline.cache import cached, digest
from orangecontrib.dementia.pipeline.sample import Sample
from orangecontrib.dementia.saved import Saved

Kind = TypeVar("Kind", bound=Method)
Value = TypeVar("Value")
#: The samples after each step, for candidates that start alike and are tried on one fold. The cache keeps only fits.
Known = dict[tuple, Any]


@dataclass(frozen=True, eq=False)
class Keyed(Generic[Kind]):
    """A method that is not fitted, with a key for the settings that its fit depends on."""

    method: Kind
    key: bytes

    @classmethod
    def of(cls, method: Kind) -> Self:
        return cls(method, settings_key(method, getattr(method, "free_settings", ())))

    def fit(self, sample: Sample) -> Kind:
        return deepcopy(self.method).fit(sample.X, sample.y, sample.context)


def settings_key(method: Method, without: Sequence[str] = ()) -> bytes:
    settings = {name: value for name, value in method.get_params(deep=False).items() if name not in without}
    nested = {name: settings_key(value) for name, value in settings.items() if isinstance(value, Method)}
    return digest(type(method).__module__, type(method).__name__, settings | nested)


@dataclass(frozen=True, eq=False)
class FittedSteps(Saved):
    #: The positions of the features that it reads, or None for all.
    columns: np.ndarray | None
    steps: tuple[Step, ...]
    #: For each step, what stands for its fit.
    keys: tuple[bytes, ...]

    def __call__(self, sample: Sample, known: Known | None = None) -> Sample:
        sample = sample if self.columns is None else sample.select(self.columns)
        for step, key in zip(self.steps, self.keys, strict=True):
            sample = _once(known, (sample.key, step), _apply, step, key, sample)
        return sample

    def kept(self, features: np.ndarray) -> np.ndarray:
        """Which of these reach the end."""
        features = features if self.columns is None else features[self.columns]
        for step in self.steps:
            features = features[step.kept()] if isinstance(step, Selector) else features
        return features


@dataclass(frozen=True, eq=False)
class Candidate:
    """Steps to fit, on all of a sample's features or on those at `columns`."""

    steps: tuple[Step, ...]
    columns: np.ndarray | None = None

    @cached_property
    def _keyed(self) -> list[tuple[Keyed[Step], bytes]]:
        return [(Keyed.of(step), settings_key(step)) for step in (FillMissing(), *self.steps)]

    @cached_property
    def key(self) -> bytes:
        return digest(self.columns, *map(settings_key, self.steps))

    def fit(
        self, sample: Sample, pair: tuple[int, int] | None = None, known: Known | None = None
    ) -> tuple[FittedSteps, Sample]:
        """The fitted steps, and the sample after them.

        With a `pair`, the rows narrow to those two classes at the first step that chooses by the diagnosis. The
        steps before it see every training row, so all pairs share them.
        """
        sample = sample if self.columns is None else sample.select(self.columns)
        steps, keys = [], []
        for keyed, settings in self._keyed:
            if pair and keyed.method.supervised:
                sample, pair = _once(known, (sample.key, pair), sample.of_pair, pair), None
            step, key, sample = _once(known, (sample.key, settings), _fitted, keyed, sample)
            steps.append(step)
            keys.append(key)
        sample = _once(known, (sample.key, pair), sample.of_pair, pair) if pair else sample
        return FittedSteps(self.columns, tuple(steps), tuple(keys)), sample


def columns_key(sample: Sample, *steps: Step) -> bytes:
    return digest(*(sample.context.columns[name] for step in steps for name in step.columns()))


def _once(known: Known | None, key: tuple, make: Callable[..., Value], *args: Any) -> Value:
    if known is None:
        return make(*args)
    if key not in known:
        known[key] = make(*args)
    return known[key]


def _fitted(keyed: Keyed[Step], sample: Sample) -> tuple[Step, bytes, Sample]:
    key = digest(sample.key, keyed.key, columns_key(sample, keyed.method))
    step = copy(cached(key, lambda: keyed.fit(sample)))
    for name in step.free_settings:
        setattr(step, name, getattr(keyed.method, name))
    return step, key, _apply(step, key, sample)


def _apply(step: Step, key: bytes, sample: Sample) -> Sample:
    if isinstance(step, Selector):
        return sample.select(step.kept())
    X = step.transform(sample.X, sample.context)
    if X is sample.X:
        return sample
    if not np.isfinite(X).all():
        raise DementiaError(f"{step.label()} gave values that are not numbers. Check the columns that it uses.")
    return replace(sample, X=X, key=digest(sample.key, key, columns_key(sample, step)))

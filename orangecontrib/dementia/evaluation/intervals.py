"""95% intervals.

The folds of a cross-validation share their training rows, so the usual intervals are too narrow. Doubling the
variance mends that in simulation; the factor is empirical. Test Data needs none. Repeats share their people, so
they are averaged and never narrow an interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.dementia.evaluation.metrics import Measure

Z = 1.959964
CROSS_VALIDATION, TEST_DATA = 2.0, 1.0


@dataclass(frozen=True)
class Estimate:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def text(self, interval: bool = True, sign: str = "") -> str:
        if np.isnan(self.value):
            return "–"
        ends = f"{self.low:+z.2f} to {self.high:+z.2f}" if sign else f"{self.low:.2f}–{self.high:.2f}"
        return f"{self.value:{sign}z.2f}" + (f" ({ends})" if interval else "")


def estimate(repeats: Sequence[Measure | None], inflation: float) -> Estimate:
    found = [(each.value, *_interval(each, inflation)) for each in repeats if each is not None]
    return Estimate(*map(float, np.mean(found, axis=0))) if found else Estimate()


def difference(first: Sequence[Measure | None], second: Sequence[Measure | None], inflation: float) -> Estimate:
    """`first` minus `second`, on the same people and folds."""
    pairs = [(one, other) for one, other in zip(first, second, strict=True) if one and other]
    if not pairs:
        return Estimate()
    value = float(np.mean([one.value - other.value for one, other in pairs]))
    reach = float(np.mean([_reach(one.influence - other.influence, inflation) for one, other in pairs]))
    return Estimate(value, max(value - reach, -1), min(value + reach, 1))


def predictive_values(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> tuple[Estimate, Estimate]:
    """The positive and the negative one. Each end takes both rates at that end, so the intervals are cautious."""
    hits, passes = (np.array([each.value, each.low, each.high]) for each in (sensitivity, specificity))
    with np.errstate(invalid="ignore"):
        positive = hits * prevalence / (hits * prevalence + (1 - passes) * (1 - prevalence))
        negative = passes * (1 - prevalence) / (passes * (1 - prevalence) + (1 - hits) * prevalence)
    return Estimate(*map(float, positive)), Estimate(*map(float, negative))


def _reach(influence: np.ndarray, inflation: float) -> float:
    return Z * float(np.sqrt(inflation * (influence @ influence)))


def _interval(measure: Measure, inflation: float) -> tuple[float, float]:
    value = measure.value
    if measure.parts:  # Their distances to each end add in squares (Zou and Donner 2008).
        distances = [np.subtract(_interval(part, inflation), part.value) for part in measure.parts]
        below, above = np.linalg.norm(distances, axis=0) / len(distances)
        return value - below, value + above
    low, high = _wilson(value, measure.people / inflation)
    if measure.ranks:
        reach = _reach(measure.influence, inflation)
        low, high = min(low, value - reach), max(high, value + reach)
    return max(min(low, value), 0.0), min(max(high, value), 1.0)


def _wilson(share: float, n: float) -> tuple[float, float]:
    centre, reach = share + Z**2 / (2 * n), Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    return (centre - reach) / (1 + Z**2 / n), (centre + reach) / (1 + Z**2 / n)

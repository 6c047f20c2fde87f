"""Flags for doubtful scans. None of them looks at the diagnosis."""

from collections import Counter

import numpy as np

from orangecontrib.dementia.cohort import anatomy
from orangecontrib.dementia.cohort.features import ICV_ADJUSTED, Feature
from orangecontrib.dementia.cohort.problems import Effect, Problem
from orangecontrib.dementia.cohort.scans import Scans
from orangecontrib.dementia.errors import counted, listing
from orangecontrib.dementia.methods.parts.scaling import quantiles

#: Adult intracranial volumes in mm³, and the share of one that a brain fills.
ICV_RANGE = (800_000, 2_400_000)
BRAIN_SHARE = (0.45, 0.95)

#: In robust standard deviations: a scan is far out with one feature past `VERY_FAR`, or a tenth of them past `FAR`.
FAR, VERY_FAR = 4, 8
#: What disease can do to a feature, as multiples of the cohort's median. Only what lies beyond counts as far out.
_SHRINKS, _SWELLS, _EITHER = (0.35, 1), (1, 12), (0.35, 2)
_UPTAKE = {"mean": (0.25, 1.25), "sd": (0.25, 3)}
#: Nor can it part left from right by more than this share of the uptake, or move half of the brain so far at once.
_LOPSIDED, _MOST = 0.6, 0.5
FEWEST_SCANS = 20


def failed_icv(found: Scans, brain: np.ndarray) -> list[Problem]:
    """`brain` is each scan's brain volume, where known."""
    if found.icv is None or np.isnan(found.icv).all():
        detail = "The scans have no eTIV. ICV Normalize can take it from a column of the sheet named ICV."
        volumes = any(feature.measure == "volume" and feature.unit != ICV_ADJUSTED for feature in found.features)
        return [Problem("", "No ICV", detail, Effect.NOTED)] if volumes else []
    problems = []
    for scan, icv, share in zip(found.scans, found.icv, brain / found.icv, strict=True):
        if np.isnan(icv):
            problems.append(Problem(scan.id, "No ICV", "There is no eTIV, which ICV Normalize needs."))
        elif share < BRAIN_SHARE[0] or share >= BRAIN_SHARE[1] or not ICV_RANGE[0] < icv < ICV_RANGE[1]:
            filled = "" if np.isnan(share) else f" and the brain fills {share:.0%} of it"
            detail = f"eTIV is {icv / 1000:,.0f} cm³{filled}, which is unlikely. Check the Talairach registration."
            problems.append(Problem(scan.id, "Doubtful ICV", detail))
    return problems


def mixed_versions(found: Scans) -> list[Problem]:
    counts = Counter(sorted(filter(None, found.versions), reverse=True))
    if len(counts) < 2:
        return []
    usual, count = counts.most_common(1)[0]
    rest = f"and {counted(count, 'scan')} with {usual}. The version shifts the numbers: process all scans with one."
    return [
        Problem(scan.id, "Another FreeSurfer version", f"Processed with version {version}, {rest}")
        for scan, version in zip(found.scans, found.versions, strict=True)
        if version and version != usual
    ]


def incomplete(found: Scans) -> list[Problem]:
    """Scans that lack features which others have."""
    lacking = np.isnan(found.values)
    return [
        Problem(
            found.scans[row].id,
            "Missing values",
            f"Lacks {lacking[row].sum()} of {counted(len(found.features), 'feature')}: "
            f"{listing([found.features[place].name for place in np.flatnonzero(lacking[row])], 3)}.",
        )
        for row in np.flatnonzero(lacking.any(axis=1))
    ]


def far_outside(found: Scans) -> list[Problem]:
    """Scans whose processing seems to have failed. Severe disease is far from the median too, but in known ways.

    By median and median deviation, of logarithms where values are positive, since ventricles are skewed.
    """
    places = [place for place, feature in enumerate(found.features) if feature.region not in anatomy.MAY_BE_EMPTY]
    if len(found.scans) < FEWEST_SCANS or not places:
        return []
    features = [found.features[place] for place in places]
    differences = np.array([feature.measure == "asym" for feature in features])
    means = np.array([feature.measure == "mean" for feature in features])
    some = slice(None, None, len(found.scans) // 2000 + 1)  # So many give the median well enough.
    with np.errstate(all="ignore"):
        values = found.values.astype(np.float32)[:, places]
        signed = (values <= 0).any(axis=0) | differences
        scaled = np.where(signed, values, np.log(values))
        middle = quantiles(scaled[some], [0.5]).ravel()
        change = scaled - middle.astype(np.float32)
        distance = np.abs(change)
        spread = 1.4826 * quantiles(distance[some], [0.5])
        distance /= np.where(spread > 1e-6 * np.abs(middle) + 1e-9, spread, np.inf)
        low, high = np.where(signed, 0, np.log([_disease(feature) for feature in features]).T)
        uptake = np.nanmedian(values[some][:, means]) if means.any() else 1
    low[differences], high[differences] = -_LOPSIDED * uptake, _LOPSIDED * uptake
    problems = []
    for row in np.flatnonzero((distance > FAR).any(axis=1)):
        far = distance[row] > FAR
        odd = far & ((change[row] < low) | (change[row] > high))
        levels = means if means.any() else np.ones(len(places), bool)
        if far[levels].sum() > max(_MOST * levels.sum(), 10):
            odd = far
        if odd.sum() >= max(3, len(places) / 10) or (distance[row, odd] > VERY_FAR).any():
            worst = np.where(odd, distance[row], 0).argmax()
            column = found.values[:, places[worst]]
            detail = (
                f"{features[worst].name} is {column[row]:.6g}, where the median is "
                f"{np.nanmedian(column):.6g}. In all, {counted(odd.sum(), 'feature is', 'features are')} "
                "further out than disease explains. Look at the scan: its processing may have failed."
            )
            problems.append(Problem(found.scans[row].id, "Far outside the cohort", detail))
    return problems


def _disease(feature: Feature) -> tuple[float, float]:
    if feature.region in anatomy.FLUID:
        return _SWELLS
    return _SHRINKS if feature.measure in ("volume", "thickness", "area") else _UPTAKE.get(feature.measure, _EITHER)

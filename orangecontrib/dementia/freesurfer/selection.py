"""Which of the measures on offer become features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from orangecontrib.dementia.cohort import anatomy
from orangecontrib.dementia.cohort.features import Feature, usual_order
from orangecontrib.dementia.errors import DementiaError, listing

ATLASES = (
    anatomy.SUBCORTICAL,
    *anatomy.PARCELLATIONS,
    anatomy.DESTRIEUX,
    anatomy.BRODMANN,
    anatomy.VOXEL_CORTEX,
    anatomy.WHITE_MATTER,
    *anatomy.SUBFIELDS,
    anatomy.AMYGDALA,
    anatomy.THALAMUS,
    anatomy.SUMMARY,
    anatomy.OTHER,
)
MEASURES = tuple(anatomy.CORTICAL_MEASURES)
PAPER_MEASURES = ("thickness", "volume")
HEMISPHERES = ("left", "right", "midline")


def rivals(atlas: str) -> tuple[str, ...]:
    """The atlases that cannot be in one cohort with this one."""
    families = (family for family in (anatomy.PARCELLATIONS, anatomy.SUBFIELDS) if atlas in family)
    return tuple(other for family in families for other in family if other != atlas)


@dataclass(frozen=True)
class Selection:
    """None stands for the paper's choice, or the nearest to it that the files hold."""

    atlases: tuple[str, ...] | None = None
    measures: tuple[str, ...] | None = None
    hemispheres: tuple[str, ...] = HEMISPHERES
    #: Only these regions, and not those in `without`. Names have no side.
    regions: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for asked, known in ((self.atlases, ATLASES), (self.measures, MEASURES), (self.hemispheres, HEMISPHERES)):
            if unknown := [name for name in asked or () if name not in known]:
                raise DementiaError(f"{listing(unknown)} is not among {listing(known, len(known))}.")
        for atlas in self.atlases or ():
            if clash := [other for other in rivals(atlas) if other in (self.atlases or ())]:
                raise DementiaError(f"{atlas} and {clash[0]} give one name to different anatomy. Choose one.")

    def settled(self, scans_with: Mapping[str, int], measures: Sequence[str]) -> "Selection":
        """With the defaults filled in, from how many scans have each atlas, and from the measures on offer."""
        usual = tuple(measure for measure in PAPER_MEASURES if measure in measures) or tuple(measures)
        return replace(
            self,
            atlases=_nearest_to_paper(scans_with) if self.atlases is None else self.atlases,
            measures=usual if self.measures is None else self.measures,
        )

    def wants(self, feature: Feature) -> bool:
        return (
            (feature.atlas or anatomy.OTHER) in (self.atlases or ())
            and (feature.measure in (self.measures or ()) or feature.measure not in MEASURES)
            and (feature.hemisphere or "midline") in self.hemispheres
            and (self.regions is None or region_of(feature) in self.regions)
            and region_of(feature) not in self.without
        )


@dataclass(frozen=True)
class Offer:
    """What the files hold, for the user to choose from."""

    #: Each atlas, and how many scans have it.
    atlases: tuple[tuple[str, int], ...]
    measures: tuple[str, ...]
    #: Of the chosen atlases.
    regions: tuple[str, ...]
    #: With the defaults filled in.
    chosen: Selection

    @classmethod
    def of(
        cls, scans_with: Mapping[str, int], measures: Sequence[str], features: Iterable[Feature], chosen: Selection
    ) -> "Offer":
        ticked = [feature for feature in in_usual_order(features) if (feature.atlas or anatomy.OTHER) in chosen.atlases]  # type: ignore[operator]
        atlases = tuple((atlas, scans_with[atlas]) for atlas in ATLASES if scans_with.get(atlas))
        return cls(atlases, tuple(measures), tuple(dict.fromkeys(map(region_of, ticked))), chosen)


def region_of(feature: Feature) -> str:
    return feature.region or feature.name


def in_usual_order(features: Iterable[Feature]) -> list[Feature]:
    """So that neither the order of the files nor that of their columns changes the cohort."""
    order = usual_order()
    return sorted(features, key=lambda feature: order.get(feature.name, len(order)))


def without_false_zeros(feature: Feature, values: np.ndarray) -> np.ndarray:
    """FreeSurfer writes 0 for the size of a structure that it did not measure."""
    sized = feature.measure in ("volume", "thickness", "area", "thicknessstd", "meancurv", "numvert", "ratio")
    if sized and feature.region not in anatomy.MAY_BE_EMPTY and feature.atlas != anatomy.OTHER:
        return np.where(values == 0, np.nan, values)
    return values


def _nearest_to_paper(scans_with: Mapping[str, int]) -> tuple[str, ...]:
    def count(atlas: str) -> int:
        return scans_with.get(atlas, 0)

    # The paper's parcellation, unless over twice as many scans have another.
    others = max((anatomy.DKT, anatomy.DESTRIEUX, anatomy.VOXEL_CORTEX), key=count)
    cortex = anatomy.DESIKAN if 2 * count(anatomy.DESIKAN) >= count(others) else others
    usual = [atlas for atlas in (anatomy.SUBCORTICAL, cortex, max(anatomy.SUBFIELDS, key=count)) if count(atlas)]
    rest = [atlas for atlas in ATLASES if count(atlas)]
    return tuple(usual or [atlas for atlas in rest if atlas != anatomy.SUMMARY] or rest)

"""What was read from folders or tables, and how a Methods section says it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from orangecontrib.dementia.cohort import anatomy, quality
from orangecontrib.dementia.cohort.problems import Effect, Problem
from orangecontrib.dementia.cohort.provenance import Provenance
from orangecontrib.dementia.cohort.scans import Scans
from orangecontrib.dementia.errors import DementiaError, counted, listing
from orangecontrib.dementia.freesurfer.selection import Offer

_FREESURFER = "Fischl B. FreeSurfer. NeuroImage 2012;62:774-781."
_FASTSURFER = "Henschel L, et al. FastSurfer - a fast and accurate deep learning based neuroimaging pipeline. NeuroImage 2020;219:117012."  # noqa: E501
_IGLESIAS = "Iglesias JE, et al. A computational atlas of the hippocampal formation using ex vivo, ultra-high resolution MRI. NeuroImage 2015;115:117-137."  # noqa: E501
_CITATIONS = {
    anatomy.SUBCORTICAL: "Fischl B, et al. Whole brain segmentation: automated labeling of neuroanatomical structures "
    "in the human brain. Neuron 2002;33:341-355.",
    anatomy.DESIKAN: "Desikan RS, et al. An automated labeling system for subdividing the human cerebral cortex on MRI "
    "scans into gyral based regions of interest. NeuroImage 2006;31:968-980.",
    anatomy.DKT: "Klein A, Tourville J. 101 labeled brain images and a consistent human cortical labeling protocol. "
    "Front Neurosci 2012;6:171.",
    anatomy.DESTRIEUX: "Destrieux C, et al. Automatic parcellation of human cortical gyri and sulci using standard "
    "anatomical nomenclature. NeuroImage 2010;53:1-15.",
    anatomy.SUBFIELDS_5: "Van Leemput K, et al. Automated segmentation of hippocampal subfields from ultra-high "
    "resolution in vivo MRI. Hippocampus 2009;19:549-557.",
    anatomy.SUBFIELDS_6: _IGLESIAS,
    anatomy.SUBFIELDS_7: _IGLESIAS,
    anatomy.AMYGDALA: "Saygin ZM, et al. High-resolution magnetic resonance imaging reveals nuclei of the human "
    "amygdala. NeuroImage 2017;155:370-382.",
    anatomy.THALAMUS: "Iglesias JE, et al. A probabilistic atlas of the human thalamic nuclei combining ex vivo MRI "
    "and histology. NeuroImage 2018;183:314-326.",
}
_MEASURES = {
    "thickness": ("thickness", "thicknesses"),
    "volume": ("volume", "volumes"),
    "area": ("surface area", "surface areas"),
    "thicknessstd": ("standard deviation of thickness", "standard deviations of thickness"),
    "meancurv": ("mean curvature", "mean curvatures"),
    "gauscurv": ("Gaussian curvature", "Gaussian curvatures"),
    "foldind": ("folding index", "folding indices"),
    "curvind": ("curvature index", "curvature indices"),
    "numvert": ("vertex count", "vertex counts"),
}
_ATLASES = {
    anatomy.SUBCORTICAL: "of subcortical structures",
    anatomy.BRODMANN: "of Brodmann areas",
    anatomy.VOXEL_CORTEX: "of cortical regions in the voxel segmentation",
    anatomy.WHITE_MATTER: "of white matter regions",
    anatomy.AMYGDALA: "of amygdala nuclei",
    anatomy.THALAMUS: "of thalamic nuclei",
    anatomy.SUMMARY: "of the whole brain or a hemisphere",
    **{atlas: f"of cortical regions in the {atlas} atlas" for atlas in (*anatomy.PARCELLATIONS, anatomy.DESTRIEUX)},
    **{atlas: f"of hippocampal subfields in the atlas of FreeSurfer {atlas[-1]}" for atlas in anatomy.SUBFIELDS},
}


@dataclass(frozen=True, eq=False)
class Results:
    scans: Scans
    offer: Offer
    #: Each scan's brain volume, or NaN.
    brain: np.ndarray
    #: A subject sheet that lies with the files.
    sheet: Path | None = None

    def checked(self, paths: Sequence[Path]) -> Scans:
        """The scans that have any of the chosen features, with their flags and provenance."""
        found, chosen = self.scans, self.offer.chosen
        if found.scans and not found.features:
            there = listing([atlas for atlas, _ in self.offer.atlases], 8)
            raise DementiaError(f"The files hold none of the chosen features. Choose among: {there}.")
        if unknown := [region for region in chosen.regions or () if region not in self.offer.regions]:
            raise DementiaError(f"The chosen atlases have no region {listing(unknown)}.")
        lacking = [atlas for atlas in chosen.atlases or () if atlas not in dict(self.offer.atlases)]
        if found.scans and lacking:
            raise DementiaError(f"The files do not hold {listing(lacking)}. Choose the features again.")
        empty = np.isnan(found.values).all(axis=1)
        causes = {problem.subject: problem for problem in reversed(found.problems) if problem.file}
        gone = {scan.id for scan, none in zip(found.scans, empty, strict=True) if none}
        problems = [problem for problem in found.problems if problem.subject not in gone] + [
            replace(causes[name], effect=Effect.LEFT_OUT)
            if name in causes
            else Problem(name, "No chosen feature", "The scan has none of the chosen features.", Effect.LEFT_OUT)
            for name in sorted(gone)
        ]
        found = found.take(np.flatnonzero(~empty))
        problems += quality.failed_icv(found, self.brain[~empty]) + quality.mixed_versions(found)
        return replace(found, problems=problems, provenance=_provenance(found, paths))


def _provenance(found: Scans, paths: Sequence[Path]) -> Provenance:
    atlases = list(dict.fromkeys(feature.atlas for feature in found.features))
    versions = sorted(set(filter(None, found.versions)))
    parts = []
    for atlas in atlases:
        counts = Counter(feature.measure for feature in found.features if feature.atlas == atlas)
        measures = [counted(n, *_MEASURES.get(measure, ("measure", "measures"))) for measure, n in counts.items()]
        parts.append(f"{listing(measures, 9)} {_ATLASES.get(atlas, 'from a table')}")
    programs = [name if name.startswith("FastSurfer") else f"FreeSurfer {name}" for name in versions] or ["FreeSurfer"]
    known = any(atlas in _ATLASES for atlas in atlases)
    made = f"MRI scans were processed with {listing(programs, 9)}. " if known else ""
    if found.simulated:
        made = "The cohort was simulated, in the form of FreeSurfer's results. "
    citations = [_FREESURFER] * known + [_FASTSURFER] * any("FastSurfer" in version for version in versions)
    citations += [_CITATIONS[atlas] for atlas in atlases if atlas in _CITATIONS]
    return Provenance(
        origin=sha256(repr(sorted({str(path.resolve()) for path in paths})).encode()).hexdigest()[:16],
        methods=f"{made}Each scan gave {counted(len(found.features), 'feature')}: {'; '.join(parts)}.",
        citations=tuple(dict.fromkeys(citations)),
    )

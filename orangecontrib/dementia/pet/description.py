"""What was done to the scans, for a Methods section."""

import hashlib
from pathlib import Path

from orangecontrib.dementia.cohort.provenance import Provenance
from orangecontrib.dementia.pet.references import read_reference
from orangecontrib.dementia.pet.settings import REFERENCES, Extraction

AAL = (
    "Tzourio-Mazoyer N, et al. Automated anatomical labeling of activations in SPM using a macroscopic anatomical "
    "parcellation of the MNI MRI single-subject brain. NeuroImage 2002;15:273-289."
)
COSINES = (
    "Ashburner J, Friston KJ. Nonlinear spatial normalization using basis functions. Human Brain Mapping "
    "1999;7:254-266."
)
ICBM = "Fonov V, et al. Unbiased average age-appropriate atlases for pediatric studies. NeuroImage 2011;54:313-327."


def describe(settings: Extraction) -> Provenance:
    sentences, citations = [], []
    if settings.frames:
        sentences.append("Frames {} to {} of dynamic scans were averaged.".format(*settings.frames))
    if not settings.register:
        sentences.append("The FDG-PET scans were already in MNI space.")
    else:
        template = "supplied by the authors" if settings.template else "built from the ICBM152 maps (Fonov et al. 2011)"
        sentences.append(
            "Each FDG-PET scan was normalised by an affine fit and a 7 × 9 × 7 cosine warp (after Ashburner and "
            f"Friston 1999) to a template {template}."
        )
        citations += [COSINES] if settings.template else [COSINES, ICBM]
    if settings.smooth_to:
        sentences.append(f"Scans were smoothed to a common resolution of {settings.smooth_to:g} mm FWHM.")
    if settings.scale is not None:
        region = REFERENCES.get(str(settings.scale), "a reference mask")
        sentences.append(f"Uptake was divided by its mean over {region}.")
    sentences.append(
        "The features were the mean and standard deviation of uptake in the 116 regions of the AAL atlas "
        "(Tzourio-Mazoyer et al. 2002), and the 54 differences between left and right means."
    )
    return Provenance(methods=" ".join(sentences), citations=(*citations, AAL))


def processing(settings: Extraction) -> str:
    """What changes the features' meaning. A file is named by a digest of its content, which survives a move."""
    template = f"template {_digest(Path(settings.template))}" if settings.template else "the standard template"
    reference = f"mask {_digest(settings.mask)}" if settings.mask else REFERENCES.get(str(settings.scale))
    steps = [
        f"registered to {template}" if settings.register else "taken as already in MNI space",
        f"smoothed to {settings.smooth_to:g} mm" if settings.smooth_to else "not smoothed",
        f"divided by the mean of {reference}" if reference else "not scaled",
    ]
    return ", ".join(["frames {} to {}".format(*settings.frames), *steps] if settings.frames else steps)


def _digest(path: Path) -> str:
    return hashlib.sha256(read_reference(path).values.tobytes()).hexdigest()[:8]

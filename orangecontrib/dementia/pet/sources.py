"""Which files make up each scan, and which series to take where a scan has several."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from orangecontrib.dementia.atlases.volume import Volume
from orangecontrib.dementia.errors import DementiaError, listing
from orangecontrib.dementia.jobs import in_order
from orangecontrib.dementia.pet.dicom import Series, check_stack, read_series, series_in
from orangecontrib.dementia.pet.files import companions, fingerprint, list_files, stem
from orangecontrib.dementia.pet.findings import Finding, Rejected
from orangecontrib.dementia.pet.images import read_image, sidecar
from orangecontrib.dementia.pet.settings import Extraction

_BIDS = re.compile(r"(sub-[^_]+(?:_ses-[^_]+)?)_?(.*?)_pet")
_UNCORRECTED = re.compile(r"(?<![a-z])(nac|no[ _-]?ac|non[ _-]?ac|uncorr)", re.IGNORECASE)
_OTHER_TRACERS = re.compile(
    r"florbet|flutemet|flortauc|amyvid|vizamyl|neuraceq|tauvid|pittsburgh|dopa|psma|dotat|choline|methionine|"
    r"raclopride|(?<![a-z])(pib|fbb|fbp|fet|av.?45|av.?1451|mk.?6240|pi.?2620|nav.?4694|ucb.?j|dasb|h2o)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """One scan's files."""

    #: The image, or the folder of the DICOM files, relative to the folder that the user chose.
    place: Path
    files: tuple[Path, ...] = ()
    is_dicom: bool = False
    #: Whether the folder that the user chose is this one scan's export.
    is_whole_folder: bool = False
    #: An ID that BIDS or a DICOM field gives.
    given_id: str = ""
    #: Why it cannot be read, where that is known from names and headers.
    refusal: Finding | None = None
    #: The names of its series or reconstructions, if there are several to choose from.
    offered: tuple[str, ...] = ()

    def read(self, settings: Extraction) -> tuple[Volume, list[Finding]]:
        if self.is_dicom:
            return read_series(self.files, settings.frames)
        return read_image(self.files[0], settings.frames, settings.flip)

    def fingerprint(self) -> list[tuple]:
        return fingerprint(self.files if self.is_dicom else companions(self.files[0]))


def find_sources(source: Path, settings: Extraction) -> list[Source]:
    root, files = source if source.is_dir() else source.parent, list_files(source)
    found = in_order(series_in, [(paths, settings.id_field) for paths in files.others])
    sources = [
        *_image_sources(root, files.images, settings),
        *_dicom_sources(root, [series for in_folder in found for series in in_folder], settings),
    ]
    for paths, series in zip(files.others, found, strict=True):
        lost = [path for path in paths if path.suffix.lower() in (".img", ".dcm", ".ima")]
        if lost and not series:
            refusal = Rejected("Unreadable file", "It is neither a DICOM image nor an .img with its .hdr beside it.")
            sources += [
                Source(path.relative_to(root), refusal=refusal.finding) for path in lost[: 1 if lost[20:] else None]
            ]
    foreign = Rejected(
        "Another format", "The file is an archive or in another format. Unpack it, or convert it to NIfTI."
    )
    sources += [Source(path.relative_to(root), refusal=foreign.finding) for path in files.foreign]
    if not sources:
        raise DementiaError(f"{source.name} holds no NIfTI, Analyze or DICOM image. Choose the folder of the scans.")
    return sources


def _image_sources(root: Path, images: list[Path], settings: Extraction) -> Iterator[Source]:
    groups: dict[object, list[Path]] = defaultdict(list)
    for image in images:
        # One session's BIDS images are one scan, and so is an image beside its gzipped copy.
        bids = _BIDS.fullmatch(stem(image))
        groups[image.parent, bids[1] if bids else stem(image)].append(image)
    for group in groups.values():
        bids = _BIDS.fullmatch(stem(group[0]))
        source = Source(group[0].relative_to(root), given_id=bids[1] if bids else "")
        try:
            about = {image: sidecar(image) for image in group}
            usable = _fdg_among(
                {
                    image: (str(a.get("Modality", "PT")), f"{a.get('TracerName', '')} {_tracer(image)}")
                    for image, a in about.items()
                }
            )
            names = {
                image: (stem(image).removeprefix(source.given_id + "_") if bids else image.name[len(stem(image)) :])
                for image in usable
            }
            source = replace(source, offered=tuple(names.values()) if usable[1:] else ())
            image = usable[_choose(list(names.values()), settings)]
            yield replace(source, place=image.relative_to(root), files=(image,))
        except Rejected as rejected:
            yield replace(source, refusal=rejected.finding)


def _tracer(image: Path) -> str:
    return match[1] if (match := re.search(r"_trc-(?:18F|11C)?([^_]+)", image.name)) else ""


def _fdg_among(described: dict) -> list:
    """The keys whose modality and tracer do not say that they are something else."""
    pet = [key for key, (modality, _) in described.items() if modality in ("PT", "PET", "")]
    if not pet:
        kinds = {{"MR": "MRI"}.get(modality, modality) for modality, _ in described.values()}
        raise Rejected("Not an FDG scan", f"The headers say {listing(sorted(kinds))}, and there is no PET image.")
    fdg = [key for key in pet if not _OTHER_TRACERS.search(described[key][1])]
    if not fdg:
        raise Rejected("Not an FDG scan", f"The headers give the tracer as {described[pet[0]][1].strip()}.")
    return fdg


def _choose(names: list[str], settings: Extraction) -> int:
    wanted = [place for place, name in enumerate(names) if name in settings.series or len(names) == 1]
    if len(wanted) != 1:
        raise Rejected(
            "Several series", f"The scan has several PET series: {listing(names, 8)}. Tick one under Extraction."
        )
    return wanted[0]


def _dicom_sources(root: Path, found: list[Series], settings: Extraction) -> Iterator[Source]:
    """A scan is one patient's study. Anonymisers give many the same IDs, so top folders are kept apart too."""
    is_one_study = len({(s.patient, s.study) for s in found}) == 1 and len({s.uid for s in found}) == len(found)
    is_one_export = is_one_study and len({s.folder.relative_to(root).parts[:1] for s in found}) > 1
    studies: dict[tuple, dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for series in found:
        top = () if is_one_export else series.folder.relative_to(root).parts[:1]
        studies[top, series.patient, series.study][series.uid].append(series)
    with_pet = {key[:2] for key, study in studies.items() if any(p[0].modality == "PT" for p in study.values())}
    for key, study in studies.items():
        stacks = list(study.values())
        if key[:2] in with_pet and all(stack[0].modality != "PT" for stack in stacks):
            continue  # The same patient's MRI or CT from another day.
        source = Source(stacks[0][0].folder.relative_to(root), (), True, is_one_export, given_id=stacks[0][0].chosen_id)
        try:
            stacks = _corrected(
                [stacks[at] for at in _fdg_among({at: (s[0].modality, s[0].tracer) for at, s in enumerate(stacks)})]
            )
            names = _series_names([stack[0] for stack in stacks])
            source = replace(source, offered=tuple(names) if names[1:] else ())
            stack = stacks[_choose(names, settings)]
            check_stack(stack)
            if settings.id_field and not source.given_id:
                raise Rejected("No ID", f"The DICOM field {settings.id_field} is empty. Take IDs from the folders.")
            files = tuple(part.folder / name for part in stack for name, _ in part.files)
            yield replace(source, place=stack[0].folder.relative_to(root), files=files)
        except Rejected as rejected:
            yield replace(source, refusal=rejected.finding)


def _corrected(stacks: list[list[Series]]) -> list[list[Series]]:
    """The series with attenuation correction, or failing that those that may have it."""
    known = [stack for stack in stacks if stack[0].corrected]
    unknown = [s for s in stacks if s[0].corrected is None and not _UNCORRECTED.search(s[0].description)]
    if not known and not unknown:
        raise Rejected("No corrected series", "No PET series is corrected for attenuation. Export the corrected one.")
    return known or unknown


def _series_names(found: list[Series]) -> list[str]:
    counts = Counter(series.description for series in found)
    return [
        series.description
        if series.description and counts[series.description] == 1
        else f"{series.description} (series {series.number or series.uid[:4]})".strip()
        for series in found
    ]

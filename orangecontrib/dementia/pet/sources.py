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
from orangecontrib.dementia.pet.files import before_spm, companions, fingerprint, list_files, stem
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
    #: The folder of a patient who has several DICOM studies in it.
    person: str = ""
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
    unusable = {
        **dict.fromkeys(
            files.foreign, ("Another format", "It is an archive or in another format. Unpack or convert it.")
        ),
        **dict.fromkeys(files.closed, ("Unreadable file", "The folder cannot be opened. Check your permissions.")),
    }
    for paths, series in zip(files.others, found, strict=True):
        lost = [path for path in paths if path.suffix.lower() in (".img", ".dcm", ".ima") and not series]
        # Many such files in a folder are the slices of one scan.
        for path in [lost[0].parent] if lost[20:] else lost:
            unusable[path] = "Unreadable file", "It is neither a DICOM image nor an .img with its .hdr beside it."
    sources += [Source(path.relative_to(root), refusal=Rejected(*cause).finding) for path, cause in unusable.items()]
    if not sources:
        raise DementiaError(f"{source.name} holds no NIfTI, Analyze or DICOM image. Choose the folder of the scans.")
    return sources


def _image_sources(root: Path, images: list[Path], settings: Extraction) -> Iterator[Source]:
    """One session's BIDS images are one scan. So are an image, its gzipped copy, and what SPM made of it."""
    groups: dict[tuple[Path, str, bool], list[Path]] = defaultdict(list)
    for image in images:
        bids = _BIDS.fullmatch(before_spm(stem(image)))
        groups[image.parent, bids[1] if bids else before_spm(stem(image)), bool(bids)].append(image)
    for (_, name, is_bids), group in groups.items():
        source = Source(group[0].relative_to(root), given_id=name if is_bids else "")
        try:
            usable = [group[place] for place in _fdg_among([_modality_and_tracer(image) for image in group])]
            names = ["…".join(image.name.rsplit(name, 1)) for image in usable]
            source = replace(source, offered=tuple(names) if names[1:] else ())
            image = usable[_choose(names, settings)]
            yield replace(source, place=image.relative_to(root), files=(image,))
        except Rejected as rejected:
            yield replace(source, refusal=rejected.finding)


def _modality_and_tracer(image: Path) -> tuple[str, str]:
    about, entity = sidecar(image), re.search(r"_trc-(?:18F|11C)?([^_]+)", image.name)
    tracer = about.get("TracerName") or about.get("Radiopharmaceutical") or (entity[1] if entity else "")
    return str(about.get("Modality", "")), str(tracer)


def _fdg_among(described: list[tuple[str, str]]) -> list[int]:
    """The places of those whose modality and tracer do not say that they are something else."""
    pet = [place for place, (modality, _) in enumerate(described) if modality in ("PT", "PET", "")]
    if not pet:
        kinds = {{"MR": "MRI"}.get(modality, modality) for modality, _ in described}
        raise Rejected("Not an FDG scan", f"The headers say {listing(sorted(kinds))}, and there is no PET image.")
    fdg = [place for place in pet if not _OTHER_TRACERS.search(described[place][1])]
    if not fdg:
        raise Rejected("Not an FDG scan", f"The headers give the tracer as {described[pet[0]][1]}.")
    return fdg


def _choose(names: list[str], settings: Extraction) -> int:
    wanted = [place for place, name in enumerate(names) if name in settings.series or len(names) == 1]
    if len(wanted) != 1:
        raise Rejected(
            "Several series",
            f"The scan has several series or versions: {listing(names, 8)}. Tick one under Extraction.",
        )
    return wanted[0]


def _dicom_sources(root: Path, found: list[Series], settings: Extraction) -> list[Source]:
    """A scan is one patient's study. Anonymisers give many the same IDs, so top folders are kept apart too."""
    tops = {series.folder: "".join(series.folder.relative_to(root).parts[:1]) for series in found}
    is_one_study = len({(s.patient, s.study) for s in found}) == 1 and len({s.uid for s in found}) == len(found)
    is_one_export = is_one_study and len(set(tops.values())) > 1
    studies: dict[tuple[str, str, str], dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for series in found:
        studies["" if is_one_export else tops[series.folder], series.patient, series.study][series.uid].append(series)
    with_pet = Counter(key[:2] for key, study in studies.items() if any(s[0].modality == "PT" for s in study.values()))
    per_top, per_patient = (Counter(key[part] for key in with_pet) for part in (0, 1))
    sources = []
    for (top, patient, _), study in studies.items():
        if with_pet[top, patient] and all(stack[0].modality != "PT" for stack in study.values()):
            continue  # The same patient's MRI or CT from another day.
        has_visits = patient and with_pet[top, patient] > 1 and per_top[top] == per_patient[patient] == 1
        source = _study_source(root, list(study.values()), settings)
        sources.append(replace(source, is_whole_folder=is_one_export, person=top if has_visits else ""))
    places = Counter((source.place, source.given_id) for source in sources if not source.refusal)
    shared = Rejected("No ID", "The folder holds several PET studies. Give each a folder, or take IDs from a field.")
    return [replace(s, refusal=s.refusal or shared.finding) if places[s.place, s.given_id] > 1 else s for s in sources]


def _study_source(root: Path, stacks: list[list[Series]], settings: Extraction) -> Source:
    source = Source(stacks[0][0].folder.relative_to(root), is_dicom=True, given_id=stacks[0][0].chosen_id)
    try:
        stacks = _corrected([stacks[place] for place in _fdg_among([(s[0].modality, s[0].tracer) for s in stacks])])
        names = _series_names([stack[0] for stack in stacks])
        source = replace(source, offered=tuple(names) if names[1:] else ())
        stack = stacks[_choose(names, settings)]
        check_stack(stack)
        if settings.id_field and not source.given_id:
            raise Rejected("No ID", f"The DICOM field {settings.id_field} is empty. Take IDs from the folders.")
    except Rejected as rejected:
        return replace(source, refusal=rejected.finding)
    files = tuple(part.folder / name for part in stack for name, _ in part.files)
    return replace(source, place=stack[0].folder.relative_to(root), files=files)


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

"""Everything that is settled before the first fit: who is in, the rows, the problems and the splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import combinations

import numpy as np
from Orange.data import Table

from orangecontrib.dementia.cohort import diagnoses, roles, wording
from orangecontrib.dementia.cohort.provenance import is_simulated
from orangecontrib.dementia.errors import DementiaError, counted, listing
from orangecontrib.dementia.evaluation import confounds
from orangecontrib.dementia.evaluation.design import Design, Split, adjustable
from orangecontrib.dementia.evaluation.rows import Row
from orangecontrib.dementia.learners.base import DiagnosticLearner
from orangecontrib.dementia.learners.supervised import SVM
from orangecontrib.dementia.learners.training import calibration_notes, pair_name
from orangecontrib.dementia.methods.icv_normalize import ICVNormalize, already_scaled
from orangecontrib.dementia.methods.protocol import UNLABELLED, Context
from orangecontrib.dementia.pipeline import columns
from orangecontrib.dementia.pipeline.classes import are_controls, control_classes, doubts, labels
from orangecontrib.dementia.pipeline.follow_up import FollowUp
from orangecontrib.dementia.pipeline.intake import left_out, sparse_caution
from orangecontrib.dementia.pipeline.people import People
from orangecontrib.dementia.pipeline.sample import Sample

ALL = "all"


class Reference(Enum):
    """When the confounds alone are scored."""

    NEVER = auto()
    #: Where the diagnoses differ in them, to be quoted under the table.
    QUOTED = auto()
    #: As a row, where age, sex or site is known.
    IF_KNOWN = auto()
    REQUIRED = auto()


@dataclass(frozen=True)
class Contrast:
    #: "HC vs AD", or "all".
    name: str
    classes: tuple[int, ...]

    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(self.classes, 2))


@dataclass(frozen=True, eq=False)
class Scored:
    """The scans of one cohort that are in the study, and how they are split."""

    table: Table
    #: Where its rows are in the table as it was given.
    kept: np.ndarray
    y: np.ndarray
    people: People
    #: Which classes are healthy controls.
    controls: np.ndarray
    sites: np.ndarray | None
    ages: np.ndarray | None
    follow_up: FollowUp | None
    splits: list[Split]
    #: Why scans were left out, and how many for each reason.
    left_out: tuple[tuple[str, int], ...]

    @classmethod
    def of(cls, table: Table, classes: Sequence[str], unusable: dict[str, np.ndarray], people: People) -> "Scored":
        """Without splits as yet."""
        usable, counts = np.ones(len(table), bool), []
        for reason, rows in unusable.items():
            if count := int((rows & usable).sum()):
                counts.append((reason, count))
            usable &= ~rows
        table = table if usable.all() else table[usable]
        sites, ages = (confounds.known(table, name) for name in ("site", "age"))
        kept, y, controls = np.flatnonzero(usable), labels(table, classes), control_classes(table, classes)
        return cls(table, kept, y, people.rows(kept), controls, sites, ages, FollowUp.of(table), [], tuple(counts))

    @property
    def persons(self) -> np.ndarray:
        """Rows that share a number are never on both sides of a split."""
        return self.people.groups

    @property
    def set_aside(self) -> int:
        """How many controls aligned a site that training lacked."""
        return len({row for split in self.splits for row in split.test[split.calibrating].tolist()})

    @property
    def unscored(self) -> np.ndarray:
        """Which scans with a diagnosis no split tests."""
        rows = self.y != UNLABELLED
        for split in self.splits:
            rows[split.test] = False
        return rows


@dataclass(frozen=True, eq=False)
class Study:
    design: Design
    classes: tuple[str, ...]
    rows: list[Row]
    cohort: Scored
    #: Who was left out. These name subjects, so a report holds them only on request.
    exclusions: list[str]
    cautions: list[str]
    notes: list[str]
    #: The p-value of each confound in which the diagnoses differ.
    imbalances: dict[str, float]
    #: How many rows the table shows. After those may come a reference row that is only quoted.
    listed: int
    test: Scored | None = None
    #: For each row that is scored on Test Data: its sample, or why it cannot be.
    test_samples: dict[int, Sample | DementiaError] = field(default_factory=dict)

    @property
    def problems(self) -> list[Contrast]:
        everyone = Contrast(ALL, tuple(range(len(self.classes))))
        pairs = [Contrast(pair_name(self.classes, pair), pair) for pair in everyone.pairs()]
        return [*pairs, everyone] if len(pairs) > 1 else pairs

    @property
    def pairs(self) -> list[Contrast]:
        return [problem for problem in self.problems if len(problem.classes) == 2]

    def positive(self, problem: Contrast) -> str:
        """The diagnosis that a sensitivity is of. For all classes there is none."""
        return self.classes[problem.classes[1]] if len(problem.classes) == 2 else ""

    @property
    def simulated(self) -> bool:
        tables = [self.cohort.table, *([] if self.test is None else [self.test.table])]
        marked = any(each.attributes.get("simulated") for row in self.rows for each in row.intake.variables)
        return marked or any(map(is_simulated, tables))

    @property
    def horizon(self) -> float | None:
        """The months of a conversion study."""
        return None if self.cohort.follow_up is None else self.cohort.follow_up.horizon

    @property
    def conversion(self) -> str:
        """Such as "MCI to AD"."""
        return str(self.cohort.table.domain.class_var.attributes.get(diagnoses.CONVERSION, ""))

    @property
    def folds(self) -> int:
        return sum(split.repeat == 0 for split in self.cohort.splits)

    @property
    def shown(self) -> list[Row]:
        return self.rows[: self.listed]

    def scored(self, on_test: bool) -> Scored:
        scored = self.test if on_test else self.cohort
        assert scored is not None
        return scored

    def problem(self, name: str | None) -> Contrast:
        """By name, or the last one: the only pair, or all classes."""
        found = [each for each in self.problems if name in (None, each.name)]
        if not found:
            raise DementiaError(f"There is no problem {name!r}: choose {listing(each.name for each in self.problems)}.")
        return found[-1]


def plan(
    wired: Sequence[Row],
    design: Design,
    reference: Reference = Reference.NEVER,
    default: DiagnosticLearner | None = None,
) -> Study:
    """`default` is the learner of the reference row."""
    first, rows = wired[0].data, list(wired)
    classes = rows[0].intake.classes
    unusable = gather([row.reading.unusable for row in rows])
    if design.by_site:
        unusable["no site"] = columns.is_missing(columns.other_column(first, "site"))
    cohort = Scored.of(first, classes, unusable, People.of(*(row.data for row in rows)))
    _require_people(cohort, classes)

    imbalances = {} if reference is Reference.NEVER else confounds.imbalances(cohort.table, cohort.y, cohort.persons)
    known = any(confounds.known(first, name) is not None for name in ("age", "sex", "site"))
    as_row = reference is Reference.REQUIRED or (reference is Reference.IF_KNOWN and known)
    if (as_row or imbalances) and (alone := confounds.reference_row(first, default or SVM())):
        rows.append(alone)
    elif reference is Reference.REQUIRED:
        raise DementiaError("The confound check needs a column for age, sex, site or ICV, and the cohort has none.")
    rows = [replace(row, sample=shared_rows(row.sample, cohort)) for row in rows]
    cohort = replace(cohort, splits=make_splits(design, cohort, rows, [row.sample for row in rows]))

    exclusions = left_out(first, unusable) + cohort.people.findings(cohort.table)
    if not design.transductive:
        exclusions += unscored(cohort)
    study = Study(design, classes, rows, cohort, exclusions, [], [], imbalances, len(rows if as_row else wired))
    return replace(study, cautions=list(dict.fromkeys(_cautions(study))), notes=_notes(study))


def unscored(scored: Scored) -> list[str]:
    if not (rows := scored.unscored).any():
        return []
    return [
        f"No row scores {counted(rows.sum(), 'scan')} whose site or category training had not seen, and which no "
        f"controls align: {listing(roles.subjects(scored.table)[rows])}."
    ]


def _cautions(study: Study) -> Iterator[str]:
    yield from doubts(study.cohort.table, study.classes)
    wired = [row for row in study.rows if not row.reference]
    for row in {row.reading: row for row in wired}.values():
        yield from sparse_caution(row.reading.sparse_features)
        yield from wording.cautions(row.offered, prognosis=study.horizon is not None)
    normalised = [row for row in wired if any(isinstance(step, ICVNormalize) for step in row.recipe.steps)]
    for row in {row.reading: row for row in normalised}.values():
        yield from filter(None, [already_scaled(row.sample.X, row.sample.context)])


def gather(reasons: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """A scan that one row cannot use is left out of every row, so that rows stay comparable."""
    gathered: dict[str, np.ndarray] = {}
    for each in reasons:
        gathered |= {reason: rows | gathered.get(reason, False) for reason, rows in each.items()}
    return gathered


def shared_rows(sample: Sample, scored: Scored) -> Sample:
    """The usable rows, with the diagnoses and the persons that all rows share."""
    sample = sample if len(scored.kept) == len(sample.y) else sample.rows(scored.kept)
    return sample.labelled_as(scored.y, are_controls(scored.y, scored.controls)).of_persons(scored.persons)


def make_splits(design: Design, cohort: Scored, rows: Sequence[Row], samples: Sequence[Sample]) -> list[Split]:
    sites = np.full(len(cohort.y), "") if cohort.sites is None else cohort.sites
    context, steps = all_columns(samples), [step for row in rows for step in row.recipe.steps]
    splits = design.splits(cohort.y, cohort.persons, sites, everyone=cohort.follow_up is not None)
    return adjustable(splits, context, context, steps)


def all_columns(samples: Sequence[Sample]) -> Context:
    gathered = {name: column for sample in samples for name, column in sample.context.columns.items()}
    return replace(samples[0].context, columns=gathered)


def _require_people(cohort: Scored, classes: Sequence[str]) -> None:
    for label, name in enumerate(classes):
        if (people := len(set(cohort.persons[cohort.y == label]))) < 2:
            why = "".join(f" {counted(count, 'scan')} had {reason}." for reason, count in cohort.left_out)
            if cohort.people.lookalikes():
                why += f" {cohort.people.findings(cohort.table)[0]}"
            raise DementiaError(
                f"The diagnosis {name} has {counted(people, 'person', 'people')}, and cross-validation needs two or "
                f"more. Merge it with another, or exclude it, in the reader.{why}"
            )


def _notes(study: Study) -> list[str]:
    design, cohort, notes = study.design, study.cohort, []
    if not design.by_site and study.folds < design.folds and (design.transductive or not cohort.unscored.any()):
        notes.append(f"Used {study.folds} folds: no more than the smallest diagnosis has people.")
    if gaps := max(int(np.isnan(row.sample.X).sum()) for row in study.rows if not row.reference):
        notes.append(f"{counted(gaps, 'missing value')} took the median of each training fold.")
    if unlabelled := int((cohort.y == UNLABELLED).sum()):
        if study.horizon is None:
            notes.append(f"{counted(unlabelled, 'scan')} without a diagnosis: offered to training, and never scored.")
        else:
            people = counted(unlabelled, "person", "people")
            notes.append(f"{people} not yet known: offered to training, and scored only in C and the curves.")
    return notes + calibration_notes([cohort.y[split.train][~split.hidden] for split in cohort.splits])

"""Everything that is settled before the first fit: who is in, the rows, the problems and the splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from Orange.data import Table

from orangecontrib.dementia.cohort import roles
from orangecontrib.dementia.cohort.provenance import Provenance, is_simulated, provenance
from orangecontrib.dementia.errors import DementiaError, counted, listing
from orangecontrib.dementia.evaluation import confounds
from orangecontrib.dementia.evaluation.design import Design, Split
from orangecontrib.dementia.evaluation.rows import Entry
from orangecontrib.dementia.jobs import checkpoint
from orangecontrib.dementia.learners.base import DiagnosticLearner, Setup, calibration_notes, pair_name
from orangecontrib.dementia.methods.protocol import UNLABELLED, Context
from orangecontrib.dementia.pipeline import columns
from orangecontrib.dementia.pipeline.intake import left_out, sparse_caution
from orangecontrib.dementia.pipeline.sample import Sample
from orangecontrib.dementia.pipeline.sites import site_columns

ALL = "all"


@dataclass(frozen=True)
class Problem:
    #: "HC vs AD", or "all".
    name: str
    classes: tuple[int, ...]

    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(self.classes, 2))


@dataclass(frozen=True, eq=False)
class Row:
    pipeline: str
    learner: DiagnosticLearner
    setup: Setup
    #: The scans that every row uses.
    sample: Sample
    source: Provenance
    #: Whether it holds the confounds alone.
    reference: bool = False

    @property
    def short_label(self) -> str:
        return self.learner.name if len(self.learner.pipelines) > 1 else f"{self.pipeline} + {self.learner.name}"


@dataclass(frozen=True, eq=False)
class Scored:
    """The scans of one cohort that are in the study, and how they are split."""

    table: Table
    #: Where its rows are in the table as it was given.
    kept: np.ndarray
    y: np.ndarray
    persons: np.ndarray
    sites: np.ndarray | None
    ages: np.ndarray | None
    splits: list[Split]
    #: Why scans were left out, and how many for each reason.
    left_out: tuple[tuple[str, int], ...]

    @classmethod
    def of(cls, table: Table, classes: Sequence[str], unusable: dict[str, np.ndarray]) -> "Scored":
        """Without splits as yet."""
        usable, counts = np.ones(len(table), bool), []
        for reason, rows in unusable.items():
            counts += [(reason, int((rows & usable).sum()))] * bool((rows & usable).any())
            usable &= ~rows
        table = table if usable.all() else table[usable]
        persons = np.unique(roles.persons(table), return_inverse=True)[1]
        sites, ages = (confounds.known(table, name) for name in ("site", "age"))
        return cls(
            table, np.flatnonzero(usable), columns.labels(table, classes), persons, sites, ages, [], tuple(counts)
        )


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
    test: Scored | None = None
    #: For each row that is scored on Test Data: its sample, or why it cannot be.
    test_samples: dict[int, Sample | DementiaError] = field(default_factory=dict)

    @property
    def problems(self) -> list[Problem]:
        everyone = Problem(ALL, tuple(range(len(self.classes))))
        pairs = [Problem(pair_name(self.classes, pair), pair) for pair in everyone.pairs()]
        return pairs + [everyone] * (len(pairs) > 1)

    @property
    def simulated(self) -> bool:
        tables = [self.cohort.table, *([] if self.test is None else [self.test.table])]
        marked = any(each.attributes.get("simulated") for row in self.rows for each in row.setup.intake.variables)
        return marked or any(map(is_simulated, tables))

    @property
    def folds(self) -> int:
        return sum(split.repeat == 0 for split in self.cohort.splits)

    def scored(self, on_test: bool) -> Scored:
        scored = self.test if on_test else self.cohort
        assert scored is not None
        return scored

    def problem(self, name: str | None) -> Problem:
        """By name, or the last one: the only pair, or all classes."""
        found = [each for each in self.problems if name in (None, each.name)]
        if not found:
            raise DementiaError(f"There is no problem {name!r}: choose {listing(each.name for each in self.problems)}.")
        return found[-1]


def plan(entries: Sequence[Entry], design: Design, check_confounds: bool = False) -> Study:
    first = entries[0].table
    setups = []
    for entry in entries:
        checkpoint()
        columns.refuse_preview(entry.table)
        setups.append(entry.learner.setup(entry.table))
    classes = setups[0].intake.classes
    unusable = gather([setup.reading.unusable for setup in setups])
    if design.by_site:
        unusable["no site"] = columns.is_missing(columns.other_column(first, "site"))
    cohort = Scored.of(first, classes, unusable)
    _require_people(cohort, classes)

    if check_confounds:
        entries = [*entries, reference := confounds.reference_entry(first)]
        setups.append(reference.learner.setup(reference.table))
    rows = [
        Row(
            entry.label,
            entry.learner,
            setup,
            shared_rows(setup.reading.sample, cohort, classes),
            provenance(entry.table),
        )
        for entry, setup in zip(entries, setups, strict=True)
    ]
    if check_confounds:
        rows[-1] = replace(rows[-1], reference=True)
    cohort = replace(cohort, splits=make_splits(design, cohort, rows, [row.sample for row in rows]))

    cautions = [line for setup in setups for line in sparse_caution(setup.reading.sparse_features)]
    exclusions = [left_out(first, lacking, reason) for reason, lacking in unusable.items() if lacking.any()]
    cautions += confounds.site_cautions(cohort.sites, cohort.y, classes)
    study = Study(design, classes, rows, cohort, exclusions, list(dict.fromkeys(cautions)), [])
    return replace(study, notes=_notes(study))


def gather(reasons: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """A scan that one row cannot use is left out of every row, so that rows stay comparable."""
    gathered: dict[str, np.ndarray] = {}
    for each in reasons:
        gathered |= {reason: rows | gathered.get(reason, False) for reason, rows in each.items()}
    return gathered


def shared_rows(sample: Sample, scored: Scored, classes: Sequence[str]) -> Sample:
    """The usable rows, with the diagnoses and the persons that all rows share."""
    sample = sample if len(scored.kept) == len(sample.y) else sample.rows(scored.kept)
    return sample.labelled_as(scored.y, columns.are_controls(scored.y, classes)).of_persons(scored.persons)


def make_splits(design: Design, cohort: Scored, rows: Sequence[Row], samples: Sequence[Sample]) -> list[Split]:
    sites = np.full(len(cohort.y), "") if cohort.sites is None else cohort.sites
    context, names = all_columns(samples), site_columns([step for row in rows for step in row.setup.recipe.steps])
    return [split.setting_aside(context, context, names) for split in design.splits(cohort.y, cohort.persons, sites)]


def all_columns(samples: Sequence[Sample]) -> Context:
    gathered = {name: column for sample in samples for name, column in sample.context.columns.items()}
    return replace(samples[0].context, columns=gathered)


def _require_people(cohort: Scored, classes: Sequence[str]) -> None:
    for label, name in enumerate(classes):
        if (people := len(set(cohort.persons[cohort.y == label]))) < 2:
            why = "".join(f" {counted(count, 'scan')} had {reason}." for reason, count in cohort.left_out)
            raise DementiaError(
                f"The diagnosis {name} has {counted(people, 'person', 'people')}, and cross-validation needs two or "
                f"more. Merge it with another, or exclude it, in the reader.{why}"
            )


def _notes(study: Study) -> list[str]:
    design, cohort, notes = study.design, study.cohort, []
    if not design.by_site and study.folds < design.folds:
        notes.append(f"Used {study.folds} folds: no more than the smallest diagnosis has people.")
    if gaps := max(int(np.isnan(row.sample.X).sum()) for row in study.rows if not row.reference):
        notes.append(f"{counted(gaps, 'missing value')} took the median of each training fold.")
    if unlabelled := int((cohort.y == UNLABELLED).sum()):
        notes.append(f"{counted(unlabelled, 'scan')} without a diagnosis: offered to training, and never scored.")
    if aside := sum(int(split.calibrating.sum()) for split in cohort.splits if not split.repeat):
        notes.append(f"{counted(aside, 'control')} aligned a site that training lacked, and no row scores them.")
    return notes + calibration_notes([cohort.y[split.train][~split.hidden] for split in cohort.splits])

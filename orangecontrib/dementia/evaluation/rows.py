"""Which rows the table has: pipelines crossed with learners."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from Orange.base import Learner
from Orange.data import Table, Variable

from orangecontrib.dementia.cohort import wording
from orangecontrib.dementia.cohort.features import describe
from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import checkpoint
from orangecontrib.dementia.learners.base import DiagnosticLearner
from orangecontrib.dementia.learners.foreign import adopt
from orangecontrib.dementia.learners.supervised import SVM
from orangecontrib.dementia.learners.training import Setup
from orangecontrib.dementia.pipeline import cohorts, previews
from orangecontrib.dementia.pipeline.classes import with_controls
from orangecontrib.dementia.pipeline.intake import Reading
from orangecontrib.dementia.pipeline.sample import Sample
from orangecontrib.dementia.pipeline.wire import Pipeline


@dataclass(frozen=True, eq=False)
class Row(Setup):
    """A line of the table."""

    pipeline: str
    #: The scans that every row uses, once the study is planned.
    sample: Sample
    #: Whether it holds the confounds alone.
    reference: bool = False

    @classmethod
    def of(cls, label: str, setup: Setup, reference: bool = False) -> Self:
        return cls(setup.learner, setup.reading, setup.recipe, setup.extra, label, setup.reading.sample, reference)

    @property
    def offered(self) -> Sequence[Variable]:
        """The table's features, before any were left out."""
        return self.data.domain.attributes

    @property
    def short_label(self) -> str:
        return self.learner.name if len(self.learner.pipelines) > 1 else f"{self.pipeline} + {self.learner.name}"


def crossed(
    pipelines: Sequence[Pipeline | Table], learners: Sequence[Learner], default: DiagnosticLearner | None = None
) -> list[DiagnosticLearner]:
    """A learner with steps of its own makes one row. The others are crossed with the pipelines, if there are any."""
    ours = [adopt(learner) for learner in learners]
    if not pipelines:
        return ours or [default or SVM()]
    plain = [learner for learner in ours if not learner.has_steps] or [default or SVM()]
    whole = [learner for learner in ours if learner.has_steps]
    return [learner.after(pipeline) for pipeline in pipelines for learner in plain] + whole


def rows_of(
    cohort: Table | None,
    pipelines: Sequence[Pipeline | Table],
    learners: Sequence[Learner],
    default: DiagnosticLearner | None = None,
    controls: str | None = None,
) -> list[Row]:
    ours = crossed(pipelines, learners, default)
    wired = [table for learner in ours for table in learner.tables()]
    if cohort is None and (cohort := next(iter(wired), None)) is None:
        raise DementiaError("There is no cohort to score. Wire a reader or a stage into Data, or into the learner.")
    ours = [_bound(learner, cohort) if learner.sets else learner for learner in ours]
    owned = [learner.tables() or [cohort] for learner in ours]
    given = cohorts.distinct([table for own in owned for table in own])
    told = [with_controls(table, controls) if controls and table.domain.class_var else table for table in given]
    ready = dict(zip(map(id, given), cohorts.aligned(told), strict=True))
    tables = [cohorts.merged([ready[id(table)] for table in own]) for own in owned]
    mixed = len({tuple(each.name for each in table.domain.attributes) for table in tables}) > 1
    seen: Counter[tuple[str, str]] = Counter()
    found, known = [], dict[tuple, Reading]()
    origins = {id(table): _origin(table, mixed) for table in cohorts.distinct(tables)}
    for learner, table in zip(ours, tables, strict=True):
        checkpoint()
        label = learner.pipeline_label() if learner.sets else _label(learner, *origins[id(table)])
        seen[label, learner.name] += 1
        count = seen[label, learner.name]
        found.append(Row.of(label if count == 1 else f"{label} ({count})", learner.setup(table, known)))
    return found


def _bound(learner: DiagnosticLearner, cohort: Table) -> DiagnosticLearner:
    """A set that has steps and no table takes the cohort."""
    pipelines = [Pipeline(each.steps, cohort) if each.cohort is None else each for each in learner.pipelines]
    return learner.after(*pipelines)


def _origin(table: Table, mixed: bool) -> tuple[str, list[str]]:
    """The features as their columns describe them, and the steps that made them. `mixed` tables need telling apart."""
    variables = table.domain.attributes
    features = wording.label(variables)
    steps = [f"{each} (fitted on everyone)" for each in previews.marked(variables, previews.FITTED)]
    if mixed and not features and not steps:
        name = wording.set_name(variables) if variables and describe(variables[0]).modality else table.name
        features = f"{name} ({len(variables)} features)"
    return features, steps


def _label(learner: DiagnosticLearner, features: str, steps: list[str]) -> str:
    if learner.has_steps or not (features or steps):
        steps = [*steps, learner.pipeline_label()]
    return ": ".join(filter(None, [features, " + ".join(steps)]))

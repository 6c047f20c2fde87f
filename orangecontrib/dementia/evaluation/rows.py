"""Which rows the table has: pipelines crossed with learners."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from Orange.base import Learner
from Orange.data import Table

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.learners.base import DiagnosticLearner
from orangecontrib.dementia.learners.foreign import adopt
from orangecontrib.dementia.learners.supervised import SVM
from orangecontrib.dementia.pipeline import cohorts
from orangecontrib.dementia.pipeline.preprocess import Pipeline


@dataclass(frozen=True, eq=False)
class Entry:
    """A row before it is planned."""

    label: str
    learner: DiagnosticLearner
    table: Table


def crossed(pipelines: Sequence[Pipeline | Table], learners: Sequence[Learner]) -> list[DiagnosticLearner]:
    """A learner with steps of its own makes one row. The others are crossed with the pipelines, if there are any."""
    ours = [adopt(learner) for learner in learners]
    if not pipelines:
        return ours or [SVM()]
    plain = [learner for learner in ours if not learner.has_steps] or [SVM()]
    whole = [learner for learner in ours if learner.has_steps]
    return [learner.after(pipeline) for pipeline in pipelines for learner in plain] + whole


def entries(cohort: Table | None, pipelines: Sequence[Pipeline | Table], learners: Sequence[Learner]) -> list[Entry]:
    ours = crossed(pipelines, learners)
    own = [learner.cohort() for learner in ours]
    if cohort is None and (cohort := next((table for table in own if table is not None), None)) is None:
        raise DementiaError("There is no cohort to score. Wire a reader or a stage into Data, or into the learner.")
    tables = [cohort if table is None else table for table in own]
    tables = [cohorts.aligned(table, tables[0]) for table in tables]
    mixed = len({tuple(each.name for each in table.domain.attributes) for table in tables}) > 1
    seen: Counter[tuple[str, str]] = Counter()
    found = []
    for learner, table in zip(ours, tables, strict=True):
        label = learner.pipeline_label()
        if mixed:
            label = f"{table.name} ({len(table.domain.attributes)} features): {label}"
        seen[label, learner.name] += 1
        count = seen[label, learner.name]
        found.append(Entry(label if count == 1 else f"{label} ({count})", learner, table))
    return found

"""The Data input that takes a table or a Pipeline, and what the status bar says of a Pipeline."""

from html import escape

from Orange.data import Table
from Orange.widgets.widget import Output
from orangewidget.utils.signals import PartialSummary, summarize

from orangecontrib.dementia.errors import counted
from orangecontrib.dementia.pipeline.preprocess import Pipeline

DATA = (Table, Pipeline)


def side_output(name: str, kind: type = Table) -> Output:
    """An output that a drag never picks by itself. Otherwise Test and Score would get a fitted Preview."""
    return Output(name, kind, explicit=True, dynamic=False)


@summarize.register
def _summarize(pipeline: Pipeline) -> PartialSummary:
    scans = "" if pipeline.cohort is None else f", on {counted(len(pipeline.cohort), 'scan')}"
    return PartialSummary(counted(len(pipeline.steps), "step"), escape(pipeline.label() + scans))

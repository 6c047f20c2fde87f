"""Our widgets get their inputs without the canvas's wait of 0.1 s each."""

import pytest
from AnyQt.QtCore import QTimer
from AnyQt.QtWidgets import QApplication

from doc.scripts.flow import Flow
from orangecontrib.dementia.cli.workflow import empty_workflow
from orangecontrib.dementia.widgets.skeletons.relay import Relay


@pytest.fixture
def flow(app, tmp_path):
    """With the canvas's own timer out of the way, whatever arrives came by the relay."""
    with empty_workflow(tmp_path) as scheme:
        (timer,) = scheme.signal_manager.findChildren(QTimer)
        timer.setInterval(3_600_000)
        yield Flow(scheme)


def turns():
    for _ in range(12):
        QApplication.processEvents()


def test_a_change_runs_down_our_widgets_unless_the_canvas_is_frozen(flow):
    first = flow.add("CorrelationFilter", 0, 0)
    last = flow.add("SVMRFE", 2, 0, flow.add("RFFilter", 1, 0, first))
    signals, (first, last) = flow.scheme.signal_manager, map(flow.scheme.widget_for_node, (first, last))
    turns()
    assert last.incoming.label() == "Corr < 0.9 + RF > 0.5" and len(signals.findChildren(Relay)) == 1
    signals.pause()
    first.controls.threshold.setValue(0.8)
    turns()
    assert last.incoming.label() == "Corr < 0.9 + RF > 0.5" and signals.has_pending()


def test_oranges_own_widgets_keep_the_canvas_pace(flow):
    theirs = flow.add("TestAndScore", 1, 0, flow.add("DiagnosticSVM", 0, 0))
    turns()
    assert flow.scheme.signal_manager.pending_nodes() == [theirs]

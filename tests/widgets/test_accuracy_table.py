"""The Accuracy Table's window: its names, tabs, plots, Model and manuscript."""

import threading

import numpy as np
import pytest
from AnyQt.QtWidgets import QApplication, QFileDialog

from doc.scripts.flow import Flow
from orangecontrib.dementia import SVM, CorrelationFilter, Pipeline
from orangecontrib.dementia.cli.workflow import empty_workflow, settle
from orangecontrib.dementia.reports.document import Document
from orangecontrib.dementia.widgets.owaccuracytable import OWAccuracyTable
from tests.cohorts import brains, noise
from tests.reports.reading import table as listed
from tests.reports.reading import word_text
from tests.widgets.test_mri_widgets import select
from tests.workbench import messages


def wired(bench, cohort, **settings):
    widget = bench.make(OWAccuracyTable, **{"folds": 3, "__version__": OWAccuracyTable.settings_version} | settings)
    for key, steps in enumerate([[], [CorrelationFilter(0.3)]]):
        bench.send(widget.Inputs.data, Pipeline(steps, cohort), key)
    return widget


def learners(widget):
    return [row.learner.name for row in widget.result.study.shown]


def test_three_diagnoses_fit_the_window_with_all_classes_first(bench):
    widget = wired(bench, brains((12, 12, 12)))
    widget.show()
    for tab in range(5):
        widget.problems.setCurrentIndex(tab)
        bench.wait(widget.plotting)
        assert widget.view.horizontalHeader().length() <= widget.view.viewport().width()
        assert widget.view.model().columns[0].problem == (widget.problem or "all") == widget.selection().column.problem
    for _ in range(9):  # A plot is made or drawn in each turn.
        QApplication.processEvents()
    assert widget.plots.plots[0].getAxis("left").labelText == "Sensitivity (AD)"
    assert all(plot.isVisible() and plot.getPlotItem().items for plot in widget.plots.plots)
    bench.send(widget.Inputs.test, brains((12, 12, 12), seed=1, prefix="T"), wait=False)
    assert not any(plot.isVisible() or plot.getPlotItem().items for plot in widget.plots.plots)


def test_the_plots_follow_the_selection_and_agree_with_the_table(bench):
    widget = wired(bench, brains(effect=0.7))
    select(widget, (1, "HC vs AD", "auc", False))
    assert not widget.plots.pages
    bench.wait(widget.plotting)
    *_, line, dot = widget.plots.pages["Curves"][0].traces
    numbers = widget.result.cell(1).estimates
    assert (line.name, line.numbers) == ("Row 2", f"AUC {numbers['auc'].text()}")
    assert (dot.y[0], 1 - dot.x[0]) == pytest.approx((numbers["sensitivity"].value, numbers["specificity"].value))
    bench.send(widget.Inputs.test, brains(seed=1, prefix="T"), wait=False)
    assert not widget.plots.pages


def test_a_wired_learner_stands_beside_the_default_unless_it_is_the_same_or_the_workflow_is_older(bench):
    widget, older = wired(bench, noise()), wired(bench, noise(), __version__=2)
    for each in (widget, older):
        bench.send(each.Inputs.learners, SVM("linear"))
    assert (learners(widget), learners(older)) == (["SVM", "Linear SVM"] * 2, ["Linear SVM"] * 2)
    assert not older.controls.default_rows.isChecked()
    bench.send(widget.Inputs.learners, SVM())
    assert learners(widget) == ["SVM"] * 2


def test_rows_take_the_names_of_the_users_widgets_and_the_model_waits_for_a_wire(app, tmp_path):
    with empty_workflow(tmp_path) as scheme:
        flow = Flow(scheme)
        reader = flow.add("FreeSurferReader", 0, 0, example="second", title="Our clinic")
        strict = flow.add("CorrelationFilter", 0, 0, reader, title="<i>Strict", threshold=0.5)
        plain = flow.add("CorrelationFilter", 0, 0, reader, title="Correlation Filter (1)")
        node = flow.add("AccuracyTable", 0, 0, flow.add("ICVNormalize", 0, 0, strict), plain, folds=2, confounds=False)
        settle(scheme)
        widget = scheme.widget_for_node(node)
        titles = ["1. <i>Strict\nCorr < 0.5 + ICV (regression) + SVM", "2. Corr < 0.9\nSVM"]
        assert widget.view.model().titles == titles and widget.modelled is None
        result, plain.title = widget.result, "Loose"
        assert widget.result is result and listed(widget.document(), "Discrimination").rows[2][0] == "2. Loose"
        flow.add("Predictions", 0, 0)
        flow.wire(node, scheme.nodes[-1], "Model")
        settle(scheme)
        assert len(scheme.widget_for_node(scheme.nodes[-1]).predictors) == 1


def test_the_model_is_the_selected_rows(bench):
    widget = wired(bench, cohort := brains())
    select(widget, (1, "HC vs AD", "auc", False))
    assert bench.signals.outputs[widget, "Model"] is None
    expected = SVM(pipeline=Pipeline([CorrelationFilter(0.3)]))(cohort)
    np.testing.assert_allclose(bench.output(widget.Outputs.model)(cohort, 1), expected(cohort, 1))
    select(widget, (2, "HC vs AD", "auc", False))
    assert bench.output(widget.Outputs.model) is None


def test_the_button_writes_off_the_gui_thread_with_the_comparison_that_was_made(bench, tmp_path, monkeypatch):
    widget, threads, save = wired(bench, noise(effect=1)), [], Document.save
    monkeypatch.setattr(Document, "save", lambda *given: threads.append(threading.current_thread()) or save(*given))
    select(widget, *((row, "HC vs AD", "specificity", False) for row in (0, 1)))
    select(widget, (0, "HC vs AD", "auc", False))
    widget.save_button.click()
    widget.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "Study v1.2"))
    assert not widget.save_button.isEnabled()
    bench.wait(widget.save_button.saving)
    assert threads != [threading.main_thread()] and "Saved Study v1.2.docx" in messages(widget, "Information")
    assert "Model 2 minus model 1\nSpecificity (HC)" in word_text(tmp_path / "Study v1.2.docx")
    widget.save_button.save(str(tmp_path / "gone/study.html"))
    bench.wait(widget.save_button.saving)
    assert "was not saved" in messages(widget) and widget.save_button.isEnabled()

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QApplication

from orangecontrib.dementia import ComBat, Pipeline, RFFilter
from orangecontrib.dementia.widgets.owcohortsummary import OWCohortSummary
from tests.widgets.confounded import confounded


def test_an_unticked_row_leaves_the_table_and_the_clipboard(bench):
    widget = bench.make(OWCohortSummary)
    bench.send(widget.Inputs.data, confounded(classes=("HC", "=1+1")))
    widget.checklist.findItems("MMSE", Qt.MatchExactly)[0].setCheckState(Qt.Unchecked)
    table = bench.output(widget.Outputs.table)
    assert widget.without == ["MMSE"] and table.metas[0, :4].tolist() == ["People, n", "30", "30", "60"]
    assert "=1+1" not in table.domain
    widget.copy_button.click()
    copied = QApplication.clipboard().mimeData()
    assert "Age, mean ± SD" in copied.text() and "MMSE" not in copied.text() and "S0-" not in copied.text()
    assert "\t'=1+1\t" in copied.text() and "&lt;b&gt;B" in copied.html()
    QApplication.clipboard().clear()


def test_differences_follow_harmonization_and_ignore_feature_selection(bench):
    cohort = confounded(200, disease=0)
    # Nearly all patients are from the second site, which raises f2.
    cohort = cohort[(cohort.get_column("Centre") == cohort.Y) | (cohort.get_column("Age") > 80)]
    widget = bench.make(OWCohortSummary)
    bench.send(widget.Inputs.data, cohort)
    assert bench.output(widget.Outputs.scores).X[2, 0] > 1
    bench.send(widget.Inputs.data, Pipeline([ComBat(), RFFilter(top=2)], cohort))
    scores = bench.output(widget.Outputs.scores)
    assert len(scores) == 8 and abs(scores.X[2, 0]) < 0.4

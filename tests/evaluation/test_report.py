import numpy as np
import pandas as pd
import pytest

from orangecontrib.dementia import SVM, ICVNormalize, OVOVote, Pipeline, RFFilter, evaluate, permutation_test, report
from orangecontrib.dementia.evaluation.sheets import Sheet, write_csv
from tests.cohorts import brains, edited, put


@pytest.fixture(scope="module")
def result():
    cohort = edited(brains((20, 20, 20), classes=("HC", "<b>x", "=1+1")), metas=put((3, 1), np.nan))
    pipelines = [Pipeline([ICVNormalize(), RFFilter(threshold=1.25)]), Pipeline()]
    return evaluate(cohort, pipelines, [SVM("linear"), OVOVote(pipelines)], folds=3, seed=7, confounds=True)


def test_the_report_tells_the_actual_wiring_and_settings(result):
    page = report(result, permutation_test(result, row=1, runs=19))
    expected = [
        "59 scans",
        "no intracranial volume (eTIV or ICV) (1)",
        "Table I",
        "over 1.25",
        "linear kernel",
        "3-fold",
    ]
    expected += ["Breiman", "Seed 7", "lh_entorhinal_volume (100%)", "Best of rows 1, 2", "p = 0.05", "19 times"]
    assert [words for words in [*expected, result.cell().estimates["auc"].text()] if words not in page] == []
    assert "Guyon" not in page


def test_the_report_names_subjects_only_when_asked(result):
    assert "S0" not in report(result)
    assert "S003" in report(result, name_subjects=True)


def test_a_users_text_stays_text(result, tmp_path):
    assert "<b>" not in report(result) and "&lt;b&gt;x" in report(result)
    write_csv(pd.DataFrame({"name": ["=1+1", "-x", "Müller"], "value": [-1.5, np.nan, 1e-7]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == ["name,value", "'=1+1,-1.5", "'-x,", "Müller,1e-07"]
    sheet = Sheet([["@x"]], [["=1+1"]])
    assert sheet.tabbed().split() == ["'@x", "'=1+1"]
    assert ">=" not in sheet.html(for_spreadsheet=True)

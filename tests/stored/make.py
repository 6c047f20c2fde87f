"""Stores today's formats in a new folder: `python -m tests.stored.make FOLDER`. Never redo a released one."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import orangecontrib.dementia as api
from doc.scripts.flow import building
from orangecontrib.dementia.cli import main as command
from tests.cohorts import brains

STEPS = [api.ICVNormalize("regress"), api.ComBat(covariates=["age", "sex"]), api.RemoveCovariates()]
STEPS += [api.CorrelationFilter(), api.RFFilter(), api.SVMRFE()]
LEARNERS = {
    "radial-svm": api.SVM(pipeline=api.Pipeline(STEPS)),
    "linear-svm": api.SVM("linear", pipeline=api.Pipeline([api.ICVNormalize()])),
    "after-a-fitted-pipeline": lambda cohort: api.SVM()(api.Pipeline(STEPS[:4])(cohort)),
    "vote": api.OVOVote([api.Pipeline(), api.Pipeline([api.RFFilter(top=3)])], weighted=True),
    "robust-svm-forest": api.RobustSVM(api.IncompleteRF()),
    "robust-svm-neighbours": api.RobustSVM(api.KNNClusters()),
    "laplacian-svm": api.LaplacianSVM(),
}


def save(table, path):
    frame = pd.DataFrame(table.X.round(2), columns=[each.name for each in table.domain.attributes])
    frame["Diagnosis"] = np.array(table.domain.class_var.values)[table.Y.astype(int)]
    metas = pd.DataFrame(table.metas, columns=[each.name for each in table.domain.metas]).infer_objects().round(1)
    pd.concat([metas, frame], axis=1).to_csv(path, index=False)


def every_widget(path):
    """No setting that changes a number is left at its default, so that losing one shows."""
    with building(path, "Every widget") as flow:
        add = flow.add
        cohort = add("FreeSurferReader", 0, 0, paths=["simulated-cohort.csv"], choices={"excluded": ("S001",)})
        stage = add("HarmonizeSites", 2, 0, add("ICVNormalize", 1, 0, cohort, method=1), means_only=True)
        stage = add("CorrelationFilter", 4, 0, add("RemoveCovariates", 3, 0, stage), threshold=0.8, rule=1)
        forest = add("RFFilter", 5, 0, stage, by_count=1, top=8, trees=200)
        wrapper = add("SVMRFE", 6, 0, forest, percent=20, folds=3, fixed_size=1, kept=4)
        svm = add("DiagnosticSVM", 0, 1, kernel=1, fixed_cost=1, cost=2.0)
        vote = add("OVOVote", 1, 1, forest, wrapper, svm, weighted=1)
        robust = add("RobustSVM", 3, 1, add("IncompleteRF", 2, 1, trees=10, depth=2), fixed_cost=1, cost=0.5)
        others = add("RobustSVM", 5, 1, add("KNNClusters", 4, 1, neighbours=2)), add("LaplacianSVM", 6, 1, neighbours=4)
        design = {"folds": 3, "repeats": 2, "seed": 5, "labelled_percent": 60}
        table = add(
            "AccuracyTable", 0, 2, wrapper, svm, vote, robust, *others, confounds=True, predictive=True, **design
        )
        flow.wire(add("FreeSurferReader", 1, 2, paths=["simulated-patients.csv"]), table, into="Test Data")
        add("ParameterSweep", 2, 2, forest, axes=[["RFFilter.top", "2, 6"], ["labelled", "0.5, 1"]], folds=3)
        add("BrainMap", 3, 2, table, top=5)
        scans = add("PETExtractor", 4, 2)
        add("CohortSummary", 5, 2, scans)
        add("AccuracyTable", 6, 2, scans, title="PET", by_site=True)
        for node in flow.scheme.nodes:
            node.position = (130 * node.position[0], 130 * node.position[1])


def main(folder):
    folder.mkdir()
    save(brains((16, 16, 16), effect=1), folder / "simulated-cohort.csv")
    save(brains((4, 4, 4), seed=1, effect=1, prefix="T"), folder / "simulated-patients.csv")
    cohort, patients = (api.read_freesurfer(folder / f"simulated-{name}.csv") for name in ("cohort", "patients"))
    for name, learner in LEARNERS.items():
        model = learner(cohort)
        (folder / f"{name}.pkcls").write_bytes(pickle.dumps(model))
        np.savetxt(folder / f"{name}.txt", model(patients, model.Probs), "%.9f")
    every_widget(folder / "every-widget.ows")
    assert command(["run", str(folder / "every-widget.ows"), "--out", str(folder / "expected")]) == 0
    (folder / "expected/report.html").unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())

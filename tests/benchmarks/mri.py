"""The MRI study beside plain scikit-learn, and RF Filter beside R's ranger."""

import os
import runpy
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from doc.scripts.flow import building
from orangecontrib.dementia import SVM, RFFilter, evaluate, permutation_test, read_freesurfer
from orangecontrib.dementia.cli.workflow import open_workflow, settle
from orangecontrib.dementia.methods.solvers.warm_up import warm_up
from tests.benchmarks.measure import process, seconds, simulated
from tests.cohorts import SELECTIONS

DATA = Path(os.environ["ORANGE_DEMENTIA_TEST_DATA"])
BASELINE = DATA.parent / "tools" / "baseline_mri_study.py"
BENCH = DATA / "reference" / "bench.csv"
SCORES = "mean accuracy {:.3f}, AUC {:.3f}".format
RANGER = """
table <- read.csv(commandArgs(TRUE)[1]); y <- factor(table$dx); table$dx <- NULL
fit <- function() ranger::ranger(x = table, y = y, num.trees = 500, importance = "permutation",
                                 scale.permutation.importance = TRUE, num.threads = 2)
invisible(fit()); cat(median(replicate(5, system.time(fit())[["elapsed"]])))
"""


def save(table, path):
    names = np.array(table.domain.class_var.values)[table.Y.astype(int)]
    pd.DataFrame(table.X).add_prefix("f").assign(dx=names).to_csv(path, index=False)
    return path


def study_workflow(path, table, folds, **reader):
    with building(path, "The MRI study") as flow:
        correlation = flow.add(
            "CorrelationFilter", 0, 0, flow.add("FreeSurferReader", 0, 0, paths=[str(table)], **reader)
        )
        forest = flow.add("RFFilter", 0, 0, correlation)
        flow.add(
            "AccuracyTable",
            0,
            0,
            correlation,
            forest,
            *(flow.add("SVMRFE", 0, 0, each) for each in (correlation, forest)),
            folds=folds,
            tuned_svm=True,
        )
    return path


def in_widgets(path):
    with open_workflow(path) as scheme:
        settle(scheme)


def script(table, folds):
    """The baseline's seconds, with its mean accuracy and AUC."""
    printed = process(BASELINE, table, "dx", "--folds", folds)[0].splitlines()
    scores = np.mean([[float(word) for word in line.split()[-2:]] for line in printed[1:-1]], axis=0)
    return float(printed[-1].split()[0]), f"scikit-learn ({SCORES(*scores)})"


def script_in_part(table, folds):
    """The baseline runs each pair's folds two at a time. This times two folds, and multiplies."""
    baseline, frame = runpy.run_path(str(BASELINE)), pd.read_csv(table).query("dx != 'MCI'")
    y, X = (frame.pop("dx") == "AD").to_numpy(int), frame.to_numpy()
    splits = list(baseline["StratifiedKFold"](folds, shuffle=True, random_state=0).split(X, y))[:2]
    with baseline["Parallel"](2) as pool:
        pool(baseline["delayed"](baseline["uncorrelated"])(X) for _ in splits)  # Its workers have started.
        spent = seconds(lambda: pool(baseline["delayed"](baseline["one_fold"])(X, y, *split) for split in splits))
    turns = 3 * -(-folds // 2)
    return spent * turns, f"scikit-learn's two folds × {turns}"


def study(title, table, times, folds=10, peer=script):
    """In Python, in widgets and by the command. The baseline tunes C, so ours does."""
    theirs, name = peer(table, folds)
    cohort, results = read_freesurfer(table, diagnosis="dx"), []
    ours = seconds(lambda: results.append(evaluate(cohort, SELECTIONS, [SVM(C=None)], folds=folds)), times)
    scores = results[0].table.query("problem != 'all'")[["accuracy", "auc"]].mean()
    yield f"{title}, Python ({SCORES(*scores)})", ours, name, theirs
    with tempfile.TemporaryDirectory() as folder:
        flow = study_workflow(Path(folder, "study.ows"), table, folds, choices={"diagnosis": "dx"})
        yield (
            f"{title}, widgets with their previews",
            seconds(partial(in_widgets, flow), min(times, 3)),
            "the same",
            theirs,
        )
        _, spent, memory = process("-m", "orangecontrib.dementia.cli", "run", flow, "--out", folder)
    yield f"{title}, command with its start and report ({memory:.2f} GB)", spent, "the same", theirs


def large_study(peer):
    with tempfile.TemporaryDirectory() as folder:
        table = save(simulated(2000, 197), Path(folder, "large.csv"))
        yield from study("MRI study, 2,000 people, 5 folds", table, 1, 5, peer)


def one_fold(baseline, X, y, train, test):
    scaler = baseline["StandardScaler"]().fit(X[train])
    X, new, y = scaler.transform(X[train]), scaler.transform(X[test]), y[train]
    kept = baseline["uncorrelated"](X)
    kept = kept[baseline["important"](X[:, kept], y)]
    return baseline["decide"](X[:, kept], y, new[:, kept])


def permutations(table, runs):
    baseline, cohort = runpy.run_path(str(BASELINE)), read_freesurfer(table, diagnosis="dx")
    pair = cohort[cohort.Y < 2]
    X, y = np.array(pair.X), pair.Y.astype(int)
    jobs = [
        baseline["delayed"](one_fold)(baseline, X, y, *split) for split in baseline["StratifiedKFold"](10).split(X, y)
    ]
    with baseline["Parallel"](2) as pool:
        pool(jobs[:2])  # Its workers have started.
        theirs = seconds(lambda: pool(jobs))
    ours = seconds(partial(permutation_test, evaluate(pair, SELECTIONS[1:2], [SVM(C=None)]), runs=runs))
    yield (
        f"{runs} permutations of correlation + RF + SVM, one pair",
        ours,
        f"scikit-learn's one × {runs}",
        theirs * runs,
    )


def forests(folder, sizes):
    for people, features in sizes:
        table = simulated(people, features, classes=2)
        command = ["Rscript", "-e", RANGER, save(table, folder / "forest.csv")]
        theirs = (
            float(subprocess.run(command, capture_output=True, check=True).stdout) if shutil.which("Rscript") else None
        )
        ours = seconds(partial(RFFilter().fit, table.X, table.Y.astype(int)), 5)
        yield f"RF Filter, one fit, {people} × {features}", ours, "ranger", theirs


def run(large=False):
    warm_up().join()
    yield from study("MRI study, bench.csv", BENCH, 3)
    with tempfile.TemporaryDirectory() as folder:
        yield from forests(Path(folder), [(30, 20), (140, 139), (2000, 197)])
    if large:
        yield from permutations(BENCH, 1000)
        yield from large_study(script)

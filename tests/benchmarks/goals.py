"""What users wait for most, each beside its peer, in about five minutes."""

from functools import partial

from orangecontrib.dementia import SVM, SVMRFE, Pipeline, evaluate
from orangecontrib.dementia.cli.workflow import application
from orangecontrib.dementia.methods.lookalikes import ALIKE
from orangecontrib.dementia.methods.solvers.warm_up import warm_up
from orangecontrib.dementia.pipeline.people import likeness, measurements
from tests.benchmarks import freesurfer, live, mri, robust_svm, sizes, start
from tests.benchmarks.measure import seconds, simulated


def check(cohort):
    return likeness(measurements(cohort)).pairs(ALIKE)


def lookalikes():
    """Against the cheapest study there is, which the check is part of."""
    for people, features in ((210, 197), (2000, 197), (5000, 20), (10_000, 197)):
        cohort, times = simulated(people, features, classes=2), 5 if people < 1000 else 1
        study = seconds(partial(evaluate, cohort), times)
        yield f"look-alike check, {people} × {features}", seconds(partial(check, cohort), 3), "the study", study


def run(large=False):
    application()
    warm_up().join()
    yield from mri.study("MRI study, bench.csv", mri.BENCH, 11)
    yield next(mri.large_study(mri.script_in_part))
    yield from live.tutorial("mri-paper", "Table 3")
    yield from mri.permutations(mri.BENCH, 200)
    wide, tall = simulated(2000, 197, classes=2), simulated(5000, 20, classes=2)
    ours = seconds(partial(Pipeline([SVMRFE()]), wide), 3)
    yield "SVM-RFE, 2,000 × 197", ours, "linear RFECV", sizes.peer_seconds("SVMRFE", wide, 1)
    yield "Accuracy Table, 5,000 × 20", seconds(partial(sizes.WORK["AccuracyTable"], tall)), "", None
    yield "the same with a tuned C", seconds(partial(evaluate, tall, learners=[SVM(C=None)])), "", None
    yield freesurfer.group_table(10_000)
    yield from robust_svm.on_two_cores()
    yield from robust_svm.against_cvxpy(28, literally=True)
    yield from lookalikes()
    yield from start.first_numbers()

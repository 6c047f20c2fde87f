import numpy as np
import pytest

from orangecontrib.dementia import IncompleteRF, KNNClusters, LaplacianSVM, Pipeline, RemoveCovariates, RobustSVM
from orangecontrib.dementia.widgets.owincompleterf import OWIncompleteRF
from orangecontrib.dementia.widgets.owknnclusters import OWKNNClusters
from orangecontrib.dementia.widgets.owlaplaciansvm import OWLaplacianSVM
from orangecontrib.dementia.widgets.owrobustsvm import OWRobustSVM
from tests.widgets.confounded import confounded
from tests.workbench import messages


def chain(bench, kind, data, **settings):
    clusters, svm = bench.make(kind, **settings), bench.make(OWRobustSVM)
    bench.send(clusters.Inputs.data, data)
    bench.send(svm.Inputs.clusters, bench.output(clusters.Outputs.clusters))
    return clusters, svm


def probabilities(model, table):
    return model(table, model.Probs)


@pytest.mark.parametrize(
    ("kind", "settings", "recipe"),
    [
        (OWIncompleteRF, {"trees": 7, "depth": 2}, IncompleteRF(7, 2)),
        (OWKNNClusters, {"neighbours": 2}, KNNClusters(2)),
    ],
)
def test_the_plain_chain_gives_the_model_of_the_python_api(bench, kind, settings, recipe):
    cohort = confounded(unlabelled=0.5)
    _, svm = chain(bench, kind, Pipeline([RemoveCovariates()], cohort), **settings)
    expected = RobustSVM(recipe, pipeline=Pipeline([RemoveCovariates()]))(cohort)
    np.testing.assert_allclose(probabilities(bench.output(svm.Outputs.model), cohort), probabilities(expected, cohort))


def test_a_leafs_rule_picks_out_its_scans(bench):
    cohort = confounded(unlabelled=0.5)
    forest = bench.make(OWIncompleteRF, tree=4)
    bench.send(forest.Inputs.data, cohort)
    assert len(forest.view.sheet.rows) == 4
    for place, (*counts, rule) in enumerate(forest.view.sheet.rows):
        inside = np.ones(60, bool)
        for name, sign, threshold in map(str.split, rule.split(" and ")):
            inside &= (cohort.get_column(name) > float(threshold)) == (sign == ">")
        # The rule's thresholds are rounded.
        assert sum(map(int, counts)) == pytest.approx(inside.sum(), abs=2)
        forest.view.selectRow(place)
        assert len(forest.rings.data) == sum(map(int, counts))


@pytest.mark.parametrize("depth", [1, 2, 6])
def test_every_scan_is_in_one_leaf_at_any_depth(bench, depth):
    forest = bench.make(OWIncompleteRF, depth=depth, trees=2, tree=9)
    bench.send(forest.Inputs.data, confounded())
    assert sum(int(count) for row in forest.view.sheet.rows for count in row[:-1]) == 60


def test_knn_clusters_say_when_there_is_nothing_to_gather(bench):
    widget = bench.make(OWKNNClusters)
    bench.send(widget.Inputs.data, confounded())
    assert "plain linear SVM" in messages(widget, "Information")


def test_the_largest_weight_is_the_planted_one_for_every_pair(bench):
    _, svm = chain(bench, OWIncompleteRF, confounded(90, ("HC", "MCI", "AD")))
    scores = bench.output(svm.Outputs.scores)
    assert scores.domain.attributes[0].name == "Weight, HC vs AD"
    assert scores.X.argmin(axis=0).tolist() == np.abs(scores.X).argmax(axis=0).tolist() == [0, 0, 0]
    assert (svm.view.sheet.rows[0][0], svm.pairs.count()) == ("f0", 3)


def test_the_ellipses_of_separable_classes_touch_the_margins(bench):
    _, svm = chain(bench, OWIncompleteRF, confounded(disease=6))
    lines = svm.insight.picture["HC vs AD"].lines
    assert (np.nanmax(lines[0][:, 0]), np.nanmin(lines[1][:, 0])) == pytest.approx((-1, 1), abs=0.005)


def test_two_different_cohorts_are_refused_and_unlabelled_data_is_suggested(bench):
    _, svm = chain(bench, OWIncompleteRF, confounded())
    bench.send(svm.Inputs.data, confounded(seed=1))
    assert "Unlabelled Data" in messages(svm)
    assert bench.output(svm.Outputs.learner) is None and bench.output(svm.Outputs.scores) is None
    bench.send(svm.Inputs.data, None)
    assert not messages(svm) and bench.output(svm.Outputs.model) is not None


@pytest.mark.parametrize(("kind", "learner"), [(OWRobustSVM, RobustSVM), (OWLaplacianSVM, LaplacianSVM)])
def test_only_undiagnosed_scans_are_taken_from_unlabelled_data(bench, kind, learner):
    cohort, extra = confounded(), confounded(unlabelled=0.5, seed=1)
    widget = bench.make(kind)
    bench.send(widget.Inputs.data, cohort)
    alone = probabilities(bench.output(widget.Outputs.model), cohort)
    bench.send(widget.Inputs.unlabelled, extra)
    found = probabilities(bench.output(widget.Outputs.model), cohort)
    assert "Used 30 of the 60" in messages(widget, "Warning")
    np.testing.assert_allclose(found, probabilities(learner(unlabelled=extra[30:])(cohort), cohort))
    assert not np.allclose(found, alone)

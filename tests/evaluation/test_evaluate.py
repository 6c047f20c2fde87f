import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import DiscreteVariable, Domain, Table
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score, roc_auc_score

from orangecontrib.dementia import (
    SVM,
    ComBat,
    CorrelationFilter,
    DementiaError,
    ICVNormalize,
    OVOVote,
    Pipeline,
    RFFilter,
    evaluate,
    sweep,
)
from orangecontrib.dementia.evaluation.sweep import parse_values
from orangecontrib.dementia.methods.solvers import forest
from orangecontrib.dementia.pipeline.cache import SHARED, Cache
from tests.cohorts import SELECTIONS, brains, edited, make_table, noise, put, without

ICV = Pipeline([ICVNormalize()])


def test_rows_come_by_pipeline_then_learner_then_problem():
    table = evaluate(brains((15, 15, 15)), [ICV, SELECTIONS[1]], [SVM(), SVM("linear"), OVOVote([ICV])], folds=3).table
    assert list(table["problem"][:4]) == ["HC vs MCI", "HC vs AD", "MCI vs AD", "all"]
    assert list(table["n"][:4]) == [30, 30, 30, 45]
    assert list(zip(table["pipeline"][::4], table["learner"][::4], strict=True)) == [
        ("ICV (regression)", "SVM"),
        ("ICV (regression)", "Linear SVM"),
        ("Corr < 0.9 + RF > 0.5", "SVM"),
        ("Corr < 0.9 + RF > 0.5", "Linear SVM"),
        ("ICV (regression)", "OVO Vote (SVM)"),
    ]


@pytest.mark.parametrize("sizes", [(17, 41), (14, 22, 31)])
def test_metrics_equal_scikit_learns_with_auc_fold_by_fold(sizes):
    cell = evaluate(noise(sizes, effect=0.8), folds=4).cell()
    folds = [cell.outcome.where(cell.outcome.folds == fold) for fold in range(4)]
    pair = len(sizes) == 2
    expected = {
        "accuracy": lambda o: accuracy_score(o.truth, o.predicted),
        "balanced_accuracy": lambda o: balanced_accuracy_score(o.truth, o.predicted),
        "sensitivity": lambda o: recall_score(o.truth, o.predicted, average="binary" if pair else "macro"),
        "specificity": lambda o: np.mean(
            [recall_score(o.truth != k, o.predicted != k) for k in range(pair, len(sizes))]
        ),
        "auc": lambda o: roc_auc_score(o.truth, o.probabilities[:, 1] if pair else o.probabilities, multi_class="ovo"),
    }
    for name, metric in expected.items():
        parts = folds if name == "auc" else [cell.outcome]
        assert cell.estimates[name].value == pytest.approx(np.mean([metric(part) for part in parts])), name
    assert cell.majority == pytest.approx(max(sizes) / sum(sizes))


def test_numbers_do_not_depend_on_threads_cache_or_row_order(monkeypatch):
    cohort = brains((20, 20, 20))
    first = evaluate(cohort, SELECTIONS, folds=3).table
    assert first.equals(evaluate(cohort, SELECTIONS, folds=3).table)
    SHARED.clear()
    monkeypatch.setenv("ORANGE_DEMENTIA_THREADS", "1")
    assert first.equals(evaluate(cohort, SELECTIONS, folds=3).table)
    assert not first.equals(evaluate(cohort, SELECTIONS, folds=3, seed=1).table)
    both = evaluate(cohort, [Pipeline([], cohort), Pipeline([], cohort[::-1])], folds=3).table
    assert list(both["auc"][:4]) == list(both["auc"][4:])


def test_a_shared_prefix_is_fitted_once_and_a_new_threshold_grows_no_forest(monkeypatch):
    grown, importance = [], forest.importance
    monkeypatch.setattr(forest, "importance", lambda *args: grown.append(1) or importance(*args))
    cohort = noise(seed=901, effect=1)
    evaluate(cohort, SELECTIONS, folds=5)
    strict = evaluate(cohort, [Pipeline([CorrelationFilter(), RFFilter(top=2)])], folds=5)
    assert len(grown) == 5
    assert strict.table["n_features"][0] == 2


def test_the_cache_is_bounded():
    cache = Cache(most_bytes=50_000)
    assert [cache.get(bytes([k]), lambda k=k: k) for k in range(200)] == list(range(200))
    assert cache.bytes <= 50_000
    assert (cache.get(bytes([199]), lambda: "new"), cache.get(bytes([0]), lambda: "new")) == (199, "new")


def test_sparse_features_then_sparse_subjects_are_left_out_of_every_row_and_named():
    cohort = edited(brains(), X=put((slice(13), 4), np.nan), metas=put((7, 1), 0))
    cohort = edited(edited(cohort, X=put((20, slice(9)), np.nan)), X=put((30, 0), np.inf))
    result = evaluate(cohort, [Pipeline(), ICV], folds=3)
    assert list(result.table["n"]) == [58, 58]
    assert list(result.table["n_features"]) == [17, 17]
    said = " ".join(result.warnings)
    assert all(words in said for words in ("lh_precuneus_volume", "S020", "S007", "1 missing value"))


def test_unlabelled_scans_are_never_scored():
    assert evaluate(edited(brains(), Y=put(slice(0, 60, 6), np.nan)), folds=3).table["n"][0] == 50


def test_controls_are_the_negative_class_even_in_an_alphabetical_table():
    cohort = noise((10, 20), effect=1)
    alphabetical = make_table(cohort.X, 1 - cohort.Y, ("AD", "HC"))
    assert evaluate(alphabetical).table.equals(evaluate(cohort).table)


@pytest.mark.parametrize(
    ("cohort", "words"),
    [
        (brains((30, 0)), "same diagnosis"),
        (brains((30, 1)), "AD has 1 person"),
        (without(brains(), "Diagnosis"), "No scan has a diagnosis"),
        (edited(brains(), X=put(slice(None), 0.1)), "same value for everyone"),
        (make_table(np.ones((10_001, 1)), np.arange(10_001) % 2), "limits"),
    ],
)
def test_a_cohort_that_cannot_be_scored_says_why(cohort, words):
    with pytest.raises(DementiaError, match=words):
        evaluate(cohort)


def test_a_class_of_three_gives_three_folds():
    result = evaluate(brains((30, 3)), SELECTIONS, [OVOVote(SELECTIONS)])
    assert result.study.folds == 3
    assert result.table["auc"].notna().all()


def test_inputs_with_other_scans_are_refused_by_name():
    one, other = brains(), brains((5, 5), prefix="T")
    one.name, other.name = "here", "there"
    with pytest.raises(DementiaError, match=r"'here'.*'there'.*Test Data"):
        evaluate(one, [Pipeline([], one), Pipeline([], other)])


def test_the_vote_chooses_between_two_sets_of_features():
    cohort = brains((25, 25), effect=2.5)
    ill, well = (
        cohort.transform(Domain(part, cohort.domain.class_var, cohort.domain.metas))
        for part in (cohort.domain.attributes[:3], cohort.domain.attributes[12:])
    )
    table = evaluate(cohort, [well, ill], [OVOVote([well, ill])], folds=5).table
    assert list(table["n_features"]) == [6, 3, 3]
    assert table["auc"][2] == table["auc"][1] > 0.8


def test_a_votes_candidates_that_start_alike_score_as_they_do_alone():
    cohort = brains((15, 15, 15), effect=0.6)
    starts, ends = ([], [ICVNormalize("divide")]), ([], [RFFilter(0.5)], [RFFilter(1.5)], [RFFilter(top=2)])
    pipelines = [Pipeline([*start, CorrelationFilter(), *end]) for start in starts for end in ends]

    def contest(*candidates):
        SHARED.clear()
        setup = OVOVote(candidates).setup(cohort)
        found = setup.recipe.contest(setup.everyone(), (0, 2))
        return list(zip(found.accuracies.round(12), found.features, strict=True))

    together = contest(*pipelines)
    assert together == [contest(each)[0] for each in pipelines]
    assert len(set(together)) > 4


def test_oranges_own_learner_takes_a_row_with_or_without_its_own_pipeline():
    cohort, chosen = noise(effect=1.5), Pipeline([RFFilter(top=3)])
    table = evaluate(
        cohort, [chosen], [LogisticRegressionLearner(), LogisticRegressionLearner(preprocessors=chosen)]
    ).table
    assert list(table["n_features"]) == [3, 3]
    assert table["auc"][0] == table["auc"][1] > 0.9


def test_a_category_can_be_a_feature():
    cohort = noise(p=2)
    marker = cohort.add_column(DiscreteVariable("APOE", ("e2", "e3", "e4")), cohort.Y * 2)
    assert evaluate(marker).table["auc"][0] == 1


class TestSecondCohort:
    cohort, test = brains(), brains((10, 10), seed=1, prefix="T")

    def test_is_scored_as_the_model_would_predict_it(self):
        table = evaluate(self.cohort, [ICV], test=self.test).table
        predicted = SVM(pipeline=ICV)(self.cohort)(self.test)
        assert table["test_accuracy"][0] == pytest.approx(np.mean(predicted == self.test.Y))
        assert table["test_n"][0] == 20

    def test_diagnoses_match_by_meaning(self):
        other = brains((10, 10), seed=1, prefix="T", classes=("ad", "CN"))
        other = edited(other, Y=put(slice(None), 1 - other.Y))
        assert evaluate(self.cohort, test=other).table.equals(evaluate(self.cohort, test=self.test).table)

    def test_people_from_training_are_refused_by_name(self):
        with pytest.raises(DementiaError, match="S002 and S003"):
            evaluate(self.cohort, test=Table.concatenate([self.cohort[2:4], self.test]))

    def test_a_rescan_from_another_source_is_refused(self):
        again = brains()
        rescan = edited(again, X=put(slice(None), again.X * np.random.default_rng(0).normal(1, 0.01, again.X.shape)))
        with pytest.raises(DementiaError, match="60 people are also in the training"):
            evaluate(self.cohort, test=rescan)

    def test_two_sources_may_both_have_a_subject_23(self):
        for seed in range(2, 30):
            assert evaluate(self.cohort, folds=2, test=brains(seed=seed)).table["test_n"][0] == 60

    def test_lacking_features_is_an_error_until_training_takes_the_shared_ones(self):
        fewer = without(self.test, "lh_insula_thickness")
        with pytest.raises(DementiaError, match=r"Test Data: .*lh_insula_thickness"):
            evaluate(self.cohort, test=fewer)
        assert evaluate(self.cohort, test=fewer, shared_features=True).table["test_n_features"][0] == 17

    def test_a_new_site_is_aligned_by_controls_that_no_row_scores(self):
        rows = [Pipeline(), Pipeline([ComBat()])]
        elsewhere = brains((24, 20), seed=3, prefix="T", Site=["East"] * 44)
        elsewhere = edited(elsewhere, X=put(slice(None), elsewhere.X * 1.2))
        table = evaluate(self.cohort, rows, test=elsewhere).table
        assert list(table["test_n"]) == [32, 32]
        assert table["test_balanced_accuracy"][1] > table["test_balanced_accuracy"][0] + 0.1
        with pytest.raises(DementiaError, match="East"):
            evaluate(self.cohort, rows, test=elsewhere[15:])


def test_leaving_a_site_out_trains_on_the_others():
    cohort = brains(Site=np.tile(["A", "B", "C"], 20))
    study = evaluate(cohort, by_site=True).study
    sites = study.cohort.sites
    assert [(set(sites[each.test]), len(set(sites[each.train]))) for each in study.cohort.splits] == [
        ({site}, 2) for site in "ABC"
    ]
    with pytest.raises(DementiaError, match="two or more sites"):
        evaluate(brains(Site=["A"] * 60), by_site=True)


def test_a_sweep_gives_what_evaluate_gives_at_each_point():
    cohort = noise(effect=1)
    table = sweep(cohort, {"RFFilter.top": [2, 10], "labelled": [0.5, 1]}, Pipeline([RFFilter()]), folds=3)
    assert list(table["n_features"]) == [2, 2, 10, 10]
    assert table["auc"][2] == evaluate(cohort, [Pipeline([RFFilter(top=10)])], folds=3, labelled=0.5).table["auc"][0]
    with pytest.raises(DementiaError, match=r"Choose from .*RFFilter\.threshold"):
        sweep(cohort, {"depth": [1]}, Pipeline([RFFilter()]))


@pytest.mark.parametrize("text", ["0.5, 1, 2", "0,5; 1; 2", "0,5 1 2", "0,5, 1, 2", "0.5,1,2", "2 50% 1,"])
def test_a_sweeps_values_may_be_typed_in_any_usual_way(text):
    assert parse_values(text) == [0.5, 1, 2]

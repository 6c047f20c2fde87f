"""A model meets new tables: it predicts them rightly, or says why it cannot."""

import copy
import pickle

import numpy as np
import pytest
from Orange.base import Model
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.dementia import SVM, CorrelationFilter, DementiaError, ICVNormalize, OVOVote, Pipeline, RFFilter
from tests.cohorts import brains, edited, noise, put, without

FILTERS = Pipeline([ICVNormalize(), CorrelationFilter(), RFFilter()])
COHORT, NEW = brains((30, 30, 30), effect=2), brains((8, 8, 8), seed=1, effect=2, prefix="T")


@pytest.fixture(scope="module", params=["ours", "Orange's"])
def model(request):
    learner = (
        OVOVote([FILTERS, Pipeline()]) if request.param == "ours" else LogisticRegressionLearner(preprocessors=FILTERS)
    )
    return pickle.loads(pickle.dumps(learner(COHORT)))


def scaled(table, columns, factor):
    return edited(table, X=put((slice(None), columns), table.X[:, columns] * factor))


def test_a_saved_model_predicts_another_cohort_and_its_label_is_its_likeliest():
    model = pickle.loads(pickle.dumps(OVOVote([FILTERS])(COHORT)))
    values, probabilities = model(NEW, Model.ValueProbs)
    assert np.mean(values == NEW.Y) > 0.8
    np.testing.assert_array_equal(values, probabilities.argmax(axis=1))


def test_a_patient_gets_the_same_answer_alone_as_in_a_batch_in_any_column_order(model):
    reordered = NEW.transform(Domain(NEW.domain.attributes[::-1], None, NEW.domain.metas[::-1]))
    alone = np.vstack([model(reordered[k : k + 1], Model.Probs) for k in range(len(NEW))])
    np.testing.assert_allclose(alone, model(NEW, Model.Probs), atol=1e-9)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (without(NEW, "lh_entorhinal_volume"), "lacks 1 feature.*lh_entorhinal_volume"),
        (edited(NEW, X=put((slice(None), 0), np.nan)), "lacks 1 feature.*lh_entorhinal_volume"),
        (without(NEW, "eTIV"), "intracranial volume"),
        (edited(NEW, metas=put((3, 1), np.nan)), "no intracranial volume.*T003"),
        (scaled(NEW, slice(12), 1e-3), "another scale"),
        (scaled(NEW[:1], slice(12), 1e-3), "another scale"),
        (scaled(NEW, slice(12), 2), "another scale"),
        (scaled(NEW, slice(12, 18), 10), "another scale.*thickness"),
        (scaled(NEW, 5, 8), "another scale.*rh_precuneus_volume"),
    ],
)
def test_a_table_that_would_be_misread_is_refused_with_the_cause(model, table, words):
    with pytest.raises(DementiaError, match=words):
        model(table)


def test_noise_on_another_scale_is_refused_and_a_small_batch_is_not():
    model, new = SVM()(noise()), noise(seed=1)
    assert all(len(model(new[k : k + 2])) == 2 for k in range(0, 60, 2))
    for factor in (1000, 0.001):
        with pytest.raises(DementiaError, match="another scale"):
            model(scaled(new, slice(None), factor))


def test_head_size_in_litres_and_names_from_r_change_nothing():
    model = SVM(pipeline=FILTERS)(COHORT)
    litres = edited(NEW, metas=put((slice(None), 1), NEW.metas[:, 1] / 1e6))
    names = [ContinuousVariable(each.name.replace("_", ".")) for each in NEW.domain.attributes]
    renamed = Table.from_numpy(Domain(names, NEW.domain.class_var, NEW.domain.metas), NEW.X, NEW.Y, litres.metas)
    np.testing.assert_allclose(model(renamed, Model.Probs), model(NEW, Model.Probs), atol=1e-9)


def test_features_made_with_other_settings_are_refused():
    one, other = noise(), noise(seed=1)
    one.domain[0].attributes["processing"], other.domain[0].attributes["processing"] = "registered", "as they are"
    with pytest.raises(DementiaError, match=r"as they are.*registered"):
        SVM()(one)(other)


def test_answers_come_in_the_new_tables_own_diagnoses():
    other = brains((8, 8, 8), seed=1, effect=2, classes=("ad", "MCI", "CN"))
    model = SVM()(COHORT)
    np.testing.assert_array_equal(model(other), 2 - model(NEW))


def test_a_saved_model_holds_no_subject_no_table_and_no_estimator_of_another_library():
    saved = pickle.dumps(OVOVote([Pipeline(FILTERS.steps, COHORT)])(COHORT))
    assert [word for word in (b"S001", b"sklearn", b"Orange.data.table") if word in saved] == []


def test_a_pipeline_is_immutable_and_its_copies_have_no_cohort():
    step = RFFilter()
    pipeline = Pipeline([step], COHORT)
    step.threshold = pipeline.steps[0].threshold = 9
    assert pipeline.label() == "RF > 0.5"
    assert [each.cohort for each in (copy.copy(pipeline), copy.deepcopy(pipeline))] == [None, None]
    with pytest.raises(AttributeError):
        pipeline.cohort = None


def test_a_fitted_pipelines_domain_applies_it_to_new_rows():
    reduced = Pipeline([ICVNormalize()])(COHORT)
    domain = pickle.loads(pickle.dumps(reduced.domain))
    assert domain == reduced.domain
    np.testing.assert_allclose(NEW.transform(domain).X[:, 0], NEW.X[:, 0] / NEW.get_column("eTIV"))
    np.testing.assert_array_equal(NEW.transform(domain).X[:, 12:], NEW.X[:, 12:])
    assert NEW[:0].transform(domain).X.shape == (0, 18)
    np.testing.assert_allclose(
        SVM()(reduced)(NEW, Model.Probs), SVM(pipeline=Pipeline([ICVNormalize()]))(COHORT)(NEW, Model.Probs), atol=1e-6
    )


def test_normalising_twice_is_refused():
    once = Pipeline([ICVNormalize()])
    for attempt in (
        lambda: SVM(pipeline=once)(COHORT)(once(NEW)),
        lambda: once(once(COHORT)),
        lambda: once.then(ICVNormalize("regress"))(COHORT),
    ):
        with pytest.raises(DementiaError, match="twice"):
            attempt()


def test_a_preview_that_saw_the_diagnosis_has_no_class():
    preview = FILTERS.fit(COHORT).table(as_preview=True)
    assert preview.domain.class_var is None
    np.testing.assert_array_equal(preview.get_column("Diagnosis"), COHORT.Y)

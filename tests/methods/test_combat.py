import numpy as np
import pandas as pd
import pytest

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.methods.combat import ComBat
from orangecontrib.dementia.methods.protocol import Context


@pytest.fixture
def reference(data):
    table = pd.read_csv(data / "reference" / "combat_input.csv")
    X = table.filter(like="x0").join(table.filter(like="x1")).to_numpy()
    site, age, sex = table.site.to_numpy(object), table.age.to_numpy(), table.sex.map("FM".__getitem__)
    return X, Context.of(X, site=site, age=age, sex=sex.to_numpy(object))


def cohort(sizes, features=20, seed=0):
    """Site k adds k to every feature and multiplies the noise by 1 + k/2."""
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    age = random.normal(70, 8, len(site))
    noise = random.normal(size=(len(site), features))
    X = 10 - 0.05 * age[:, None] + site[:, None] + noise * (1 + site[:, None] / 2)
    return X, Context.of(X, site=np.array(list("ABCDEFGH"), object)[site], age=age)


def harmonize(X, context, **settings):
    return ComBat(**settings).fit(X, context=context).transform(X, context)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("nocov", {}),
        ("age_sex", {"covariates": ["age", "sex"]}),
        ("age_sex_meanonly", {"covariates": ["age", "sex"], "means_only": True}),
        ("age_sex_refA", {"covariates": ["age", "sex"], "reference": "A"}),
    ],
)
def test_gives_the_values_of_sva(data, reference, name, settings):
    expected = pd.read_csv(data / "reference" / f"combat_sva_{name}.csv")
    np.testing.assert_allclose(harmonize(*reference, **settings), expected, rtol=0, atol=1e-4)


def test_new_people_get_the_values_of_neuroharmonize(data, reference):
    X, context = reference
    expected = pd.read_csv(data / "reference" / "combat_neuroharmonize_heldout.csv", index_col="row0")
    held = np.arange(len(X)) % 4 == 0
    combat = ComBat(covariates=["age", "sex"]).fit(X[~held], context=context.rows(~held))
    np.testing.assert_allclose(combat.transform(X[held], context.rows(held)), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("features", [1, 2, 20])
def test_sites_end_alike_and_the_age_effect_stays(features):
    X, context = cohort([600, 600, 600], features)
    sites = harmonize(X, context, covariates=["age"]).reshape(3, 600, features)
    assert np.ptp(sites.mean(axis=(1, 2))) < 0.1
    assert np.ptp(sites.std(axis=(1, 2))) < 0.1
    assert np.polyfit(context.columns["age"], sites.mean(axis=2).ravel(), 1)[0] == pytest.approx(-0.05, abs=0.012)


def test_a_person_gets_the_same_values_alone_as_in_a_batch():
    X, context = cohort([20, 20])
    combat = ComBat(covariates=["age"]).fit(X, context=context)
    alone = combat.transform(X[[25]], context.rows(np.array([25])))
    np.testing.assert_allclose(alone[0], combat.transform(X, context)[25])


def test_constant_features_stay_constant_and_change_no_other():
    X, context = cohort([20, 30])
    padded = harmonize(np.column_stack([X, np.zeros(50), np.full(50, 0.1)]), context, covariates=["age"])
    np.testing.assert_allclose(padded[:, -2:], [[0, 0.1]] * 50, rtol=0, atol=1e-15)
    np.testing.assert_allclose(padded[:, :-2], harmonize(X, context, covariates=["age"]))


def test_a_feature_that_only_names_the_site_no_longer_does():
    X, context = cohort([20, 30])
    X[:, 0] = context.columns["site"] == "B"
    np.testing.assert_allclose(harmonize(X, context)[:, 0], 0.6)


def test_one_site_is_left_as_it_is():
    X, context = cohort([30])
    np.testing.assert_array_equal(harmonize(X, context, covariates=["age"]), X)


def test_a_site_of_one_person_is_shifted_and_not_flattened():
    X, context = cohort([40, 40, 0, 0, 1], features=200)
    result = harmonize(X, context)
    assert abs(result[-1].mean() - result[:-1].mean()) < 0.1
    assert result[-1].std() > 0.3


def test_a_site_for_every_person_is_refused():
    with pytest.raises(DementiaError, match="names the site"):
        harmonize(*cohort([1] * 8))


def test_a_covariate_that_the_site_gives_away_is_named():
    X, context = cohort([20, 20])
    context.columns["tesla"] = np.repeat([1.5, 3.0], 20)
    with pytest.raises(DementiaError, match="“tesla” is confounded with “site”"):
        harmonize(X, context, covariates=["age", "tesla"])


def test_covariates_that_add_nothing_change_nothing():
    X, context = cohort([20, 20])
    context.columns.update(sex=np.full(40, "F", object), born=2020 - context.columns["age"], tesla=np.full(40, 0.1))
    result = harmonize(X, context, covariates=["sex", "tesla", "age", "born"])
    np.testing.assert_allclose(result, harmonize(X, context, covariates=["age"]))


def test_an_unknown_reference_site_is_named():
    with pytest.raises(DementiaError, match=r"“Z” is not among the training sites \(A and B\)"):
        harmonize(*cohort([20, 20]), reference="Z")


def test_a_new_site_is_aligned_by_its_controls_and_keeps_its_disease():
    X, context = cohort([200, 200, 200], features=50)
    site = context.columns["site"]
    ill = np.arange(600) % 10 < np.where(site == "C", 8, 2)
    X[ill] -= 1.0
    context.controls[:] = ~ill
    new = site == "C"
    result = ComBat(covariates=["age"]).fit(X[~new], context=context.rows(~new)).transform(X, context)
    assert result[new & ~ill].mean() == pytest.approx(result[~new & ~ill].mean(), abs=0.15)
    assert result[new & ~ill].std() == pytest.approx(result[~new & ~ill].std(), rel=0.1)
    assert result[new & ill].mean() < result[new & ~ill].mean() - 0.4


@pytest.mark.parametrize(("ours", "theirs", "cause"), [(20, 9, "it has 9"), (3, 10, "training had 3")])
def test_a_new_site_with_too_few_controls_is_refused(ours, theirs, cause):
    X, context = cohort([20, 20, 20])
    context.controls[:ours] = context.controls[40 : 40 + theirs] = True
    combat = ComBat().fit(X[:40], context=context.rows(np.arange(40)))
    with pytest.raises(DementiaError, match=f"Site “C”.*{cause}"):
        combat.transform(X, context)

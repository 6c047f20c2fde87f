"""Small simulated cohorts with a planted truth."""

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.dementia import SVMRFE, CorrelationFilter, Pipeline, RFFilter

SELECTIONS = [Pipeline([CorrelationFilter(), *rest]) for rest in ([], [RFFilter()], [SVMRFE()], [RFFilter(), SVMRFE()])]


def make_table(X, y, classes=("HC", "AD"), names=None, **metas):
    """Metas of text become strings, and the rest numbers. A negative label is no diagnosis."""
    names = names or [f"f{j}" for j in range(X.shape[1])]
    kinds = [StringVariable if np.asarray(each).dtype.kind in "UO" else ContinuousVariable for each in metas.values()]
    domain = Domain(
        [ContinuousVariable(name) for name in names],
        DiscreteVariable("Diagnosis", classes),
        [kind(name) for kind, name in zip(kinds, metas, strict=True)],
    )
    columns = np.array([list(each) for each in metas.values()], dtype=object).reshape(len(metas), len(X)).T
    return Table.from_numpy(domain, np.array(X, float), np.where(np.asarray(y) < 0, np.nan, y), columns)


def noise(sizes=(30, 30), p=40, seed=0, effect=0.0):
    """Standard normal features. The first three move by `effect` with each class."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), p))
    X[:, :3] += effect * y[:, None]
    return make_table(X, y, ("HC", "AD") if len(sizes) == 2 else ("HC", "MCI", "AD"))


def brains(sizes=(30, 30), seed=0, effect=1.5, classes=None, prefix="S", **metas):
    """Twelve volumes that follow head size, and six thicknesses. The first three volumes shrink with disease."""
    random = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    icv, z = random.normal(1.5e6, 1.2e5, len(y)), random.normal(size=(len(y), 18))
    z[:, :3] -= effect * y[:, None]
    X = np.column_stack([4000 * (1 + 0.08 * z[:, :12]) * (icv[:, None] / 1.5e6), 2.5 + 0.15 * z[:, 12:]])
    regions = ["entorhinal", "fusiform", "precuneus", "cuneus", "insula", "lingual"]
    names = [f"{side}_{region}_volume" for region in regions for side in ("lh", "rh")]
    names += [f"lh_{region}_thickness" for region in regions]
    usual = {
        "Subject": [f"{prefix}{k:03}" for k in range(len(y))],
        "eTIV": icv,
        "Age": random.normal(72, 6, len(y)),
        "Sex": random.choice(["F", "M"], len(y)),
        "Site": np.array(["North", "South"])[np.arange(len(y)) % 2],
    }
    return make_table(
        X, y, classes or (("HC", "AD") if len(sizes) == 2 else ("HC", "MCI", "AD")), names, **usual | metas
    )


def edited(table, **changes):
    """A copy whose arrays `X`, `Y` or `metas` went through a function that edits them in place."""
    table = table.copy()
    with table.unlocked():
        for name, change in changes.items():
            change(getattr(table, name))
    return table


def put(index, value):
    return lambda array: array.__setitem__(index, value)


def without(table, *names):
    domain = table.domain
    keep = lambda variables: [each for each in variables if each.name not in names]  # noqa: E731
    return table.transform(Domain(keep(domain.attributes), keep(domain.class_vars), keep(domain.metas)))


def from_csv(path, diagnosis):
    frame = pd.read_csv(path)
    y, classes = pd.factorize(frame.pop(diagnosis))
    return make_table(frame.to_numpy(), y, tuple(classes), list(frame))

"""A simulated cohort with a planted disease, age effect and site effect."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table


def confounded(people=60, classes=("HC", "AD"), unlabelled=0.0, disease=2.5, seed=0):
    """Disease lowers f0, age lowers f1, and the site "<b>B" raises f2. MMSE nearly is the diagnosis."""
    random = np.random.default_rng(seed)
    y, site, sex = np.arange(people) % len(classes), random.integers(2, size=people), random.integers(2, size=people)
    age, X = random.normal(72, 8, people), random.normal(10, 1, (people, 8))
    X[:, :3] += np.column_stack([-disease * y, -0.2 * (age - 72), 3 * site])
    metas = [
        StringVariable("Subject"),
        ContinuousVariable("Age"),
        DiscreteVariable("Sex", ("F", "M")),
        DiscreteVariable("Centre", ("A", "<b>B")),
        ContinuousVariable("MMSE"),
    ]
    columns = [[f"S{seed}-{row}" for row in range(people)], age, sex, site, 29 - 4 * y + random.normal(size=people)]
    domain = Domain([ContinuousVariable(f"f{k}") for k in range(8)], DiscreteVariable("Diagnosis", classes), metas)
    shown = np.where(np.arange(people) < (1 - unlabelled) * people, y, np.nan)
    return Table.from_numpy(domain, X, shown, np.array(columns, dtype=object).T)

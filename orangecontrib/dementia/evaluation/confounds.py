"""Is it age, sex, the site or head size? The reference row, and the warning about sites."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table
from scipy.stats.contingency import chi2_contingency, crosstab

from orangecontrib.dementia.errors import DementiaError, listing
from orangecontrib.dementia.evaluation.rows import Entry
from orangecontrib.dementia.learners.supervised import SVM
from orangecontrib.dementia.pipeline import columns
from orangecontrib.dementia.pipeline.intake import MOST_MISSING

#: Cramér's V from which a site nearly decides the diagnosis. Two sites at 75:25 and 25:75 reach it.
DECISIVE = 0.5


def known(table: Table, name: str) -> np.ndarray | None:
    """The column for "age", "sex", "site" or "icv", if the cohort has one with more than one value."""
    try:
        column = columns.other_column(table, name)
    except DementiaError:
        return None
    useful = len(set(column[~columns.is_missing(column)])) > 1 and (name != "age" or column.dtype != object)
    return column if useful else None


def reference_entry(table: Table) -> Entry:
    """The paper's SVM on the confounds alone, with no measure of the brain's regions."""
    features: dict[str, np.ndarray] = {}
    used, labelled = [], ~np.isnan(table.Y)
    for name, title in (("age", "age"), ("sex", "sex"), ("site", "site"), ("icv", "ICV")):
        if (column := known(table, name)) is None or (missing := columns.is_missing(column))[
            labelled
        ].mean() > MOST_MISSING:
            continue
        used.append(title)
        if column.dtype == object:
            values = sorted(set(column[~missing]))
            features |= {f"{title}={value}": column == value for value in values[len(values) == 2 :]}
        else:
            features[title] = np.where(missing & ~labelled, np.nanmedian(column), column)  # Those are not read.
    if not features:
        raise DementiaError("The confound check needs a column for age, sex, site or ICV, and the cohort has none.")
    domain = Domain([ContinuousVariable(name) for name in features], table.domain.class_var)
    confounds = Table.from_numpy(domain, np.column_stack([*features.values()]), table.Y, attributes=table.attributes)
    return Entry(f"Reference: {listing(used)} alone", SVM(), confounds)


def site_cautions(sites: np.ndarray | None, y: np.ndarray, classes: Sequence[str]) -> list[str]:
    if sites is None:
        return []
    decided = [
        f"{classes[first]} vs {classes[second]}"
        for first, second in combinations(range(len(classes)), 2)
        if _association(sites[(rows := np.isin(y, (first, second)) & (sites != ""))], y[rows]) >= DECISIVE
    ]
    if not decided:
        return []
    return [
        f"The site nearly decides the diagnosis ({listing(decided)}), so the classifier may be recognising the "
        "scanner. Compare the matched AUC, and tick the confound check."
    ]


def _association(sites: np.ndarray, y: np.ndarray) -> float:
    """Cramér's V, less what so many sites would give by chance (Bergsma 2013)."""
    if len(set(sites)) < 2 or len(set(y)) < 2:
        return 0.0
    counts = crosstab(sites.astype(str), y).count
    chance = (len(counts) - 1) / (len(y) - 1)
    return float(np.sqrt(max(chi2_contingency(counts, correction=False).statistic / len(y) - chance, 0)))

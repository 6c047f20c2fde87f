"""Reads a table's features, its diagnosis, and the other columns that steps ask for."""

from collections.abc import Sequence

import numpy as np
from Orange.data import Table, Variable

from orangecontrib.dementia.cohort import diagnoses, roles
from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.cohort.roles import Role
from orangecontrib.dementia.errors import DementiaError, listing
from orangecontrib.dementia.methods.protocol import UNLABELLED, Step

MOST_CLASSES = 12
#: In `Table.attributes`: the steps that chose this table's features by its own diagnoses.
SEEN = "Features chosen by diagnosis"
_ROLES = {"icv": Role.ICV, "site": Role.SITE, "age": Role.AGE, "sex": Role.SEX}


def refuse_preview(table: Table) -> None:
    if steps := table.attributes.get(SEEN):
        raise DementiaError(
            f"This table is a Preview: its features were chosen on everyone's diagnosis ({steps}), so any score on it "
            "would be too high. Wire the stage's Pipeline output instead (double-click the wire to change it)."
        )


def class_names(table: Table) -> tuple[str, ...]:
    """The diagnoses that occur, in order. A later one is the positive class of a pair."""
    variable = table.domain.class_var
    if variable is None or not variable.is_discrete:
        return ()
    names = [variable.values[int(value)] for value in np.unique(table.Y[~np.isnan(table.Y)])]
    if not provenance(table).origin and list(variable.values) == sorted(variable.values):
        # Orange's File widget sorts by alphabet, which would make the controls the positive class against AD.
        names = diagnoses.in_order(names)
    return tuple(name for name in names if diagnoses.positions([name], names) == [names.index(name)])


def require_classes(table: Table) -> tuple[str, ...]:
    names, variable = class_names(table), table.domain.class_var
    if variable is not None and not variable.is_discrete:
        raise DementiaError(f"The diagnosis must be a category, but '{variable.name}' is a number.")
    if not names:
        refuse_preview(table)
        raise DementiaError("No scan has a diagnosis. Give the reader a subject sheet and choose its diagnosis column.")
    if len(names) == 1:
        raise DementiaError(f"Everyone has the same diagnosis ({names[0]}). A classifier needs two or more.")
    if len(names) > MOST_CLASSES:
        raise DementiaError(
            f"'{variable.name}' has {len(names)} different values, and the limit is {MOST_CLASSES}. "
            "Is it the diagnosis column?"
        )
    return names


def labels(table: Table, classes: Sequence[str]) -> np.ndarray:
    """Each row's position among `classes`, by meaning. Any other diagnosis is `UNLABELLED`."""
    variable = table.domain.class_var
    if variable is None or not variable.is_discrete:
        return np.full(len(table), UNLABELLED)
    places = np.array([*diagnoses.positions(variable.values, classes), UNLABELLED])
    return places[np.nan_to_num(table.Y, nan=-1).astype(int)]


def are_controls(y: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Controls go by their name. CDR 0 counts, but the first class of "MCI, AD" does not."""
    named = [diagnoses.meaning(name) in (diagnoses.CONTROL, "0", "0.0") for name in classes]
    return np.array([*named, False])[y]


def needed_columns(steps: Sequence[Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for step in steps for name in step.columns()))


def column_title(name: str) -> str:
    return "intracranial volume (eTIV or ICV)" if name == "icv" else name


def find_column(table: Table, name: str) -> Variable | None:
    """By its role, or else by its name in any letter case."""
    if name in _ROLES and (variable := roles.find(table, _ROLES[name])):
        return variable
    if name in table.domain:
        return table.domain[name]
    columns = (*table.domain.variables, *table.domain.metas)
    return next((column for column in columns if roles.plain_name(column.name) == roles.plain_name(name)), None)


def other_column(table: Table, name: str, as_text: bool = False) -> np.ndarray:
    """Floats with NaN, or text with "", where a value is missing."""
    variable = find_column(table, name)
    if variable is None:
        raise DementiaError(
            f"The data has no column for {column_title(name)}. "
            f"Its other columns are: {listing((meta.name for meta in table.domain.metas), 8) or 'none'}."
        )
    if variable in table.domain.class_vars:
        raise DementiaError(f"The diagnosis ('{variable.name}') cannot be a covariate: a new patient has none.")
    if name == "icv" and not variable.is_continuous:
        raise DementiaError(f"The intracranial volume column '{variable.name}' does not hold numbers.")
    if as_text or name == "site" or not variable.is_continuous:
        return roles.texts(table, variable)
    values = np.array(table.get_column(variable), dtype=float)
    values[np.isinf(values)] = np.nan
    return roles.icv_in_mm3(values) if name == "icv" else values


def is_missing(column: np.ndarray) -> np.ndarray:
    return column == "" if column.dtype == object else np.isnan(column)


def feature_names(variable: Variable) -> list[str]:
    """A category gives a column of 0 and 1 for each of its values; with two values, for the second alone."""
    return [f"{variable.name}={value}" for value in _indicated(variable)] if variable.is_discrete else [variable.name]


def feature_matrix(table: Table, found: Sequence[Variable], wanted: Sequence[Variable]) -> np.ndarray:
    """The table's columns `found`, coded as the variables `wanted` were."""
    places = {variable.name: place for place, variable in enumerate(table.domain.attributes)}
    X = np.asarray(table.X.toarray() if table.is_sparse() else table.X, dtype=float)
    columns = []
    for variable, model in zip(found, wanted, strict=True):
        if model.is_discrete:
            columns += _indicators(roles.texts(table, variable), model)
        elif not variable.is_continuous:
            raise DementiaError(f"The feature '{variable.name}' does not hold numbers here.")
        else:
            columns.append(X[:, places[variable.name]] if variable.name in places else table.get_column(variable))
    matrix = np.array(columns, dtype=float).reshape(len(columns), len(table)).T
    return np.where(np.isinf(matrix), np.nan, matrix)


def _indicated(variable: Variable) -> Sequence[str]:
    return variable.values[1:] if len(variable.values) == 2 else variable.values


def _indicators(texts: np.ndarray, model: Variable) -> list[np.ndarray]:
    if unknown := sorted(set(texts) - {"", *model.values}):
        raise DementiaError(f"'{model.name}' has the value {listing(unknown)}; training knew {listing(model.values)}.")
    return [np.where(texts == "", np.nan, texts == value) for value in _indicated(model)]

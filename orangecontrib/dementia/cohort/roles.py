"""The columns of a cohort that are not features, found by their role.

A reader marks a column with `mark`. A table from elsewhere has no marks, so the usual names count too.
"""

from enum import Enum

import numpy as np
from Orange.data import Table, Variable

from orangecontrib.dementia.tables.names import plain_name


class Role(Enum):
    """What a column says about a scan. The value lists its usual names, in lower case and without punctuation."""

    SUBJECT = (
        *("subject", "subjectid", "subjid", "participantid", "scanid", "id", "fsid", "mriid", "subj", "subid"),
        *("subjects", "subjectname", "participant", "caseid", "naccid", "recordid"),
    )
    PERSON = ("person", "personid", "patient", "patientid", "ptid", "rid", "fsidbase")
    VISIT = (
        *("visit", "viscode2", "viscode", "visitid", "visitcode", "session", "sessionid", "timepoint", "wave"),
        *("visitnumber", "visitno", "visitname", "naccvnum", "redcapeventname", "eventname"),
    )
    SITE = ("site", "siteid", "centre", "center", "scanner")
    AGE = (
        *("age", "ageyears", "ageatscan", "ageatvisit", "ageyrs", "naccage", "alter", "edad"),
        *("ageatbaseline", "baselineage", "ageatentry"),
    )
    SEX = ("sex", "gender", "mf", "ptgender", "male", "geschlecht", "sexo", "sexe")
    ICV = (
        *("etiv", "estimatedtotalintracranialvol", "icv", "intracranialvol", "tiv", "intracranialvolume"),
        *("totalintracranial", "totalintracranialvolume", "estimatedtotalintracranialvolume", "naccicv"),
    )
    VERSION = ("freesurferversion",)
    #: When the scan was taken.
    DATE = ("scandate", "examdate")
    #: In a conversion study: months to conversion or else to the last visit, and whether it was a conversion.
    FOLLOW_UP = ("monthsfollowed",)
    EVENT = ("conversionseen",)
    #: Marks a column that has a role's usual name, but which the user said does not have that role.
    NONE = frozenset[str]()  # Not (), which Python 3.11.2 turns into a bare object.


def mark(variable: Variable, role: Role) -> Variable:
    variable.attributes["role"] = role.name.lower()
    return variable


def find(table: Table, role: Role) -> Variable | None:
    """The column with this role: a marked one first, then one with a usual name."""
    columns, own = (*table.domain.metas, *table.domain.attributes), role.name.lower()
    if marked := [column for column in columns if column.attributes.get("role") == own]:
        return marked[0]
    by_name = {plain_name(column.name): column for column in reversed(columns) if "role" not in column.attributes}
    return next((by_name[name] for name in role.value if name in by_name), None)


def texts(table: Table, variable: Variable) -> np.ndarray:
    """A column as text, with "" where it is missing."""
    column = table.get_column(variable)
    if variable.is_string:
        return np.array([cell if isinstance(cell, str) else "" for cell in column], dtype=object)
    name = (lambda cell: variable.values[int(cell)]) if variable.is_discrete else "{:.15g}".format
    return np.array(["" if np.isnan(cell) else name(cell) for cell in column], dtype=object)


def subjects(table: Table) -> np.ndarray:
    """Each scan's ID, or "row 7" where it has none."""
    variable = find(table, Role.SUBJECT)
    names = [""] * len(table) if variable is None else texts(table, variable)
    return np.array([name or f"row {row}" for row, name in enumerate(names, 1)], dtype=object)


def persons(table: Table) -> np.ndarray:
    """Whose scan each row is. Without a person column, the subject ID says so."""
    variable = find(table, Role.PERSON)
    if variable is None:
        return subjects(table)
    names = texts(table, variable)
    return np.where(names == "", subjects(table), names)


def icv_in_mm3(values: np.ndarray) -> np.ndarray:
    """Intracranial volumes given in mm³, cm³ or litres, whose ranges don't overlap. 0 is missing."""
    values = np.asarray(values, dtype=float)
    return np.select([~(values > 0), values < 30, values < 30_000], [np.nan, values * 1e6, values * 1e3], values)

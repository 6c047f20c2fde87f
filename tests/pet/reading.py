"""Short ways to read a folder of scans and look at the result."""

from orangecontrib.dementia.cohort.problems import Effect
from orangecontrib.dementia.pet.extract import extract, pet_cohort
from orangecontrib.dementia.pet.settings import Extraction


def in_mni(folder, sheet=None, choices=None, **settings):
    return pet_cohort(folder, sheet, choices, Extraction(register=False, **settings))


def by_subject(table, feature):
    return dict(zip(table.get_column("Subject"), table.get_column(feature), strict=True))


def left_out(folder, **settings):
    """For each scan that is left out, its kind of problem and the cause."""
    problems = extract(folder, Extraction(**settings)).found.problems
    return {p.subject: f"{p.kind}: {p.detail}" for p in problems if p.effect is Effect.LEFT_OUT}

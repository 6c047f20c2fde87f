"""What is wrong with a cohort's files: one row for each thing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table


class Effect(Enum):
    """What a problem means for the cohort."""

    #: The scan could not be used.
    LEFT_OUT = "Left out"
    #: The scan is doubtful or incomplete. It stays in until the user excludes it.
    FLAGGED = "Flagged"
    #: Worth knowing, and usual: a sheet row with no scan, say.
    NOTED = "Noted"


@dataclass(frozen=True)
class Problem:
    #: The scan's ID, or "" for a problem of a whole file.
    subject: str
    #: A few words, the same for every problem of its kind, with no ID or path: "Unfinished run". Reports count these.
    kind: str
    #: A sentence that names the cause and says what to do.
    detail: str
    effect: Effect = Effect.FLAGGED
    #: The file, relative to the folder that the user chose.
    file: str = ""


def count_kinds(problems: Iterable[Problem], effect: Effect) -> tuple[tuple[str, int], ...]:
    """How many scans have each kind of problem with this effect, the most common first."""
    found = dict.fromkeys((problem.kind, problem.subject) for problem in problems if problem.effect is effect)
    return tuple(Counter(kind for kind, _ in found).most_common())


def problems_table(problems: Sequence[Problem]) -> Table:
    """The Problems output of a reader."""
    effects = list(Effect)
    domain = Domain(
        [DiscreteVariable("Effect", tuple(effect.value for effect in effects))],
        metas=[StringVariable(name) for name in ("Subject", "Problem", "Detail", "File")],
    )
    table = Table.from_numpy(
        domain,
        np.array([effects.index(problem.effect) for problem in problems], float).reshape(-1, 1),
        metas=np.array([(p.subject, p.kind, p.detail, p.file) for p in problems], object).reshape(-1, 4),
    )
    table.name = "Problems"
    return table

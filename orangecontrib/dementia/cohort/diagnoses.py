"""Diagnoses, matched across tables by what they mean."""

from collections import Counter
from collections.abc import Iterable, Sequence

from orangecontrib.dementia.cohort.identity import natural

CONTROL = "HC"
_CONTROLS = {"hc", "cn", "nc", "nl", "control", "controls"}

#: The usual names of a diagnosis column, the likeliest first, in lower case and without punctuation.
COLUMN_NAMES = (
    *("diagnosis", "dx", "diagnose", "diagnostic", "diagnosi", "diagnostico", "diag", "dxgroup", "diagnosticgroup"),
    *(
        "researchgroup",
        "dxbl",
        "dxcurren",
        "dxchange",
        "group",
        "class",
        "label",
        "target",
        "dementia",
        "cdr",
        "cdglobal",
    ),
)

_STAGES = (
    (CONTROL, "normal", "healthy", "healthy control", "cognitively normal", "cu", "nondemented", "non-demented", "no"),
    ("smc", "scd", "sci"),
    ("emci", "smci", "mcinc", "very mild", "questionable"),
    (),
    ("lmci", "pmci", "mcic", "mild"),
    ("moderate",),
    ("ad", "dementia", "demented", "dat", "probable ad", "alzheimer", "alzheimer's", "alzheimer's disease", "severe"),
)
_STAGE_OF = {label: stage for stage, labels in enumerate(_STAGES) for label in labels}
_BETWEEN = _STAGES.index(())

_ADNI_STATES = {"1": CONTROL, "2": "MCI", "3": "AD"}
#: ADNI's codes by column. DXCHANGE codes a change of diagnosis, and we take where it ended.
ADNI_CODES = {
    "diagnosis": _ADNI_STATES,
    "dxcurren": _ADNI_STATES,
    "dxchange": {**_ADNI_STATES, "4": "MCI", "5": "AD", "6": "AD", "7": CONTROL, "8": "MCI", "9": CONTROL},
}


def meaning(label: str) -> str:
    """Equal for two spellings of one diagnosis."""
    folded = " ".join(label.split()).casefold().removesuffix(".")
    return CONTROL if folded in _CONTROLS else folded


def positions(labels: Sequence[str], among: Sequence[str]) -> list[int]:
    """Where each label stands among other labels, by meaning, or -1."""
    places = {meaning(label): place for place, label in reversed(list(enumerate(among)))}
    return [places.get(meaning(label), -1) for label in labels]


def in_order(labels: Sequence[str]) -> list[str]:
    """Labels from healthy to ill: controls, the known stages, and dementia. Others keep their order, in the middle."""
    return sorted(labels, key=lambda label: _STAGE_OF.get(meaning(label), _BETWEEN))


def is_diagnosis(label: str) -> bool:
    return meaning(label) in (*_STAGE_OF, "mci", "patient")


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """The distinct labels from healthy to ill, whatever the order of the rows."""
    return in_order(sorted(set(labels) - {""}, key=lambda label: (natural(label.casefold()), label)))


def _preference(counted: tuple[str, int]) -> tuple[int, int, int, str]:
    label, count = counted
    return count, -len(label), label.isupper() == (len(label) < 5), label


def one_spelling(labels: Sequence[str]) -> list[str]:
    """Each label in the commonest of its spellings, and controls as HC."""
    spelling = {meaning(label): label for label, _ in sorted(Counter(labels).items(), key=_preference)}
    spelling.update({CONTROL: CONTROL, "ad": "AD", "mci": "MCI"})
    return [spelling[meaning(label)] for label in labels]

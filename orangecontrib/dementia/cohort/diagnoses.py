"""Diagnoses, matched across tables by what they mean."""

from collections.abc import Sequence

CONTROL = "HC"
_CONTROLS = {"hc", "cn", "nc", "nl", "control", "controls"}


def meaning(label: str) -> str:
    """Equal for two spellings of one diagnosis."""
    folded = " ".join(label.split()).casefold()
    return CONTROL if folded in _CONTROLS else folded


def positions(labels: Sequence[str], among: Sequence[str]) -> list[int]:
    """Where each label stands among other labels, by meaning, or -1."""
    places = {meaning(label): place for place, label in reversed(list(enumerate(among)))}
    return [places.get(meaning(label), -1) for label in labels]


def in_order(labels: Sequence[str]) -> list[str]:
    """Labels from healthy to ill: controls, then the stages between in the order given, then dementia."""
    return sorted(labels, key=lambda label: {CONTROL: 0, "ad": 2, "dementia": 2}.get(meaning(label), 1))

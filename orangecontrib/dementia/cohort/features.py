"""What each feature is: its measure, unit, hemisphere and region."""

import re
from dataclasses import dataclass

from Orange.data import ContinuousVariable, Variable

#: The unit of a volume after ICV Normalize.
ICV_ADJUSTED = "ICV-adjusted"


@dataclass(frozen=True)
class Feature:
    #: Today's spelling, equal for `Left.Thalamus.Proper` and `Left-Thalamus`.
    name: str
    #: "volume", "thickness", "area" and the like; "mean", "sd" or "asym" for PET; "" if unknown.
    measure: str = ""
    unit: str = ""
    #: "left", "right" or "".
    hemisphere: str = ""
    region: str = ""
    #: The settings that made it, in words, where they change its meaning. A model refuses other ones.
    processing: str = ""

    def variable(self) -> ContinuousVariable:
        variable = ContinuousVariable(self.name)
        variable.attributes.update({key: getattr(self, key) for key in _STORED if getattr(self, key)})
        return variable


_STORED = ("measure", "unit", "hemisphere", "region", "processing")


def from_name(name: str) -> Feature:
    """What a column's name alone says."""
    if match := re.fullmatch(r"([lr])h_(.+)_(volume|thickness)", name):
        side, region, measure = match.groups()
        return Feature(name, measure, "mm³" if measure == "volume" else "mm", {"l": "left", "r": "right"}[side], region)
    if match := re.fullmatch(r"(Left|Right)-(.+)", name):
        return Feature(name, "volume", "mm³", match[1].lower(), match[2])
    return Feature(name)


def describe(variable: Variable) -> Feature:
    """What a variable is: what its attributes say, and for the rest what its name says."""
    known = from_name(variable.name)
    return Feature(known.name, *(str(variable.attributes.get(key, getattr(known, key))) for key in _STORED))

"""From FDG-PET scanner files to the regional features of the AAL atlas.

`extract` is the way in. Its names are imported on first use, since the widget must load without numba or nibabel.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name != "extract_pet":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.extract").extract_pet

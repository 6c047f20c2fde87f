"""Holds a text of the manual to what the product says today."""

import re
from pathlib import Path

import numpy as np

GENERATED = Path(__file__).parents[2] / "doc" / "generated"
DECIMAL = r"-?\d\.\d\d\b"


def assert_quoted(text, name):
    """Another kind of processor may round a close choice of features the other way, so decimals get some room."""
    quoted = (GENERATED / name).read_text("utf-8")
    assert re.sub(DECIMAL, "#", text) == re.sub(DECIMAL, "#", quoted), "run `python -m doc.scripts.figures`"
    found, expected = (np.array(re.findall(DECIMAL, each), float) for each in (text, quoted))
    np.testing.assert_allclose(found, expected, atol=0.041)
    assert np.abs(found - expected).mean() < 0.01

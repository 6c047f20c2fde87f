"""What users stored with each version still opens, whole, and gives its numbers."""

import pickle
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from orangecontrib.dementia import read_freesurfer
from orangecontrib.dementia.cli import main
from tests.widgets.test_contract import WIDGETS

HERE = Path(__file__).parent
FLOWS = sorted(HERE.glob("*/every-widget.ows"))


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.pkcls")), ids=lambda path: path.stem)
def test_a_saved_model_gives_its_probabilities(path):
    model = pickle.loads(path.read_bytes())
    found = model(read_freesurfer(path.parent / "simulated-patients.csv"), model.Probs)
    np.testing.assert_allclose(found, np.loadtxt(path.with_suffix(".txt")), atol=1e-7)


@pytest.mark.parametrize("path", FLOWS, ids=lambda path: path.parent.name)
def test_a_saved_workflow_gives_its_tables(app, path, tmp_path):
    assert main(["run", str(path), "--out", str(tmp_path)]) == 0
    tables = sorted((path.parent / "expected").iterdir())
    assert len(tables) == 3
    for table in tables:
        expected = pd.read_csv(table)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / table.name)[expected.columns], expected, atol=0.005)


def test_every_widget_is_in_a_stored_workflow():
    stored = {node.get("name") for path in FLOWS for node in ElementTree.parse(path).iter("node")}
    assert stored == {kind.name for kind in WIDGETS}

import re
import subprocess
import sys
from pathlib import Path

import pytest
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]
SAMPLES = {
    page.name: samples
    for page in [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]
    if (samples := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))
}


@pytest.mark.parametrize("page", SAMPLES)
def test_every_code_sample_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for sample in SAMPLES[page]:
        exec(sample, names)
    assert set(names) - {"__builtins__"}


def test_the_manual_builds_with_no_broken_link_and_no_missing_picture(tmp_path):
    built = subprocess.run(
        [sys.executable, "-m", "sphinx", "-q", ROOT / "doc", tmp_path], capture_output=True, text=True
    )
    assert (built.returncode, built.stderr) == (0, "")


def test_imports_point_down(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert lint_imports(no_cache=True) == 0


def test_the_python_api_needs_no_qt():
    script = "from orangecontrib.dementia import *; import sys; evaluate(example_cohort()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "numba" in loaded and "QtWidgets" not in loaded

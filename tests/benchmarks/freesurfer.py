"""Reading subject folders and a group table, beside the pandas script that a researcher would write."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.dementia import example_cohort, read_freesurfer
from tests.benchmarks.measure import seconds
from tests.freesurfer.files import write_subject

PEER = "pandas, file by file"


def write_cohort(folder: Path, count: int) -> None:
    for number in range(count):
        write_subject(folder / "subjects" / f"s{number:05}", number)
    write_sheet(folder, count)


def write_sheet(folder: Path, count: int) -> Path:
    rows = "".join(f"s{number:05},{'HC' if number % 2 else 'AD'},{60 + number % 30}\n" for number in range(count))
    (folder / "sheet.csv").write_text(f"Subject,Diagnosis,Age\n{rows}")
    return folder / "sheet.csv"


def with_pandas(folder: Path) -> pd.DataFrame:
    rows = {}
    for subject in sorted((folder / "subjects").iterdir()):
        options = {"sep": r"\s+", "comment": "#", "header": None}
        aseg = pd.read_csv(subject / "stats" / "aseg.stats", **options)
        row = rows[subject.name] = dict(zip(aseg[4], aseg[3], strict=True))
        for hemi in ("lh", "rh"):
            aparc = pd.read_csv(subject / "stats" / f"{hemi}.aparc.stats", **options)
            for measure, place in (("volume", 3), ("thickness", 4)):
                row.update((f"{hemi}_{name}_{measure}", x) for name, x in zip(aparc[0], aparc[place], strict=True))
    return pd.DataFrame.from_dict(rows, orient="index").join(pd.read_csv(folder / "sheet.csv", index_col=0))


def in_widget(folder: Path) -> float:
    import Orange.widgets.utils.webview  # noqa: F401 (WebEngine must be imported before the application exists)
    from AnyQt.QtWidgets import QApplication

    from orangecontrib.dementia.widgets.owfreesurferreader import OWFreeSurferReader
    from tests.workbench import Workbench

    app = QApplication.instance() or QApplication(["benchmark"])  # noqa: F841 (it must outlive the widget)
    with Workbench() as bench:
        widget = bench.make(OWFreeSurferReader, basedir=folder, paths=["subjects"], sheet="sheet.csv")
        assert bench.output(widget.Outputs.data) is not None
        return seconds(lambda: (widget.read(), bench.wait(widget)), 3)


def measure(folder: Path, count: int) -> list[tuple[str, float, str, float | None]]:
    write_cohort(folder, count)
    peer = seconds(lambda: with_pandas(folder))
    ours = seconds(lambda: read_freesurfer(folder / "subjects", folder / "sheet.csv"), 3)
    return [
        (f"Read {count:,} subject folders", ours, PEER, peer),
        (f"Read {count:,} subject folders, in the widget", in_widget(folder), PEER, peer),
        group_table(count),
    ]


def group_table(count: int) -> tuple[str, float, str, float]:
    """The example cohort's people over and over, each value moved a little and rounded as FreeSurfer's are."""
    brains, random = example_cohort().X_df, np.random.default_rng(0)
    brains = brains.sample(count, replace=True, random_state=random).set_axis([f"s{n:05}" for n in range(count)])
    brains = (brains * random.normal(1, 0.03, brains.shape)).round(
        {name: 3 if "thick" in name else 1 for name in brains}
    )
    with tempfile.TemporaryDirectory() as folder:
        table, sheet = Path(folder, "table.tsv"), write_sheet(Path(folder), count)
        brains.to_csv(table, sep="\t")
        ours = seconds(lambda: read_freesurfer(table, sheet), 7)
        peer = seconds(lambda: pd.read_csv(table, sep="\t", index_col=0).join(pd.read_csv(sheet, index_col=0)), 7)
    return f"Read a group table of {count:,} scans", ours, "pandas.read_csv, with no checks", peer


def run(large: bool = False) -> list[tuple[str, float, str, float | None]]:
    results = []
    for count in (1000, 10_000) if large else (1000,):
        with tempfile.TemporaryDirectory() as folder:
            results += measure(Path(folder), count)
    return results

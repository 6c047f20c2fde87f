"""Public files, against what FreeSurfer's own commands print for them."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest

from orangecontrib.dementia import read_freesurfer
from orangecontrib.dementia.cohort import anatomy
from orangecontrib.dementia.cohort.features import describe, from_name
from orangecontrib.dementia.freesurfer import freesurfer_cohort
from orangecontrib.dementia.freesurfer.selection import MEASURES
from tests.freesurfer.files import column, features

ATLAS_OF = {
    "aseg+DKT": anatomy.VOXEL_CORTEX,
    "aseg": anatomy.SUBCORTICAL,
    "wmparc": anatomy.WHITE_MATTER,
    "a2009s": anatomy.DESTRIEUX,
    "DKT": anatomy.DKT,
    "BA_": anatomy.BRODMANN,
    "aparc": anatomy.DESIKAN,
}


def printed(path):
    return pd.read_csv(path, sep="\t", index_col=0, float_precision="round_trip").iloc[0]


@pytest.mark.parametrize("version", ["v5.1", "v6.0", "v7.0", "v7.2", "fastsurfer"])
def test_every_value_is_what_freesurfer_prints(data, version):
    for path in (data / "freesurfer/expected" / version).iterdir():
        atlas = next(atlas for part, atlas in ATLAS_OF.items() if part in path.name)
        subject = data / "freesurfer/subjects" / version
        table = read_freesurfer(subject, atlases=[atlas, anatomy.SUMMARY], measures=MEASURES)
        ours = features(table) | {"eTIV": column(table, "eTIV")[0]}
        for name, value in printed(path).items():
            feature = from_name(name)
            # Summaries are those of aseg.stats and of the first parcellation. Other files give them a little apart.
            if atlas == anatomy.VOXEL_CORTEX and feature.atlas != atlas:
                continue
            apart = feature.atlas == anatomy.SUMMARY and atlas != anatomy.SUBCORTICAL
            assert ours[feature.name] == pytest.approx(value, rel=2e-3 if apart else 0), (path.name, name)


def test_mixed_versions_share_columns_and_are_flagged(data):
    cohort = freesurfer_cohort(data / "freesurfer/subjects")
    assert column(cohort.table, "Subject") == ["fastsurfer", "subfields", "v5.1", "v6.0", "v7.0", "v7.2"]
    assert column(cohort.table, "FreeSurfer version") == ["FastSurfer", "", "5.1", "6.0", "7.0.0", "7.2.0"]
    assert np.isfinite(column(cohort.table, "Left-Thalamus")).sum() == 5
    assert np.isnan(features(cohort.table)["lh_entorhinal_thickness"])  # DKT is not Desikan-Killiany
    assert sum(problem.kind == "Another FreeSurfer version" for problem in cohort.problems) == 4


def test_fastsurfer_alone_gives_dkt_and_says_so(data):
    table = read_freesurfer(data / "freesurfer/subjects/fastsurfer")
    assert len(table.domain.attributes) == 45 + 4 * 31
    assert describe(table.domain["lh_entorhinal_thickness"]).processing == "DKT atlas"


def test_fastsurfer_without_surfaces_has_no_etiv_and_no_zero_callosum(data, tmp_path):
    (tmp_path / "a/stats").mkdir(parents=True)
    shutil.copy(data / "freesurfer/subjects/fastsurfer/stats/aseg+DKT.stats", tmp_path / "a/stats")
    table = read_freesurfer(tmp_path)
    assert features(table)["Left-Hippocampus"] == 3612.531
    assert features(table)["ctx-rh-insula"] == 5169.366
    assert "eTIV" not in table.domain and "CC_Central" not in table.domain


def test_each_generation_of_subfields(data):
    subject = data / "freesurfer/subjects/subfields"
    assert features(read_freesurfer(subject))["left_CA1-head"] == 542.783379
    assert features(read_freesurfer(subject, atlases=anatomy.SUBFIELDS_6))["right_CA1"] == 686.198715
    nuclei = freesurfer_cohort(subject).table, read_freesurfer(subject, atlases=[anatomy.AMYGDALA, anatomy.THALAMUS])
    assert [len(table.domain.attributes) for table in nuclei] == [44, 72]
    old = features(read_freesurfer(data / "freesurfer/subfields-5.3"))
    assert old["left_CA1"] == 3104.91 / 8
    assert old["left_Hippocampus_remainder"] == 2855.62 / 8 and "Left-Hippocampus" not in old


def test_a_folder_of_every_table_gives_the_same_as_the_subject(data):
    tables, subject = (read_freesurfer(data / "freesurfer" / kind / "v7.2") for kind in ("expected", "subjects"))
    assert features(tables) == features(subject)


def test_adni_codes_have_freesurfers_names(data):
    with open(data / "freesurfer/adni_column_codes.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            assert from_name(row["code"]).name == (row["freesurfer_name"] or row["code"])


def test_aomic_loads_with_its_sheet_and_its_failed_head_sizes_are_flagged(data):
    cohort = freesurfer_cohort(data / "freesurfer/aomic")
    assert cohort.table.X.shape == (226, 181) and cohort.matched == 226
    assert features(cohort.table)["Left-Thalamus"] == 7311.5 and column(cohort.table, "age")[0] == 25.5
    assert "sub-0004" in cohort.flagged and "sub-0001" not in cohort.flagged


def test_enigma_loads_with_its_sheet(data):
    table = read_freesurfer(data / "freesurfer/enigma", data / "freesurfer/enigma/cov.csv", "Dx")
    row = column(table, "Subject").index("sub-PX003")
    assert table.X.shape == (20, 84) and column(table, "Dx")[row] == "1" and column(table, "eTIV")[row] == 1684160
    assert features(table, row)["Left-Hippocampus"] == 4209.5
    assert features(table, row)["lh_entorhinal_thickness"] == 3.547


def test_oasis_own_sheet_works_with_cdr_as_the_diagnosis(data):
    classes = {"0": "HC", "0.5": "AD", "1": "AD", "2": None}
    table = read_freesurfer(
        data / "oasis/volumes.csv", data / "oasis/oasis_cross-sectional.csv", "CDR", classes=classes
    )
    assert table.domain.class_var.values == ("HC", "AD") and list(np.bincount(table.Y.astype(int))) == [113, 84]
    assert len(table.domain.attributes) == 113 and column(table, "eTIV")[0] == 1732536.13163


def test_a_table_with_unknown_names_and_no_ids_loads(data):
    table = read_freesurfer(data / "reference/bench.csv", diagnosis="dx")
    frame = pd.read_csv(data / "reference/bench.csv")
    np.testing.assert_allclose(table.X, frame.drop(columns="dx"))
    assert column(table, "dx") == list(frame["dx"])

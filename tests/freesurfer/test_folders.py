import re
import shutil

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.dementia import DementiaError, read_freesurfer
from orangecontrib.dementia.cohort import anatomy
from orangecontrib.dementia.cohort.features import describe
from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.freesurfer import freesurfer_cohort
from orangecontrib.dementia.freesurfer.selection import Selection
from tests.freesurfer.files import column, features, kinds, write_subject


def test_default_features_are_the_papers(tmp_path):
    planted = write_subject(tmp_path / "bert")
    table = read_freesurfer(tmp_path)
    assert features(table) == {name: value for name, value in planted.items() if "curvind" not in name}
    assert column(table, "eTIV") == [1_500_000.25]


def test_only_ticked_measures_hemispheres_and_regions_are_read(tmp_path):
    write_subject(tmp_path / "bert")
    table = read_freesurfer(tmp_path, measures="volume", hemispheres="left", regions=["Hippocampus", "entorhinal"])
    assert list(features(table)) == ["Left-Hippocampus", "lh_entorhinal_volume"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"atlases": ["Subcortical", "Destrieux"]}, "do not hold Destrieux"),
        ({"atlases": ["DKT", "Desikan-Killiany"]}, "Choose one"),
        ({"regions": ["Hippocampus", "Hipocampus"]}, "no region Hipocampus"),
        ({"measures": "girth"}, "girth is not among"),
        ({"exclude": "berta"}, "no scan berta"),
        ({"classes": {0.5: "MCI"}}, "No scan has the diagnosis 0.5"),
        ({"hemispheres": []}, "none of the chosen features"),
    ],
)
def test_asking_for_what_is_not_there_names_it(tmp_path, asked, cause):
    write_subject(tmp_path / "bert")
    with pytest.raises(DementiaError, match=cause):
        read_freesurfer(tmp_path, **asked)


def test_unfinished_subjects_are_listed_and_fsaverage_is_skipped(tmp_path):
    for name in ("a", "fsaverage", "half"):
        write_subject(tmp_path / name)
    (tmp_path / "half/stats/rh.aparc.stats").unlink()
    (tmp_path / "started/mri").mkdir(parents=True)
    cohort = freesurfer_cohort(tmp_path)
    assert column(cohort.table, "Subject") == ["a", "half"]
    assert np.isnan(features(cohort.table, 1)["rh_insula_volume"])
    assert kinds(cohort) == {("started", "Unfinished run"), ("half", "Missing values")}
    assert provenance(cohort.table).left_out == (("Unfinished run", 1),)


def test_an_empty_or_missing_folder_is_an_error(tmp_path):
    with pytest.raises(DementiaError, match="holds no FreeSurfer subjects"):
        read_freesurfer(tmp_path)
    with pytest.raises(DementiaError, match="gone does not exist"):
        read_freesurfer(tmp_path / "gone")


def test_a_longitudinal_visit_counts_once_and_its_base_is_the_person(tmp_path):
    names = ("x1", "x2", "anna", "x1.long.anna", "x2.long.anna", "y1")
    planted = {name: write_subject(tmp_path / "fs" / name, seed) for seed, name in enumerate(names)}
    (tmp_path / "sheet.csv").write_text("ID,Dx,Date\nx1,AD,14/03/2021\nx2,MCI,20/11/2020\ny1,HC,01/01/2020\n")
    every = read_freesurfer(tmp_path / "fs", tmp_path / "sheet.csv", all_visits=True)
    assert (column(every, "Subject"), column(every, "Person")) == (["x1", "x2", "y1"], ["anna", "anna", "y1"])
    assert features(every)["CSF"] == planted["x1.long.anna"]["CSF"]
    first = freesurfer_cohort(tmp_path / "fs", tmp_path / "sheet.csv")
    assert column(first.table, "Dx") == ["MCI", "HC"]
    assert kinds(first) == {("y1", "Cross-sectional run")}


@pytest.mark.parametrize("between", ["_", "/"])
def test_bids_derivatives_find_their_participants(tmp_path, between):
    for person, session in (("01", "10"), ("01", "2"), ("02", "1")):
        write_subject(tmp_path / "derivatives/freesurfer" / f"sub-{person}{between}ses-{session}")
    (tmp_path / "participants.tsv").write_text("participant_id\tgroup\nsub-01\tcontrol\nsub-02\tAD\n")
    for source in (tmp_path, tmp_path / "derivatives/freesurfer"):
        table = read_freesurfer(source)
        assert column(table, "Subject") == ["sub-01_ses-2", "sub-02_ses-1"]
        assert column(table, "group") == ["HC", "AD"]


@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        (["AD/a", "HC/b"], ["a", "b"]),
        (["a/freesurfer", "b/freesurfer"], ["a", "b"]),
        (["a/T1/output", "b/T1/output"], ["a", "b"]),
        (["rome/1", "rome/2", "oslo/1"], ["oslo_1", "rome_1", "rome_2"]),
    ],
)
def test_subjects_in_nested_folders_get_distinct_ids(tmp_path, folders, ids):
    for folder in folders:
        write_subject(tmp_path / folder)
    assert column(read_freesurfer(tmp_path), "Subject") == ids


def test_stats_files_gathered_in_one_folder(tmp_path):
    (tmp_path / "all").mkdir()
    for seed, name in enumerate(("s_1", "s_2")):
        write_subject(tmp_path / "fs" / name, seed)
        for file in (tmp_path / "fs" / name / "stats").iterdir():
            shutil.copy(file, tmp_path / "all" / f"{name}_{file.name}")
    gathered = read_freesurfer(tmp_path / "all")
    assert column(gathered, "Subject") == ["s_1", "s_2"]
    np.testing.assert_array_equal(gathered.X, read_freesurfer(tmp_path / "fs").X)
    with pytest.raises(DementiaError, match="one subject's file"):
        read_freesurfer(tmp_path / "all/s_1_aseg.stats")


def test_failed_head_sizes_versions_and_outliers_are_flagged_but_stay(tmp_path):
    odd = {0: {"brain": 1_490_000}, 1: {"icv": 0}, 2: {"version": "8.1.0"}, 3: {"scale": 0.4}}
    for number in range(25):
        write_subject(tmp_path / f"s{number}", number, **odd.get(number, {}))
    cohort = freesurfer_cohort(tmp_path)
    assert kinds(cohort) == {
        ("s0", "Doubtful ICV"),
        ("s1", "No ICV"),
        ("s2", "Another FreeSurfer version"),
        ("s3", "Far outside the cohort"),
    }
    assert len(cohort.table) == 25 and len(read_freesurfer(tmp_path, exclude=cohort.flagged)) == 21


def subfield_list(atlas, template="{name} {volume:f}\n"):
    regions = [region.replace("_fissure", "-fissure") for region in anatomy.SUBFIELD_REGIONS[atlas]]
    return "".join(template.format(row=row, name=name, volume=100.123456 + row) for row, name in enumerate(regions, 1))


@pytest.mark.parametrize(
    ("file", "atlas"),
    [
        ("mri/lh.hippoSfVolumes-T1.v10.txt", anatomy.SUBFIELDS_6),
        ("mri/lh.hippoSfVolumes-T1.v22.txt", anatomy.SUBFIELDS_7),
        ("mri/lh.hippoSfVolumes-T1.long.v21.txt", anatomy.SUBFIELDS_7),
        ("mri/lh.hippoSfVolumes.txt", anatomy.SUBFIELDS_7),
        ("stats/hipposubfields.lh.T1.v21.stats", anatomy.SUBFIELDS_7),
    ],
)
def test_subfields_of_later_versions(tmp_path, file, atlas):
    write_subject(tmp_path / "a")
    (tmp_path / "a/mri").mkdir()
    as_stats = "# Hippocampal subfield volumes\n" + subfield_list(atlas, "{row} {row}  0 {volume:f} {name}\n")
    (tmp_path / "a" / file).write_text(as_stats if file.endswith("stats") else subfield_list(atlas))
    cohort = freesurfer_cohort(tmp_path)
    assert features(cohort.table)["left_Hippocampal_tail"] == 101.123456 and not cohort.problems
    assert describe(cohort.table.domain["left_fimbria"]).processing == f"{atlas} atlas"


def test_two_generations_of_subfields_never_share_a_column(tmp_path):
    for name, release, atlas in zip(
        "abc", ("v21", "v21", "v10"), anatomy.SUBFIELDS[:1] * 2 + anatomy.SUBFIELDS[1:2], strict=True
    ):
        write_subject(tmp_path / name)
        (tmp_path / name / "mri").mkdir()
        (tmp_path / name / f"mri/lh.hippoSfVolumes-T1.{release}.txt").write_text(subfield_list(atlas))
    cohort = freesurfer_cohort(tmp_path)
    assert list(np.isnan(column(cohort.table, "left_fimbria"))) == [False, False, True]
    assert ("c", "Other subfields") in kinds(cohort)


def test_subfields_of_version_5_from_their_images(tmp_path):
    planted = write_subject(tmp_path / "a")
    (tmp_path / "a/mri").mkdir()
    for name in ("left_CA1", "left_CA2-3", "Left-Hippocampus", "Left-Cerebral-Cortex"):
        image = nibabel.MGHImage(np.full((4, 4, 4), 51 if "CA1" in name else 255, np.float32), np.eye(4))
        nibabel.save(image, tmp_path / f"a/mri/posterior_{name}.mgz")
    found = features(read_freesurfer(tmp_path))
    assert (found["left_CA1"], found["left_CA2_3"], found["left_Hippocampus_remainder"]) == (1.6, 8, 8)
    assert found["Left-Hippocampus"] == planted["Left-Hippocampus"]


def test_subfields_of_version_5_from_a_subjects_own_counts(tmp_path):
    (tmp_path / "a/mri").mkdir(parents=True)
    (tmp_path / "a/mri/volumeStats_left.txt").write_text("volumeInVoxels: \n  Left-Hippocampus: 80\n  left_CA1: 20.4\n")
    assert features(read_freesurfer(tmp_path)) == {"left_Hippocampus_remainder": 10, "left_CA1": 2.55}


def test_windows_line_ends_blank_lines_and_other_column_orders_change_nothing(tmp_path):
    write_subject(tmp_path / "a")
    clean = features(read_freesurfer(tmp_path))
    for file in (tmp_path / "a/stats").iterdir():
        header, _, table = file.read_text().partition("# ColHeaders")
        lines = [" ".join(line.split()[::-1]) for line in table.splitlines()]
        file.write_bytes((f"{header}# ColHeaders " + "\n\n".join(lines)).replace("\n", "\r\n").encode())
    assert features(read_freesurfer(tmp_path)) == clean


def test_a_huge_file_or_the_other_hemispheres_is_refused(tmp_path):
    write_subject(tmp_path / "a")
    shutil.copy(tmp_path / "a/stats/lh.aparc.stats", tmp_path / "a/stats/rh.aparc.stats")
    (tmp_path / "a/stats/aseg.stats").write_bytes(b"#" * 2_000_000)
    cohort = freesurfer_cohort(tmp_path)
    assert all(name.startswith("lh_") for name in features(cohort.table))
    assert [problem.file for problem in cohort.problems[:2]] == ["a/stats/aseg.stats", "a/stats/rh.aparc.stats"]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "a"
    write_subject(folder)
    (folder / "mri").mkdir()
    (folder / "mri/lh.hippoSfVolumes-T1.v22.txt").write_text(subfield_list(anatomy.SUBFIELDS_7))
    return folder, every_value(folder)[0]


def every_value(folder):
    atlases = (anatomy.SUBCORTICAL, anatomy.DESIKAN, anatomy.SUBFIELDS_7)
    cohort = freesurfer_cohort(folder, selection=Selection(atlases, ("thickness", "volume", "curvind")))
    return features(cohort.table) | {
        "eTIV": column(cohort.table, "eTIV")[0] if "eTIV" in cohort.table.domain else np.nan
    }, cohort


def line_around(text, place):
    return text.rfind("\n", 0, place) + 1, text.index("\n", place)


DAMAGE = {
    "cut short": lambda text, at: text[:at],
    "zeros to the end": lambda text, at: text[:at].ljust(len(text), "\0"),
    "line cut short": lambda text, at: text[:at] + text[line_around(text, at)[1] :],
    "line's start lost": lambda text, at: text[: line_around(text, at)[0]] + text[at:],
    "line lost": lambda text, at: text[: line_around(text, at)[0]] + text[line_around(text, at)[1] + 1 :],
    "line twice": lambda text, at: text[: line_around(text, at)[1] + 1] + text[line_around(text, at)[0] :],
    "lines joined": lambda text, at: text[:at] + text[at:].replace("\n", "", 1),
    "line split": lambda text, at: f"{text[:at]}\n{text[at:]}",
    "stray space": lambda text, at: f"{text[:at]} {text[at:]}",
    "stray character": lambda text, at: f"{text[:at]}?{text[at + 1 :]}",
}


@pytest.mark.parametrize("file", ["stats/aseg.stats", "stats/lh.aparc.stats", "mri/lh.hippoSfVolumes-T1.v22.txt"])
@settings(max_examples=250)
@given(damage=st.sampled_from(sorted(DAMAGE)), share=st.integers(1, 9999))
def test_a_damaged_file_gives_right_values_or_a_problem(sound, file, damage, share):
    folder, truth = sound
    text = (folder / file).read_text()
    places = [place for match in re.finditer(r"(?m)^(?!# TableCol).*\n", text) for place in range(*match.span())]
    (folder / file).write_text(DAMAGE[damage](text, places[len(places) * share // 10_000]))
    try:
        values, cohort = every_value(folder)
    finally:
        (folder / file).write_text(text)
    read = {name: value for name, value in values.items() if not np.isnan(value)}
    assert read == {name: truth[name] for name in read}
    assert len(read) == len(truth) or cohort.problems

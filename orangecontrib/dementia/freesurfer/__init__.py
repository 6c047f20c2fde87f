"""FreeSurfer's results as a cohort, from subject folders or group tables, with no FreeSurfer installed."""

from orangecontrib.dementia.freesurfer.example import example_cohort
from orangecontrib.dementia.freesurfer.reader import freesurfer_cohort, read_freesurfer

__all__ = ["example_cohort", "freesurfer_cohort", "read_freesurfer"]

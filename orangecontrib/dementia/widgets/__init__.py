"""The widgets: controls, plots and messages. They do no arithmetic."""

from pathlib import Path

NAME = "Dementia"
DESCRIPTION = "Dementia classifiers from FreeSurfer results and FDG-PET scans."
ICON = "icons/category.svg"
BACKGROUND = "#cfe6f5"
PRIORITY = 0  # First in the toolbox, where a laptop's screen shows it.

WIDGET_HELP_PATH = (
    ("{DEVELOP_ROOT}/doc/html/index.html", None),
    (str(Path(__file__).parents[1] / "doc" / "html" / "index.html"), None),
)

"""Orange's canvas, started on a workflow."""

from collections.abc import Sequence
from pathlib import Path

from AnyQt.QtCore import QSettings, Qt
from Orange.canvas.__main__ import OMain
from Orange.canvas.mainwindow import MainWindow

from orangecontrib.dementia.cli import tutorials


class Canvas(OMain):
    def setup_main_window(self) -> MainWindow:
        window = super().setup_main_window()
        if not QSettings().contains("mainwindow/geometry"):  # Orange's first window would crop a lesson.
            window.setWindowState(Qt.WindowMaximized)
        return window

    def open_files(self, paths: Sequence[str]) -> None:
        """A lesson opens as a copy, so that saving cannot overwrite it."""
        if Path(paths[0]) in tutorials().values():
            self.window.open_example_scheme(paths[0])
        else:
            super().open_files(paths)

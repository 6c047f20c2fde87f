"""Rebuilds the manual's pictures in real windows: `python -m doc.scripts.screenshots [LESSON ...]`.

Without a display, put `xvfb-run -s "-screen 0 1366x768x24"` before it.
"""

import re
import sys
from pathlib import Path

import numpy as np
from AnyQt.QtCore import QRectF, QSettings, Qt
from AnyQt.QtGui import QImage, QPainter
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QGraphicsScene, QWidget
from Orange.canvas.__main__ import OMain
from Orange.data import Table
from orangecanvas.application.outputview import TerminalTextDocument

from orangecontrib.dementia.cli import tutorials
from orangecontrib.dementia.cli.workflow import settle, widgets

DOC = Path(__file__).parents[1]
#: Which lesson shows each widget best, and under which title.
SHOWN = {
    "mri-paper": [
        "210 simulated people",
        "ICV Normalize",
        "Correlation Filter",
        "RF Filter",
        "SVM-RFE",
        "OVO Vote",
        "Table 3",
    ],
    "another-hospital": ["Harmonize Sites", "Remove Covariates"],
    "new-patient": ["Diagnostic SVM"],
    "pet-paper": [
        *("140 simulated scans", "Table I", "Incomplete RF", "kNN Clusters", "Robust SVM", "Laplacian SVM"),
        *("Figure 2", "Robust SVM's weights"),
    ],
}


def save_canvas(scene: QGraphicsScene, path: Path) -> None:
    area = scene.itemsBoundingRect().adjusted(-10, -10, 10, 0)
    image = QImage(area.size().toSize(), QImage.Format_RGB32)
    image.fill(Qt.white)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.Antialiasing)
    scene.render(painter, QRectF(image.rect()), area)
    painter.end()
    image.save(str(path))


def few_diagnoses(cohort: Table) -> Table:
    cohort = cohort.copy()
    with cohort.unlocked():
        cohort.Y[np.random.default_rng(0).random(len(cohort)) > 0.2] = np.nan
    return cohort


def save_widget(widget: QWidget) -> None:
    widget.show()
    QTest.qWait(400)
    widget.grab().save(str(DOC / "widgets/images" / f"{re.sub('[^a-z]+', '-', widget.name.lower())}.png"))
    widget.close()


class Camera(OMain):
    def setup_application(self) -> None:
        for check in ("startup/check-updates", "notifications/check-notifications"):
            QSettings().setValue(check, False)
        QSettings().setValue("schemeedit/show-channel-names", False)
        super().setup_application()

    def shoot(self, names: list[str]) -> None:
        self.parse_arguments(["orange-canvas", "--no-splash", "--no-welcome"])
        self.activate_default_config()
        self.setup_application()
        self.output = TerminalTextDocument()
        self.run_discovery()
        window = self.setup_main_window()
        window.show()
        for name in names or tutorials():
            window.load_scheme(str(tutorials()[name]))
            scheme = window.current_document().scheme()
            settle(scheme)
            window.current_document().scene().clearSelection()
            QTest.qWait(1500)
            save_canvas(window.current_document().scene(), DOC / "images" / f"{name}.png")
            found = dict(reversed(widgets(scheme)))
            for title in SHOWN.get(name, ()):
                if title in ("kNN Clusters", "Laplacian SVM"):  # They have nothing to show where all are diagnosed.
                    found[title].set_data(few_diagnoses(found[title].incoming.cohort))
                    found[title].commit()
                    settle(scheme)
                save_widget(found[title])


if __name__ == "__main__":
    Camera().shoot(sys.argv[1:])

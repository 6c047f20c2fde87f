"""Draws charts, live."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, QTimer
from AnyQt.QtGui import QColor, QShowEvent
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QTabBar, QVBoxLayout, QWidget

from orangecontrib.dementia.insights.charts import Chart, Mark, Trace, shortened
from orangecontrib.dementia.widgets.views.plot import Plot


def fill_tabs(bar: QTabBar, titles: Mapping[str, str], chosen: str) -> None:
    """Each tab has its key as its data. No signal is sent."""
    bar.blockSignals(True)
    if [bar.tabData(place) for place in range(bar.count())] != [*titles]:
        while bar.count():
            bar.removeTab(0)
        for key, title in titles.items():
            bar.setTabData(bar.addTab(title.replace("&", "&&")), key)
    bar.setCurrentIndex([*titles].index(chosen) if chosen in titles else 0)
    bar.blockSignals(False)


class ChartPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.key.layout.setVerticalSpacing(0)
        self.key.layout.setContentsMargins(0, 0, 0, 0)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(maxTickLevel=1)

    def show_chart(self, chart: Chart, first: bool, alone: bool) -> None:
        """Of charts side by side with the same rows, the `first` names them."""
        self.wipe()
        self.key.setColumnCount(3 if alone else 1)
        for trace in chart.traces:
            self._draw(trace, bool(chart.rows), 40 if alone else 16)
        names = [(-place, row if first else "") for place, row in enumerate(chart.rows)]
        self.getAxis("left").setTicks([names] if names else None)
        self.getAxis("bottom").setTicks([[(each, f"{each:g}") for each in chart.ticks]] if chart.at_risk else None)
        self.setRange(xRange=chart.x_range, yRange=chart.y_range, padding=0.02)
        self.name_axes(chart.x_title, chart.y_title, chart.title)
        if chart.simulated:
            self.mark_simulated()

    def _draw(self, trace: Trace, along_x: bool, most: int) -> None:
        x, y, tint = trace.x, trace.y, QColor(trace.tint)
        label = shortened(trace.name, most if trace.numbers else 2 * most)
        name = escape(": ".join(filter(None, [label, trace.numbers]))) or None
        if trace.mark is Mark.BAND:
            tint.setAlpha(40)
            self.addItem(pg.FillBetweenItem(pg.PlotCurveItem(x, trace.low), pg.PlotCurveItem(x, trace.high), tint))
        elif trace.mark is Mark.BARS:
            self.addItem(pg.BarGraphItem(x0=x[:-1], x1=x[1:], height=y, brush=tint, pen=pg.mkPen(None)))
        elif trace.mark is Mark.POINTS:
            if len(trace.low):
                ends = np.column_stack([trace.low, trace.high]).ravel()
                lines = (ends, y.repeat(2)) if along_x else (x.repeat(2), ends)
                self.addItem(pg.PlotCurveItem(*lines, connect="pairs", pen=tint))
            self.addItem(pg.ScatterPlotItem(x, y, pen=None, brush=tint, size=8, name=name))
        else:
            pen = pg.mkPen(tint, style=Qt.DashLine) if trace.mark is Mark.GUIDE else pg.mkPen(tint, width=2)
            self.addItem(pg.PlotCurveItem(x, y, pen=pen, name=name, antialias=True))


class ChartTabs(QWidget):
    """A tab for each set of charts, which stand side by side. Nothing is drawn while the window is closed."""

    def __init__(self) -> None:
        super().__init__(minimumHeight=250)
        self.pages: dict[str, Sequence[Chart]] = {}
        #: The tab that the user chose, which comes back when it has charts again.
        self.wanted = ""
        self.plots: list[ChartPlot] = []
        #: The charts on show, and how many are drawn: one in each turn of the event loop, or the window would freeze.
        self._charts: Sequence[Chart] = ()
        self._drawn = 0
        self._turn = QTimer(self, interval=0, timeout=self._draw_next)
        self.tabs, self.line = QTabBar(expanding=False, drawBase=False), QHBoxLayout(spacing=0)
        self.tabs.currentChanged.connect(lambda place: self.show_pages(self.pages, self.tabs.tabText(place)))
        layout = QVBoxLayout(self, spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        self.about = QLabel(textFormat=Qt.PlainText, alignment=Qt.AlignRight | Qt.AlignVCenter, minimumWidth=1)
        layout.addLayout(top := QHBoxLayout())
        top.addWidget(self.tabs)
        top.addWidget(self.about, 1)
        layout.addLayout(self.line, 1)

    def show_pages(self, pages: Mapping[str, Sequence[Chart]], wanted: str = "") -> None:
        self.pages, self.wanted = {title: charts for title, charts in pages.items() if charts}, wanted or self.wanted
        if self.pages:  # Between two selections the tabs stay where they are.
            fill_tabs(self.tabs, {title: title for title in self.pages}, self.wanted)
        self.tabs.setEnabled(bool(self.pages))
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        charts = self.pages.get(self.tabs.tabText(self.tabs.currentIndex()), ()) if self.isVisible() else ()
        for place, plot in enumerate(self.plots):
            if place >= len(charts) and not plot.isHidden():
                plot.wipe()
            plot.setVisible(place < len(charts))
        self._charts, self._drawn = charts, 0
        self._turn.start()

    def _draw_next(self) -> None:
        place, charts = self._drawn, self._charts
        if place == len(charts):
            return self._turn.stop()
        if len(self.plots) < len(charts):
            self.plots.append(ChartPlot())
            return self.line.addWidget(self.plots[-1])
        first = not place or charts[place].rows != charts[0].rows
        self.line.setStretch(place, 3 if charts[place].rows and first else 2)
        self.plots[place].show_chart(charts[place], first, len(charts) == 1)
        self._drawn += 1

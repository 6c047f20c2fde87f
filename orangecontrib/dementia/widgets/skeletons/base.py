"""What every widget shares: background work that can be cancelled, messages and reports."""

import logging
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QComboBox, QLabel, QProgressBar, QWidget
from Orange.widgets import gui
from Orange.widgets.settings import SettingsHandler
from Orange.widgets.widget import Msg, Output, OWWidget
from orangecanvas.scheme.signalmanager import SignalManager
from orangewidget.utils.combobox import ComboBoxSearch

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import Job
from orangecontrib.dementia.methods.solvers.warm_up import warm_up
from orangecontrib.dementia.widgets.skeletons.relay import Relay
from orangecontrib.dementia.widgets.views.errand import Errand

log = logging.getLogger(__name__)


class FixedDefaults(SettingsHandler):
    """Orange starts a new widget with the settings that were used last. Ours start with the papers' every time."""

    def update_defaults(self, widget: OWWidget) -> None:
        pass

    def fast_save(self, widget: OWWidget, name: str, value: Any) -> None:
        pass


class _Shown(str):
    """A window shows `str(message)` as text, but the canvas shows `message.formatted` as HTML."""

    def __init__(self, message: Msg) -> None:
        self.group, self.tb, self.formatted = message.group, message.tb, escape(self, quote=False)
        self.message = message

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.message  # For Orange's `is_shown`.

    __hash__ = str.__hash__


class _AsText:
    """For a group of messages, which may quote a user's names."""

    @property
    def active(self) -> list[_Shown]:
        return [_Shown(message) for message in super().active]  # type: ignore[misc]


class StudyWidget(OWWidget, openclass=True):  # type: ignore[call-arg]
    """A widget that computes off the GUI thread.

    `work(function, ...)` cancels what is running and starts anew. The answer arrives in `on_done`. A generator's
    values arrive in `on_partial_result`, and what it returns in `on_done`. A `DementiaError` is shown as it is.
    """

    #: Whether it shows a bar in its window and a percentage on the canvas. Orange's own progress bar is never used:
    #: while one runs, the canvas updates no other widget, so outdated numbers would stay on screen.
    shows_progress = True

    settingsHandler = FixedDefaults()

    class Error(_AsText, OWWidget.Error):
        failed = Msg("{}")

    class Warning(_AsText, OWWidget.Warning):
        caution = Msg("{}")

    class Information(_AsText, OWWidget.Information):
        note = Msg("{}")

    def __init__(self) -> None:
        super().__init__()
        warm_up()
        self._errand = Errand(self, self._done, self._failed)
        # What follows a widget that makes a cohort waits for its first, in place of complaining that there is none.
        # Later it does not wait, or outdated numbers would stay on screen.
        self._is_awaited = any(output.name == "Data" for output in self.get_signals("outputs"))
        self._workflow = self.signalManager.workflow() if isinstance(self.signalManager, SignalManager) else None
        if self._workflow is not None:
            self._workflow.link_added.connect(self.catch_up)
            Relay.attach(self.signalManager)
        self.bar = QProgressBar(maximumWidth=140, maximumHeight=16, visible=False)
        self.statusBar().addPermanentWidget(self.bar)

    @property
    def task(self) -> Job | None:
        """The running work."""
        return self._errand.task

    def work(self, function: Callable[..., Any], *args: Any) -> None:
        self.stop_work()
        self._errand.start(function, *args, each=self.on_partial_result, progress=self.show_progress)
        self.setInvalidated(self._is_awaited)
        self.show_progress(0)

    def _done(self, answer: Any) -> None:
        self._rest()
        self.on_done(answer)
        self.after_done()

    def _failed(self, error: Exception) -> None:
        self._rest()
        self.on_exception(error)

    def _rest(self) -> None:
        self._is_awaited = False
        self.setInvalidated(False)
        if self.shows_progress:
            self.bar.hide()
            self.setStatusMessage("")

    def show_progress(self, share: float) -> None:
        if self.shows_progress:
            self.bar.setValue(int(100 * share))
            self.bar.show()
            self.setStatusMessage(f"{share:.0%}")

    def after_done(self) -> None:
        """Called after `on_done`."""

    def stop_work(self) -> None:
        """Cancel the running work, and clear the messages that the last work left."""
        if self.task is not None:
            self._errand.cancel()
            self._rest()
        self.Error.failed.clear()
        self.tell()

    def tell(self, cautions: Iterable[str] = (), notes: Iterable[str] = ()) -> None:
        """Show these warnings and notes in place of the last ones."""
        for message, lines in ((self.Warning.caution, cautions), (self.Information.note, notes)):
            text = "\n".join(dict.fromkeys(lines))
            message(text, shown=bool(text))

    def on_partial_result(self, result: Any) -> None:
        pass

    def on_done(self, result: Any) -> None:
        pass

    def on_exception(self, ex: Exception) -> None:
        if isinstance(ex, DementiaError):
            self.Error.failed(str(ex))
        else:
            log.error("%s failed", self.name, exc_info=ex)
            self.Error.failed(f"Unexpected error ({type(ex).__name__}): {ex}")

    def is_wired(self, output: Output) -> bool:
        """Whether anything takes this output. Outside a workflow, anything may."""
        if self._workflow is None:
            return True
        sources = [link.source_node for link in self._workflow.links if link.source_channel.name == output.name]
        return self in map(self._workflow.widget_for_node, sources)

    def catch_up(self) -> None:
        """Called when the window opens or a wire is added: the time for work that nobody had a use for."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.catch_up()

    def report_facts(self, title: str, facts: Iterable[tuple[str, object]]) -> None:
        """Like `report_items`, but a user's text stays text."""
        self.report_items(escape(title), [(escape(name), escape(str(value))) for name, value in facts])

    def onDeleteWidget(self) -> None:
        self.stop_work()
        super().onDeleteWidget()

    def add_menu(self, box: QWidget, label: str, setting: str, changed: Callable[[], None]) -> QComboBox:
        """A menu for a setting, whose choices come with the data: see `fill`. Long names do not widen it."""

        def chosen(place: int) -> None:
            setattr(self, setting, menu.itemData(place))
            changed()

        menu = ComboBoxSearch(sizeAdjustPolicy=QComboBox.AdjustToMinimumContentsLengthWithIcon, activated=chosen)
        line = gui.hBox(box)
        gui.widgetLabel(line, label, labelWidth=80).setBuddy(menu)
        line.layout().addWidget(menu, 1)
        return menu


def text_label(parent: QWidget, text: str = "") -> QLabel:
    """Add a wrapping label that shows its text as it is, never as markup."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText, textInteractionFlags=Qt.TextSelectableByMouse)
    parent.layout().addWidget(label)
    return label

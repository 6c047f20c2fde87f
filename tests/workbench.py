"""Drives single widgets, outside a workflow."""

import sys
import time

from AnyQt.QtCore import QEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from orangewidget.tests.base import DummySignalManager
from orangewidget.utils.signals import notify_input_helper


class Workbench:
    """An exception inside a Qt slot fails the test that caused it."""

    def __enter__(self):
        self.signals, self.widgets, self.crashes = DummySignalManager(), [], []
        self.hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: self.crashes.append(error)
        return self

    def __exit__(self, *error):
        for widget in self.widgets:
            widget.onDeleteWidget()
            widget.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        sys.excepthook = self.hook
        if self.crashes:
            raise self.crashes[0]

    def make(self, kind, basedir=None, **settings):
        env = {"basedir": str(basedir)} if basedir else {}
        widget = kind.__new__(kind, signal_manager=self.signals, stored_settings=settings, env=env)
        widget.__init__()
        self.widgets.append(widget)
        return widget

    def send(self, signal, value, key=0, wait=True):
        """Send to `widget.Inputs.x`. Wires into one input differ by `key`; `Input.Closed` removes one."""
        notify_input_helper(signal, signal.widget, value, key=key)
        signal.widget.handleNewSignals()
        if wait:
            self.wait(signal.widget)

    def wait(self, widget, seconds=180):
        end = time.monotonic() + seconds
        QApplication.processEvents()
        while widget.task is not None:
            assert time.monotonic() < end, f"{widget.name} did not finish"
            QTest.qWait(1)
            time.sleep(0.003)

    def output(self, signal):
        """The last value sent on `widget.Outputs.x`, once the widget's work is done."""
        self.wait(signal.widget)
        return self.signals.get_output(signal.widget, signal.name, timeout=0)


def messages(widget, kind="Error"):
    return "\n".join(str(message) for message in getattr(widget, kind).active)

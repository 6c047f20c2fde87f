"""Hands our widgets their inputs at once.

The canvas serves one widget every 0.1 s, so the MRI paper's table would hear of a change a second late. Other widgets
keep the canvas's pace, and its limit on how many of them work at a time.
"""

from AnyQt.QtCore import QTimer
from orangecanvas.scheme.signalmanager import SignalManager

_OURS = "orangecontrib.dementia."


class Relay(QTimer):
    """Serves one widget in each turn of the event loop, so that the window stays alive."""

    def __init__(self, signals: SignalManager) -> None:
        super().__init__(signals, singleShot=True, interval=0, timeout=self._serve)
        signals.updatesPending.connect(self.start)
        signals.processingFinished.connect(self.start)

    @classmethod
    def attach(cls, signals: SignalManager) -> None:
        """One serves a whole workflow."""
        if signals.findChild(cls) is None:
            cls(signals).start()

    def _serve(self) -> None:
        signals = self.parent()
        if signals.state() == signals.Running and signals.runtime_state() == signals.Waiting:
            ready = [node for node in signals.node_update_front() if signals.is_ready(node)]
            chosen = next(filter(signals.is_active, ready), ready[0] if ready else None)  # As `process_next` chooses.
            if chosen is not None and chosen.description.qualified_name.startswith(_OURS):
                signals.process_next()

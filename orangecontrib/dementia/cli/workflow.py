"""A workflow that runs outside the canvas."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import Orange.widgets.utils.webview  # noqa: F401 (Qt's web view must be imported before the application exists)
from AnyQt.QtCore import QEvent
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas import config
from orangecanvas.registry import CategoryDescription, WidgetRegistry
from orangecanvas.scheme import readwrite
from orangewidget.widget import OWBaseWidget
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.dementia.errors import DementiaError


@cache
def application() -> QApplication:
    app = QApplication.instance() or QApplication(["orange-dementia"])
    config.set_default(Config())
    config.init()
    return app


def registry_for(widgets: set[str]) -> WidgetRegistry:
    """Only these widgets, by their class paths. Discovering all of Orange's takes seconds."""
    application()
    registry = WidgetRegistry()
    registry.register_category(CategoryDescription("Workflow"))
    discovery = config.default.widget_discovery(registry)
    packages = [entry.module for entry in config.default.widgets_entry_points()]
    for module in sorted({name.rpartition(".")[0] for name in widgets}):
        # A file names its widgets' modules, but may import none outside the installed add-ons.
        if any(module.startswith(f"{package}.") for package in packages):
            try:
                description = discovery.widget_description(module)
            except ImportError:
                continue  # Loading the workflow names the widget that is missing.
            description.category = "Workflow"
            discovery.handle_widget(description)
    return registry


@contextmanager
def empty_workflow(folder: Path) -> Iterator[WidgetsScheme]:
    application()
    scheme = config.default.workflow_constructor()
    scheme.set_runtime_env("basedir", str(folder))
    try:
        yield scheme
    finally:
        scheme.clear()
        QApplication.sendEvent(scheme, QEvent(QEvent.Close))
        QApplication.processEvents()


@contextmanager
def open_workflow(path: Path, trust: bool = False) -> Iterator[WidgetsScheme]:
    """As on the canvas, pickled settings load only if they are of safe types, or the user has trusted the file."""
    with empty_workflow(path.parent) as scheme:
        scheme.signal_manager.pause()
        try:
            with path.open("rb") as stream:
                loaded = _load(scheme, stream, trust)
        except readwrite.UnknownWidgetDefinition as error:
            raise DementiaError(f"{path.name} uses a widget that is not installed: {error}") from error
        except (OSError, ParseError, ValueError) as error:
            raise DementiaError(f"{path.name} cannot be read as an Orange workflow: {error}") from error
        if not loaded:
            raise DementiaError(
                f"{path.name} holds settings that could run code on this computer. "
                "If you trust its author, add --trust."
            )
        widgets(scheme)
        scheme.signal_manager.resume()
        yield scheme


def _load(scheme: WidgetsScheme, stream: BinaryIO, trust: bool) -> bool:
    """False if its settings are not safe to load."""
    nodes = readwrite.parse_ows_stream(stream).nodes
    registry = registry_for({node.qualified_name for node in nodes})
    stream.seek(0)
    if not hasattr(readwrite, "PickleFallback"):  # Before 0.2.11, as in the desktop app, the canvas runs any pickle.
        if safe := trust or not any(node.data and node.data.format == "pickle" for node in nodes):
            scheme.load_from(stream, registry=registry)
        return safe
    from orangecanvas.application.utils.trustedworkflows import TrustedWorkflowsManager

    trusted = TrustedWorkflowsManager(None, str)
    trust = trust or trusted.workflow_file_hash(stream) in trusted.trusted_hashes()
    stream.seek(0)
    policy = readwrite.PickleFallback.UNRESTRICTED if trust else readwrite.PickleFallback.RESTRICTED
    try:
        scheme.load_from(stream, registry=registry, pickle_fallback=policy)
    except (readwrite.UnsafeUnpicklingError, readwrite.UnsupportedPickleFormatError):
        return False
    return True


def widgets(scheme: WidgetsScheme) -> list[tuple[str, OWBaseWidget]]:
    """Each widget with its title. Asking for a widget creates it."""
    return [(node.title, scheme.widget_for_node(node)) for node in scheme.nodes]


def is_busy(scheme: WidgetsScheme) -> bool:
    signals = scheme.signal_manager
    waiting = signals.has_pending() or signals.active_nodes() or signals.invalidated_nodes() or signals.blocking_nodes()
    return bool(waiting) or any(getattr(widget, "task", None) is not None for _, widget in widgets(scheme))


def settle(scheme: WidgetsScheme) -> None:
    """Wait until no signal is pending and no widget has work. (Orange's own runner hangs on background tasks.)"""
    calm = 0
    while calm < 3:
        QApplication.processEvents()
        # The canvas waits 0.1 s between two of Orange's widgets.
        if not (scheme.signal_manager.has_pending() and scheme.signal_manager.process_next()):
            time.sleep(0.005)
        calm = 0 if is_busy(scheme) else calm + 1


def messages(scheme: WidgetsScheme, kind: str) -> list[str]:
    """What the widgets show under "Error", "Warning" or "Information"."""
    return [f"{title}: {message}" for title, widget in widgets(scheme) for message in getattr(widget, kind).active]

"""How the canvas feels: the wait after a change, the longest freeze, the time to cancel, and memory."""

import gc
import threading
import time
from itertools import pairwise

import numpy as np
import psutil
from AnyQt.QtCore import QEventLoop, QTimer
from orangecanvas.scheme import SchemeLink

from doc.scripts.flow import Flow
from orangecontrib.dementia.cli import tutorials
from orangecontrib.dementia.cli.workflow import application, empty_workflow, is_busy, open_workflow, settle, widgets
from orangecontrib.dementia.methods.solvers.warm_up import warm_up
from orangecontrib.dementia.widgets.owaccuracytable import OWAccuracyTable
from tests.benchmarks.measure import process, simulated
from tests.cohorts import SELECTIONS
from tests.workbench import Workbench


def ticks_until(condition):
    """Run Qt's own loop, as the canvas does. Returns the times at which a 10 ms timer was served."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=10), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return ticks


def until(condition):
    """The seconds, and the longest stretch without an event."""
    ticks = ticks_until(condition)
    return ticks[-1] - ticks[0], max(later - sooner for sooner, later in pairwise(ticks))


def fill(name, window):
    """Prints the seconds, the longest freeze, and the longest in which Python collected no garbage in full."""
    application()
    warm_up().join()
    collections = []
    gc.callbacks.append(lambda _, about: about["generation"] == 2 and collections.append(time.perf_counter()))
    with open_workflow(tutorials()[name]) as scheme:
        dict(widgets(scheme))[window].show()
        ticks = ticks_until(lambda: not is_busy(scheme))
    gaps = [(end - start, any(start < each < end for each in collections)) for start, end in pairwise(ticks)]
    print(ticks[-1] - ticks[0], max(gaps)[0], max(gap for gap, collected in gaps if not collected))


def tutorial(name, window):
    """The median of three new processes: a full collection takes longer in this one, which has loaded every peer."""
    code = f"import tests.conftest, tests.benchmarks.live as live; live.fill({name!r}, {window!r})"
    medians = np.median([[*map(float, process("-c", code)[0].split())] for _ in range(3)], axis=0)
    titles = ("until everything is filled", "longest freeze", "longest freeze without a full garbage collection")
    for title, spent in zip(titles, medians, strict=True):
        yield f"lesson {name}, {title}", spent, "", None


def rewiring(rounds):
    with empty_workflow(tutorials()["mri-paper"].parent) as scheme:
        flow = Flow(scheme)
        correlation = flow.add("CorrelationFilter", 0, 0, flow.add("FreeSurferReader", 0, 0))
        forest = flow.add("RFFilter", 0, 0, correlation)
        wrapper, node = flow.add("SVMRFE", 0, 0, correlation), flow.add("AccuracyTable", 0, 0)
        table, filter_ = scheme.widget_for_node(node), scheme.widget_for_node(forest)
        table.show()
        for row, source in enumerate((correlation, wrapper, forest)):
            settle(scheme)
            flow.wire(source, node)
            spent, _ = until(lambda row=row: table.result and any(place.row == row for place in table.result.cells))
            yield f"first cell after wiring {source.title}", spent, "", None
        settle(scheme)

        def move(threshold):
            filter_.controls.threshold.setValue(threshold)
            return until(lambda: not is_busy(scheme))[0]

        yield "whole table after moving the RF threshold", move(1.3), "", None
        sizes, start = [], time.perf_counter()
        for turn in range(rounds):
            (link,) = scheme.find_links(source_node=forest)
            scheme.remove_link(link)
            scheme.add_link(SchemeLink(link.source_node, link.source_channel, link.sink_node, link.sink_channel))
            table.seed = turn  # New folds, so that the cache fills and must forget.
            move(0.2 + turn % 30 / 10)
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss >> 20)
        memory = ", ".join(str(sizes[rounds * quarter // 4 - 1]) for quarter in (1, 2, 3, 4))
        yield f"{rounds} rewirings (MB after each quarter: {memory})", time.perf_counter() - start, "", None


def cancelling(people, features):
    with Workbench() as bench:
        table, waits, freezes = bench.make(OWAccuracyTable), [], []
        cohort = simulated(people, features)
        for pipeline in SELECTIONS[:3]:
            end = time.perf_counter() + 1 + people * features / 1e6
            bench.send(table.Inputs.data, type(pipeline)(pipeline.steps, cohort), wait=False)
            freezes.append(until(lambda end=end: time.perf_counter() > end)[1])
            bench.send(table.Inputs.data, None, wait=False)
            waits.append(until(lambda: not any(each.name.startswith("dementia") for each in threading.enumerate()))[0])
    yield f"time until the cores are free after a cancel, {people} × {features}", max(waits), "", None
    yield f"longest freeze, {people} × {features}", max(freezes), "", None


def run(large=False):
    warm_up().join()
    yield from rewiring(200 if large else 12)
    yield from tutorial("mri-paper", "Table 3")
    for size in [(210, 197), (2000, 197), *([(5000, 2000)] if large else [])]:
        yield from cancelling(*size)

"""Long work: its progress, its cancellation, and its spread over cores or a cluster.

Code below the widgets calls `checkpoint`, `progress` and `parallel`, and need not know who is watching.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_THREADS = 8


class Cancelled(BaseException):
    """The work was outdated. Not an `Exception`, so that no handler of bad input swallows it."""


@dataclass(frozen=True, eq=False)
class Job:
    """A piece of work that can be cancelled. Compiled kernels watch `stop[0]` between their rounds."""

    on_progress: Callable[[float], None] = lambda share: None
    nested: bool = False
    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))

    def cancel(self) -> None:
        self.stop[0] = 1

    def run(self, function: Callable[..., Answer], *args: Any) -> Answer:
        with self.current(), one_blas_thread():
            checkpoint()
            return function(*args)

    @contextmanager
    def current(self) -> Iterator[None]:
        token = _job.set(self)
        try:
            yield
        finally:
            _job.reset(token)


@dataclass
class Workers:
    """Where `parallel` sends its tasks, and how many it keeps under way."""

    executor: Executor
    width: int

    def share(self, value: Any) -> Any:
        """What stands for `value` among the arguments of many tasks."""
        return value

    def submit(self, function: Callable[..., Answer], *args: Any) -> Future[Answer]:
        return self.executor.submit(function, *args)

    def answer(self, future: Future[Answer]) -> Answer:
        return future.result()

    def check(self) -> None:
        """Called while no task finishes. Raises if none ever will."""


_job: ContextVar[Job] = ContextVar("job", default=Job())  # noqa: B039 (nobody cancels the default)
remote_workers: ContextVar[Workers | None] = ContextVar("remote_workers", default=None)


def stop_flag() -> np.ndarray:
    """The array whose first element turns 1 when the current work is cancelled."""
    return _job.get().stop


def checkpoint() -> None:
    """Raise `Cancelled` if the current work is no longer wanted."""
    if stop_flag()[0]:
        raise Cancelled


def progress(share: float) -> None:
    """Report how much of the current work is done, from 0 to 1."""
    checkpoint()
    _job.get().on_progress(share)


@contextmanager
def portion(start: float, end: float) -> Iterator[None]:
    """Within this block, progress from 0 to 1 is that stretch of the whole work."""
    job = _job.get()
    with replace(job, on_progress=lambda share: job.on_progress(start + share * (end - start))).current():
        yield


def threads() -> int:
    """How many tasks run at once on this machine."""
    return int(os.environ.get("ORANGE_DEMENTIA_THREADS") or min(cpu_count(), MOST_THREADS))


def parallel(
    function: Callable[[Item], Answer], items: Iterable[Item], here: bool = False
) -> Iterator[tuple[int, Answer]]:
    """Yield each item's position and answer as it finishes. Items start in order, and few are held at once.

    Unless `here`, a cluster gets the tasks if there is one, and they are pickled: `function` once for each worker, so
    it should hold what is large. A call from inside a task runs in that task.
    """
    if _job.get().nested:
        for position, item in enumerate(items):
            checkpoint()
            yield position, function(item)
        return
    tasks, remote = Job(nested=True), None if here else remote_workers.get()
    workers = remote or Workers(ThreadPoolExecutor(threads(), "dementia"), 2 * threads())
    waiting, shared = enumerate(items), workers.share(function)
    running: dict[Future[Answer], int] = {}
    with nullcontext() if remote else one_blas_thread(), nullcontext() if remote else workers.executor:
        try:
            while True:
                for position, item in islice(waiting, workers.width - len(running)):
                    running[workers.submit(_run_task, tasks.stop, shared, item)] = position
                if not running:
                    return
                done, _ = wait(running, timeout=0.05, return_when=FIRST_COMPLETED)
                checkpoint()
                if not done:
                    workers.check()
                for future in done:
                    yield running.pop(future), workers.answer(future)
        finally:
            tasks.cancel()
            for future in running:
                future.cancel()


def in_order(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """The answers of `parallel`, in the order of the items. For the parts of one fit, so never on a cluster."""
    items = list(items)
    if len(items) == 1:  # Starting threads would only take time.
        return [_run_task(stop_flag(), function, items[0])]
    answers = dict(parallel(function, items, here=True))
    return [answers[position] for position in range(len(answers))]


def per_thread(make: Callable[[], Answer]) -> Callable[[], Answer]:
    """What `make` gives, made once for each thread: room for the parts of one fit to work in."""
    made = cache(lambda thread: make())
    return lambda: made(threading.get_ident())


def _run_task(stop: np.ndarray, function: Callable[[Item], Answer], item: Item) -> Answer:
    return Job(nested=True, stop=stop).run(function, item)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """Holds BLAS to one thread while our work runs, so that sums round alike on any number of cores.

    The limit is the whole process's. So the first work to start sets it, and the last to end gives it back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1)
                self._let_go()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()
                    self._let_go()

    @staticmethod
    def _let_go() -> None:
        # From version 3.8, threadpoolctl obeys only the thread that last set OpenBLAS's limit, until that lets go.
        for library in _blas().lib_controllers:
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()


one_blas_thread = _BlasLimit()

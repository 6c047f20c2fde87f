"""Has another process compile a kernel into Numba's cache.

Compiling holds the GIL for seconds. In Orange's own process it would stall the window and every row of a table that
needs no such kernel, and leave the other cores idle.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from orangecontrib.dementia.compiled import awaits_cache
from orangecontrib.dementia.jobs import checkpoint

#: Set once a widget opens. A script has no window to keep alive, and compiles for itself.
wanted = threading.Event()
#: After so many seconds, this process compiles for itself.
_PATIENCE = 120
#: It gives way to this process, which is working on the first number. On Windows it has no console either.
_POLITE = "import os; os.nice(5); " if hasattr(os, "nice") else ""
_FLAGS = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)

_helpers: dict[str, tuple[subprocess.Popen, float]] = {}
_lock = threading.Lock()


def start(kernel: Any) -> None:
    """Unless it is compiled, have a process call `rehearse` of the kernel's module."""
    module = kernel.py_func.__module__
    with _lock, suppress(OSError):
        if wanted.is_set() and module not in _helpers and awaits_cache(kernel):
            helper = subprocess.Popen(
                [sys.executable, "-P", "-c", f"{_POLITE}import {module}; {module}.rehearse()"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=_FLAGS,
            )
            _helpers[module] = helper, time.monotonic() + _PATIENCE


def wait_for(kernel: Any) -> None:
    """Call this before the kernel. If the other process fails, the call compiles it as usual."""
    if kernel.overloads:
        return
    start(kernel)
    helper, deadline = _helpers.get(kernel.py_func.__module__, (None, 0.0))
    while helper and helper.poll() is None and time.monotonic() < deadline:
        checkpoint()
        time.sleep(0.02)

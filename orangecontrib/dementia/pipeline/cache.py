"""Fits that are kept, so that a prefix shared by several pipelines is fitted once and rewiring is cheap."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np

from orangecontrib.dementia.jobs import checkpoint

Value = TypeVar("Value")

MOST_BYTES = 96 * 2**20
_OVERHEAD = 1500


def digest(*parts: Any) -> bytes:
    """A key that is equal for equal contents, in any process."""
    hashed = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = repr(part.tolist()) if part.dtype == object else np.ascontiguousarray(part).tobytes()
        data = part if isinstance(part, bytes) else repr(part).encode()
        hashed.update(len(data).to_bytes(8))
        hashed.update(data)
    return hashed.digest()


class Cache:
    """Forgets what was used longest ago. A thread that wants what another is making waits for it."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self.most_bytes = most_bytes
        self.bytes = 0
        self._entries: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._making: dict[bytes, threading.Event] = {}
        self._lock = threading.Lock()

    def get(self, key: bytes, make: Callable[[], Value]) -> Value:
        while True:
            checkpoint()
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
                if (other := self._making.get(key)) is None:
                    self._making[key] = threading.Event()
                    break
            other.wait(0.05)
        try:
            value = make()
            self._keep(key, value)
            return value
        finally:
            with self._lock:
                self._making.pop(key).set()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.bytes = 0

    def _keep(self, key: bytes, value: Any) -> None:
        fields = getattr(value, "__dict__", {}).values()
        size = _OVERHEAD + sum(field.nbytes for field in fields if isinstance(field, np.ndarray))
        with self._lock:
            self._entries[key] = (value, size)
            self.bytes += size
            while self.bytes > self.most_bytes:
                self.bytes -= self._entries.popitem(last=False)[1][1]


SHARED = Cache()
_current: ContextVar[Cache] = ContextVar("cache", default=SHARED)


def cached(key: bytes, make: Callable[[], Value]) -> Value:
    return _current.get().get(key, make)


@contextmanager
def private_cache() -> Iterator[None]:
    """For fits that nobody will ask for again, such as a permutation's: they push nothing out of the shared cache."""
    token = _current.set(Cache())
    try:
        yield
    finally:
        _current.reset(token)

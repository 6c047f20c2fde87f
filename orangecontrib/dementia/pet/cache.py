"""Results kept on disk, under a key that holds everything they depend on. No image is kept."""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from Orange.misc.environ import cache_dir

from orangecontrib.dementia.atlases.shipped import DATA

Answer = TypeVar("Answer")


def folder() -> Path:
    return Path(cache_dir(), "dementia-pet")


def remembered(key: tuple, compute: Callable[[], Answer]) -> Answer:
    """The key is made of literals. A cache that is damaged, or cannot be written, only costs time."""
    path = folder() / hashlib.sha256(repr((code_digest(), key)).encode(errors="replace")).hexdigest()[:40]
    with suppress(OSError, EOFError, ValueError, ImportError, pickle.UnpicklingError):
        return pickle.loads(path.read_bytes())
    answer = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft = path.with_name(uuid.uuid4().hex)
        draft.write_bytes(pickle.dumps(answer))
        draft.replace(path)
    return answer


@cache
def code_digest() -> str:
    """So that another version of the add-on never takes this one's results for its own."""
    files = [*Path(__file__).parent.glob("*.py"), DATA.parent / "volume.py", *DATA.glob("*.gz")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()

"""FreeSurfer's text files of one subject. A file with any damaged line is refused whole."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

#: The largest real ones hold 20 kB.
MOST_BYTES = 1_000_000

_MEASURE = re.compile(rb"# Measure [^,#\n]+, *([^,\s]+)[, ][^,#\n]*, *(-?\d[\d.eE+-]*|-?nan|-?inf), *[a-z]")
_ICV = re.compile(rb", *(?:eTIV|ICV),[^,#\n]*, *(\d+(?:\.\d+)?(?:e\+\d+)?), *mm")
_BRAIN = re.compile(rb", BrainSegVol,[^,#\n]*, *(\d+(?:\.\d+)?), *mm")
_VERSION = re.compile(rb"# cvs_version +(.*)")
_FASTSURFER = re.compile(rb"# FastSurfer_version +(\d+\.\d+(?:\.\d+)?)")
_ROWS = re.compile(rb"# NRows +(\d+)")
_HEMISPHERE = re.compile(rb"# hemi +([lr]h)")

# Before version 7 a file holds only the revision of the program that wrote it.
_REVISIONS = {
    "mri_segstats": ((122, "6.0 development"), (76, "6.0"), (75.2, "5.2/5.3"), (75, "5.1"), (0, "5.0 or older")),
    "mris_anatomical_stats": ((80, "6.0 development"), (73, "6.0"), (0, "5")),
}


class Damaged(Exception):
    """The text completes "The file …"."""


@dataclass(frozen=True, slots=True)
class Stats:
    header: bytes
    titles: tuple[bytes, ...]
    structures: tuple[bytes, ...]
    #: The cells row by row, with one token between rows.
    tokens: list[bytes]
    #: Whether the last line has its end.
    ended: bool

    def numbers(self, title: bytes) -> list[float]:
        if title not in self.titles:
            raise Damaged(f"has no column {title.decode()}")
        cells = self.tokens[self.titles.index(title) :: len(self.titles) + 1]
        if title == self.titles[-1]:
            _check_decimals(cells, self.ended)
        return _floats(cells)

    def measures(self) -> tuple[tuple[bytes, ...], list[float]]:
        """The names and values of the `# Measure` lines."""
        found = _MEASURE.findall(self.header)
        if len(found) < self.header.count(b"# Measure "):
            raise Damaged("has a broken Measure line")
        return tuple(name for name, _ in found), _floats([value for _, value in found])

    def icv(self) -> float:
        return _found(_ICV, self.header)

    def brain_volume(self) -> float:
        return _found(_BRAIN, self.header)

    def version(self) -> str:
        if b"segstats.py" in self.header:
            release = _FASTSURFER.search(self.header)
            return f"FastSurfer {release[1].decode()}" if release else "FastSurfer"
        line = _VERSION.search(self.header)
        return _release(line[1].decode("ascii", "replace")) if line else ""


@lru_cache(maxsize=100)
def _release(text: str) -> str:
    if old := re.search(r"(\w+)\.c,v 1\.(\d+)(?:\.2\.(\d+))?", text):
        revision = int(old[2]) + (0.2 if int(old[3] or 0) > 2 else 0)
        return next((name for least, name in _REVISIONS.get(old[1], ()) if revision >= least), "")
    new = re.search(r"(?<![\d.])\d\.\d+\.\d+", text)
    return new[0] if new else text.strip()[:30]


def read_stats(path: str, hemisphere: str = "") -> Stats:
    """A file whose columns are named by a `# ColHeaders` line."""
    header, found, rest = content(path).partition(b"# ColHeaders")
    titles, _, body = rest.partition(b"\n")
    if not found:
        raise Damaged("is cut short, or has no ColHeaders line")
    stats = _parsed(header, tuple(titles.split()), body)
    stated = _ROWS.search(header) if not hemisphere else None
    if stated and int(stated[1]) != len(stats.structures):
        raise Damaged(f"has {len(stats.structures)} rows where its header says {int(stated[1])}")
    side = _HEMISPHERE.search(header) if hemisphere else None
    if side and side[1].decode() != hemisphere:
        raise Damaged("describes the other hemisphere")
    return stats


def read_volumes(path: str) -> Stats:
    """A list of subfields or nuclei: a name and a volume a line, or the same as a `.stats` file with no header."""
    titles = (b"Index", b"SegId", b"NVoxels", b"Volume_mm3", b"StructName")
    body = re.sub(rb"(?m)^#.*", b"", content(path))
    return _parsed(b"", titles if path.endswith(".stats") else (b"StructName", b"Volume_mm3"), body)


def content(path: str, most_bytes: int = MOST_BYTES) -> bytes:
    # A third of the time of `open`, which counts over thousands of small files.
    try:
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(file, 65536)
            while len(data) <= most_bytes and (more := os.read(file, 65536)):
                data += more
        finally:
            os.close(file)
    except OSError as error:
        raise Damaged(f"cannot be opened ({error.strerror})") from error
    if len(data) > most_bytes:
        raise Damaged(f"is over {most_bytes:,} bytes, which no FreeSurfer result is")
    return data


def _parsed(header: bytes, titles: tuple[bytes, ...], body: bytes) -> Stats:
    # One split for the whole file, with a token for each line's end. In a sound file those fall at even steps.
    tokens, step = body.strip().replace(b"\n", b" ; ").split(), len(titles) + 1
    ends = tokens[step - 1 :: step]
    if (len(tokens) + 1) % step or not ends.count(b";") == len(ends) == body.strip().count(b"\n"):
        rows = [row for row in map(bytes.split, body.splitlines()) if row]
        broken = [b" ".join(row)[:40].decode("ascii", "replace") for row in rows if len(row) != len(titles)]
        if broken or not rows:
            raise Damaged(f"is cut short or broken at the line “{broken[0]}”" if broken else "has no rows")
        tokens = [token for row in rows for token in (*row, b";")]
    if b"StructName" not in titles:
        raise Damaged("has no column StructName")
    structures = tuple(tokens[titles.index(b"StructName") :: step])
    if len(set(structures)) < len(structures):
        raise Damaged("lists a structure twice")
    return Stats(header, titles, structures, tokens, body[-1:].isspace())


def _floats(cells: list[bytes]) -> list[float]:
    try:
        return list(map(float, cells))
    except ValueError as error:
        raise Damaged("has a cell that is not a number") from error


def _check_decimals(cells: list[bytes], ended: bool) -> None:
    """A line cut inside its last cell keeps its number of cells. But FreeSurfer writes fixed decimals."""
    decimals = [len(cell.partition(b".")[2]) for cell in cells]
    usual, count = Counter(decimals).most_common(1)[0]
    fixed = count >= 0.7 * len(cells) and len(cells) > 1
    if min(decimals) < usual if fixed else not ended:
        raise Damaged("has a line that is cut short")


def _found(pattern: re.Pattern[bytes], header: bytes) -> float:
    match = pattern.search(header)
    return float(match[1]) if match and float(match[1]) else float("nan")

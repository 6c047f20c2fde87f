"""From a text file or a workbook to rows of cells, within the limits."""

import csv
import io
import locale
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import checkpoint
from orangecontrib.dementia.tables.bulk import ENDS, Bulk

MOST_BYTES = 250_000_000
MOST_ROWS = 200_000
MOST_COLUMNS = 10_000
MOST_CELLS = 25_000_000

SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table", ".dat", ".xlsx", ".xlsm", ".xls", ".ods")

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))


@dataclass(frozen=True)
class Page:
    """A text file, or one worksheet of a workbook."""

    worksheet: str
    #: Each row that holds anything, after its line number. Cells are stripped.
    rows: list[tuple[int, list[str]]]
    #: The decimal mark that goes with the format: a point in a workbook, a comma beside semicolons, or "".
    usual_mark: str
    #: The lines after the first `bulk.ENDS`, if `rows` leaves them out.
    bulk: Bulk | None = None
    #: Some letters outside ASCII, if the file is not in Unicode and so does not say which they are.
    assumed_letters: str = ""


def read_pages(path: Path, in_bulk: bool = True) -> list[Page]:
    """Whether a file is a workbook is told by its content, since exports are often misnamed."""
    try:
        if not path.is_file():
            raise DementiaError(f"The file {path} does not exist.")
        _within_limit(path, path.stat().st_size, MOST_BYTES, "bytes")
        content = path.read_bytes()
    except OSError as error:
        raise DementiaError(f"{path.name} cannot be opened: {error.strerror}.") from error
    if not content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return [_text_page(path, content, in_bulk)]
    return _workbook_pages(path, content)


def _within_limit(path: Path, count: int, most: int, what: str) -> None:
    if count > most:
        raise DementiaError(f"{path.name} is too large: a table may have {most:,} {what} at most.")


def _rows(path: Path, numbered: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    rows, width = [], 0
    for line, cells in numbered:
        if line % 64 == 0:
            checkpoint()
        joined = "".join(cells)
        if not joined.isascii():
            cells = [unicodedata.normalize("NFKC", cell).translate(_INVISIBLE).strip() for cell in cells]
        elif " " in joined or "\t" in joined or "\n" in joined:
            cells = list(map(str.strip, cells))
        if any(cells):
            rows.append((line, cells))
            width = max(width, len(cells))
            _within_limit(path, width, MOST_COLUMNS, "columns")
            _within_limit(path, len(rows), MOST_ROWS, "rows")
            _within_limit(path, len(rows) * width, MOST_CELLS, "cells")
    return rows


def _text_page(path: Path, content: bytes, in_bulk: bool) -> Page:
    from bs4 import UnicodeDammit

    # Excel's plain CSV is in the code page of the computer that saved it.
    decoded = UnicodeDammit(content or b"\n", user_encodings=["utf-8", locale.getencoding(), "cp1252"])
    text = decoded.unicode_markup or ""
    unicode = str(decoded.original_encoding).startswith("utf") and not decoded.contains_replacement_characters
    assumed = "" if unicode else " ".join(islice(dict.fromkeys(re.findall(r"[^\0-\x7f]", text)), 10))
    if text.startswith(("# Title Segmentation", "# Table of FreeSurfer")):
        raise DementiaError(f"{path.name} is one subject's file, not a table of subjects. Choose the subjects folder.")
    lines = io.TextIOWrapper(io.BytesIO(text.replace("\0", "").encode()), "utf-8").readlines()
    delimiter = _delimiter(lines)
    if bulk := Bulk.of(lines, delimiter) if in_bulk else None:
        _within_limit(path, len(lines), MOST_ROWS, "rows")
        _within_limit(path, len(lines) * bulk.width, MOST_CELLS, "cells")
        lines[ENDS:-ENDS] = [""] * len(bulk.lines)
    source = (line.strip() for line in lines) if delimiter == " " else lines
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = _rows(path, ((reader.line_num, cells) for cells in reader if cells))
    except csv.Error as error:
        raise DementiaError(f"{path.name} is not a table: {error}, in line {reader.line_num}.") from error
    for line, cells in rows if '"' in text else ():
        if any("\n" in cell and cell.rsplit("\n", 1)[1].count(delimiter) >= len(rows[0][1]) - 1 > 0 for cell in cells):
            raise DementiaError(f"{path.name} has a quotation mark that is not closed, before line {line}. Remove it.")
    return Page("", rows, "," if delimiter == ";" else "", bulk, assumed)


def _delimiter(lines: Iterable[str]) -> str:
    """From the starts of the first lines that are neither empty nor remarks."""
    from clevercsv import Detector

    filled = (line for line in lines if line.strip(" \t\n,;") and not line.startswith("# "))
    sample = "\n".join(re.sub(" +", " ", line.strip(" \n"))[:400] for line in islice(filled, 20))
    dialect = Detector().detect(sample, delimiters=list("\t;,| "), method="consistency")
    return (dialect and dialect.delimiter) or ","


def _workbook_pages(path: Path, content: bytes) -> list[Page]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                size = sum(part.file_size for part in archive.infolist())
            _within_limit(path, size, MOST_BYTES, "bytes when unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = ((name, book.get_sheet_by_name(name, load_merged_cells=False).iter_rows()) for name in names)
        return [Page(name, _rows(path, enumerate(map(_texts, rows), 1)), ".") for name, rows in sheets]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DementiaError(
            f"{path.name} is damaged, has a password or is not a workbook ({error}). Save it again as .xlsx or .csv."
        ) from error


def _texts(row: Sequence[object]) -> list[str]:
    cells = list(map(_text, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else repr(cell)
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)

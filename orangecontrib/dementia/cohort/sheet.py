"""The subject sheet, or any other table that a person saved, and what the user chose to do with it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from orangecontrib.dementia.cohort.cells import Page, read_pages
from orangecontrib.dementia.cohort.columns import MISSING, Column, read_columns
from orangecontrib.dementia.cohort.diagnoses import COLUMN_NAMES
from orangecontrib.dementia.cohort.features import from_name
from orangecontrib.dementia.cohort.roles import Role, bare_name, plain_name
from orangecontrib.dementia.errors import DementiaError, listing

#: The name of a column whose header cell is empty, as R and pandas leave the first.
UNNAMED = "Column {}"

#: The fields of `Choices` that name a column.
ROLES = ("subject", "person", "visit", "diagnosis", "site")

_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average", "median", "sd", "stdev", "min", "max"})
_USUAL_NAMES = frozenset(COLUMN_NAMES).union(*(role.value for role in Role))


@dataclass(frozen=True)
class Choices:
    """What the user chose. For a column, None lets the reader propose one and "" means that there is none."""

    subject: str | None = None
    person: str | None = None
    visit: str | None = None
    diagnosis: str | None = None
    site: str | None = None
    #: In a workbook. None takes the first that looks like a subject sheet.
    worksheet: str | None = None
    #: Pairs of a diagnosis as found and its class. Two with one class merge. The class "" leaves the scans out.
    renames: tuple[tuple[str, str], ...] = ()
    #: Classes, from healthy to ill. Others follow in their usual order.
    order: tuple[str, ...] = ()
    all_visits: bool = False
    #: Whether scans with no diagnosis stay in.
    unlabelled: bool = True
    #: Columns of the sheet to use as features.
    features: tuple[str, ...] = ()
    #: IDs of scans to leave out.
    excluded: tuple[str, ...] = ()

    def literals(self) -> dict[str, Any]:
        """What differs from the defaults, as a widget's setting."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Choices(), name)}

    @classmethod
    def from_literals(cls, literals: Mapping[str, Any]) -> "Choices":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{field.name: frozen(literals[field.name]) for field in fields(cls) if field.name in literals})


@dataclass(frozen=True, eq=False)
class Sheet:
    #: The file's name, with the worksheet's if there are several.
    title: str
    columns: tuple[Column, ...]
    #: Each row's line in the file.
    lines: np.ndarray
    #: Which rows of a text file end before the header does.
    short: np.ndarray
    worksheet: str = ""
    #: Every worksheet of the file that holds a table.
    worksheets: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def column_named(columns: tuple[Column, ...] | list[Column], name: str, purpose: str) -> Column:
    """The column that the user named, in any case."""
    exact = [column for column in columns if column.name == name]
    found = exact or [column for column in columns if plain_name(column.name) == plain_name(name)]
    if len(found) != 1:
        there = f"The columns are {listing([c.name for c in columns], 12)}." if columns else "Choose a subject sheet."
        raise DementiaError(f"There is no column {name} for {purpose}. {there}")
    return found[0]


def read_sheet(path: str | Path, worksheet: str | None = None) -> Sheet:
    """Read a CSV, TSV or Excel file, however it was saved."""
    sheets = read_tables(path)
    if worksheet is None:
        return max(sheets, key=lambda sheet: min(2, sum(plain_name(name) in _USUAL_NAMES for name in sheet.names)))
    for sheet in sheets:
        if sheet.worksheet == worksheet:
            return sheet
    raise DementiaError(f"{Path(path).name} has no worksheet {worksheet}. Choose the file again.")


def read_tables(path: str | Path) -> list[Sheet]:
    """The table of a text file, or of each worksheet that has one."""
    path = Path(path)
    pages = [page for page in read_pages(path) if len(page.rows) > 1]
    if not pages:
        raise DementiaError(f"{path.name} holds no table: it needs a row of column names and a row for each scan.")
    names = tuple(page.worksheet for page in pages)
    return [_sheet(page, f"{path.name} ({page.worksheet})" if pages[1:] else path.name, names) for page in pages]


def _sheet(page: Page, title: str, worksheets: tuple[str, ...]) -> Sheet:
    start = _header_row([cells for _, cells in page.rows[:50]])
    header = page.rows[start][1]
    # Tables pasted one under another repeat their header. Below a table, a line that starts with # is a remark.
    body = [row for row in page.rows[start + 1 :] if row[1] != header and not row[1][0].startswith("# ")]
    body = _without_footer(body, len(header))
    if not body:
        raise DementiaError(f"{title} has column names but no rows.")
    if not page.worksheet and all(len(cells) == len(header) + 1 for _, cells in body) and any(c[-1] for _, c in body):
        if not all(cells[0] for _, cells in body) or len({cells[0] for _, cells in body}) < len(body):
            raise DementiaError(f"Every row of {title} has one more cell than the header. Name the extra column.")
        header = ["", *header]  # R's write.table leaves out the cell above the row names.
    width = max(len(header), *(len(cells) for _, cells in body)) if page.worksheet else len(header)
    cells = np.full((len(body), width), "", object)
    for row, (line, texts) in enumerate(body):
        if any(texts[width:]):
            raise DementiaError(
                f"Line {line} of {title} has {len(texts)} cells, but the header has {width}. "
                "Perhaps a cell holds the separator: put quotation marks around it, or save the table as .xlsx."
            )
        if not MISSING.isdisjoint(texts):
            texts = ["" if text in MISSING else text for text in texts]
        cells[row, : len(texts)] = texts[:width]
    header = [" ".join(name.split()).lstrip("# ") for name in header] + [""] * (width - len(header))
    used = [place for place in range(width) if header[place] or cells[:, place].any()]
    names = _distinct([header[place] or UNNAMED.format(number) for number, place in enumerate(used, 1)])
    return Sheet(
        title,
        tuple(read_columns(names, cells[:, used] if len(used) < width else cells, page.usual_mark)),
        np.array([line for line, _ in body]),
        np.array([not page.worksheet and len(texts) <= max(used, default=0) for _, texts in body]),
        page.worksheet,
        worksheets,
    )


def _without_footer(body: list[tuple[int, list[str]]], width: int) -> list[tuple[int, list[str]]]:
    """Below the scans, people add totals, means and remarks."""
    end = len(body)
    while end:
        first, *others = filter(None, body[end - 1][1])
        remark = width > 2 and not others and (first.count(" ") > 1 or not plain_name(first))
        if not remark and plain_name(first) not in _TOTALS:
            break
        end -= 1
    only_a_name = [plain_name(cells[0]) for _, cells in body[end:]] in (["max"], ["min"])
    return body if only_a_name else body[:end]


def _header_row(rows: list[list[str]]) -> int:
    """Titles and notes above the header fill few cells, and a band of headings names no column that we know."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(filled)[len(filled) * 3 // 4]
    wide = [row for row, count in enumerate(filled) if 2 * count > usual and not rows[row][0].startswith("# ")] or [0]
    known = {row: sum(map(_is_known, rows[row][:40])) for row in wide[:8]}
    if any(known.values()):
        return max(known, key=known.__getitem__)
    return next((row for row in wide if filled[row] >= usual - 1), wide[0])


@lru_cache(maxsize=1000)
def _is_known(name: str) -> bool:
    # "Patient" and "Control" are also diagnoses, so a row of data may score one. It comes after the header.
    return name[:1].isalpha() and (bare_name(name) in _USUAL_NAMES or bool(from_name(name).measure))


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct

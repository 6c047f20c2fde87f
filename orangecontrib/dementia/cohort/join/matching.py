"""Which row of the sheet belongs to which scan. Never by row order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orangecontrib.dementia.cohort import identity
from orangecontrib.dementia.cohort.join.visits import AGE, Clock, clocks, earliest, visit_column
from orangecontrib.dementia.cohort.roles import Role
from orangecontrib.dementia.cohort.scans import Scan
from orangecontrib.dementia.cohort.sheet import Choices, Question
from orangecontrib.dementia.errors import DementiaError, listing
from orangecontrib.dementia.tables.columns import Column
from orangecontrib.dementia.tables.names import plain_name, words
from orangecontrib.dementia.tables.sheets import Sheet, column_named, is_row_number, usual_column

ID_NAMES = (*Role.SUBJECT.value, *Role.PERSON.value)
#: A scan takes the nearest visit that is less than this many months away.
NEAREST = 6
_ID_WORDS = frozenset("id no nr num number code scan mri pet mrn folder".split())


@dataclass(frozen=True, eq=False)
class Match:
    #: The sheet's column of IDs.
    subject: Column
    #: For each scan, its rows of the sheet.
    rows: list[list[int]]
    #: The scans whose person has rows for several visits, and which were taken to be from the first.
    assumed: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return sum(map(bool, self.rows))


def is_adni(columns: Sequence[Column]) -> bool:
    """Laid out as ADNI's tables are. Other studies have a `PTID` too, so it must look like ADNI's."""
    names = {plain_name(column.name) for column in columns}
    return ("rid" in names or has_adni_ids(columns)) and bool(names & {"viscode", "viscode2", "phase", "overallqc"})


def has_adni_ids(columns: Sequence[Column]) -> bool:
    ids = usual_column(columns, ("ptid",))
    return ids is not None and any(map(identity.roster_number, ids.texts[:20]))


def match(scans: Sequence[Scan], sheet: Sheet, choices: Choices, own: Sequence[Clock] = ()) -> Match:
    """Join on the chosen column, or on the one that matches most scans. `own` says when the scans were taken."""
    matcher, people = _Matcher(scans, sheet, choices, own), len({scan.person for scan in scans})
    matches: list[Match] = []
    for column in _candidates(sheet, choices):
        # A column of a few values, such as the diagnosis, is no rival to one that has matched.
        if not any(each.count for each in matches) or 2 * len(set(column.texts)) > people:
            matches.append(matcher.on(column))
    # Between columns that match as many scans, the one that names scans beats the one that names people.
    best = max(matches, key=lambda each: (each.count, sum(len(rows) == 1 for rows in each.rows)))
    if not best.count:
        visit = matcher.visit
        at_visit = f", at the visits in column {visit.name}" if visit and any(scan.visit for scan in scans) else ""
        raise DementiaError(
            f"No row of {sheet.title} matches a scan{at_visit}. Its column {best.subject.name} has "
            f"{listing(filter(None, best.subject.texts), 3) or 'no IDs'}, and the scans are "
            f"{listing([scan.id for scan in scans], 3)}. Choose the column that holds the scans' IDs."
        )
    if any(best.subject.name.casefold() in (scan.id.casefold(), scan.person.casefold()) for scan in scans):
        raise DementiaError(f"The first row of {sheet.title} is a scan. Add a row of column names above it.")
    rivals = [each for each in matches if each is not best and 2 * each.count > best.count and _differ(each, best)]
    if rivals:
        names = [each.subject.name for each in matches if each is best or each in rivals]
        raise Question(
            f"The columns {listing(names)} of {sheet.title} each match the scans, but to different rows. "
            "Which holds the scans' IDs?",
            {name: {"subject": name} for name in names},
        )
    return best


def _candidates(sheet: Sheet, choices: Choices) -> list[Column]:
    if choices.subject:
        return [column_named(sheet.columns, choices.subject, "the subject")]
    free = [column for column in sheet.columns if column.name not in choices.uses and not is_row_number(column)]
    if is_adni(sheet.columns):  # Its column ID counts its records.
        return [column for name in ("ptid", "rid") for column in sheet.columns if plain_name(column.name) == name]
    named = [column for name in ID_NAMES for column in free if plain_name(column.name) == name]
    # A column of numbers can match numbered scans by chance, so it must be named as an ID or stand first.
    others = [column for column in free[:60] if not column.is_numeric or _ID_WORDS.intersection(words(column.name))]
    return list(dict.fromkeys([*(named or free[:1]), *others])) or [sheet.columns[0]]


def _differ(one: Match, other: Match) -> bool:
    """A column of people and a column of scans may give a scan different visits, which is no contradiction."""
    pairs = [(ours, theirs) for ours, theirs in zip(one.rows, other.rows, strict=True) if ours and theirs]
    return any(all(each.subject.texts[a[0]] != each.subject.texts[b[0]] for each in (one, other)) for a, b in pairs)


class _Matcher:
    """Joins the scans to a sheet on any one of its columns."""

    def __init__(self, scans: Sequence[Scan], sheet: Sheet, choices: Choices, own: Sequence[Clock]) -> None:
        self.scans, self.sheet, self.choices = scans, sheet, choices
        every = ((s.id, *s.aliases, s.person, s.person_alias, identity.roster_number(s.person)) for s in scans)
        #: The names under which a sheet may list each scan, the most exact first.
        self.keys = [tuple(filter(None, dict.fromkeys(names))) for names in every]
        self.loose = {name: identity.loose(name) for names in self.keys for name in names}
        self.spellings = Counter(self.loose.values())
        self.visit = visit_column(sheet.columns, choices)
        self.visits = np.full(len(sheet.lines), "", object) if self.visit is None else self.visit.texts
        self.ours = own or clocks((), [scan.visit for scan in scans], choices)

    @cached_property
    def theirs(self) -> list[Clock]:
        return clocks(self.sheet.columns, list(self.visits), self.choices)

    def on(self, subject: Column) -> Match:
        rows_of: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(subject.texts):
            rows_of[name].append(row)
            if number := identity.roster_number(name):
                rows_of[number].append(row)
            if name and self.visits[row]:  # A folder S01_m12 is person S01 at visit m12.
                rows_of[f"{name}_{self.visits[row]}"].append(row)
        # Two spellings of one ID in the sheet are one subject, unless the scans have both too.
        spellings: dict[str, list[str]] = defaultdict(list)
        for name in rows_of:
            spellings[self.loose.get(name) or identity.loose(name)].append(name)

        def look_up(key: str) -> list[int]:
            names = spellings.get(self.loose[key], [])
            if self.spellings[self.loose[key]] > 1 or names == [key]:
                return rows_of.get(key, [])
            if key not in rows_of and len({name.casefold() for name in names}) > 1:
                return []
            names = [name for name in names if key not in rows_of or name.casefold() == key.casefold()]
            return sorted(row for name in names for row in rows_of[name])

        found, assumed = [], []
        for place, (scan, names) in enumerate(zip(self.scans, self.keys, strict=True)):
            key, rows = next(((key, rows) for key in names if (rows := look_up(key))), ("", []))
            by_person = key != scan.id and key not in scan.aliases
            if rows and self.visit is not None and scan.visit and (by_person or len(rows) > 1):
                rows = _at_visit(rows, self.visits, scan.visit) or self._nearest(place, rows) or []
            elif rows[1:] and (near := self._nearest(place, rows)) is not None:
                rows = near
            elif rows[1:] and (not scan.visit or identity.occasion(scan.visit) in ("bl", "1")):
                # REDCap keeps what holds for the whole person in a row with no visit and no time.
                told = [self.visits, *(clock.texts for clock in self.theirs if clock.scale != AGE)]
                timed = [row for row in rows if any(cells[row] for cells in told)] or rows
                first = earliest(timed, self.theirs, self.visits)
                if len(first) < len(rows) and not scan.visit:
                    assumed.append(scan.id)
                # A screening row goes with the baseline.
                rows = sorted({*(_at_visit(first, self.visits, "bl") or first), *set(rows).difference(timed)})
            found.append(rows)
        return Match(subject, found, tuple(assumed))

    def _nearest(self, scan: int, rows: list[int]) -> list[int] | None:
        """By time, where no name of a visit tells. None if no clock has both the scan and these rows."""
        for ours in self.ours:
            for theirs in self.theirs if not np.isnan(ours.readings[0][scan]) else ():
                known = [row for row in rows if not np.isnan(theirs.readings[0][row])]
                if theirs.scale == ours.scale and len(set(theirs.readings[0][known])) >= min(2, len(rows)):
                    gaps = np.abs(theirs.months(known) - ours.months([scan]))
                    return [row for row, gap in zip(known, gaps, strict=True) if gap == gaps.min() < NEAREST]
        return None


def _at_visit(rows: list[int], visits: np.ndarray, visit: str) -> list[int]:
    """A screening scan goes with the baseline row, where the sheet has one. A row with no visit goes with any."""
    same = [row for row in rows if identity.occasion(visits[row]) == identity.occasion(visit)]
    baseline = [row for row in same if identity.visit_name(visits[row]) == "bl"]
    exact = [row for row in same if identity.visit_name(visits[row]) == identity.visit_name(visit)]
    return baseline or exact or same or [row for row in rows if not visits[row]]


def joined(column: Column, rows: list[list[int]]) -> Column:
    """A sheet's column with a cell for each scan. Where a scan's rows disagree, the cell is missing."""

    def agreed(among: list[int]) -> int:
        filled = [row for row in among if column.texts[row]]
        cells = {column.texts[r].casefold() if np.isnan(column.numbers[r]) else column.numbers[r] for r in filled}
        return filled[0] if len(cells) == 1 else -1

    return column.take(np.array([among[0] if len(among) == 1 else agreed(among) for among in rows], int))

"""Deciding what a column holds (numbers, dates, true or false, or text) and typing its cells."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, partial
from itertools import takewhile
from typing import NamedTuple

from ontolens.batches import batched
from ontolens.tables.reading import Holds, Table
from ontology import terms
from ontology.terms import Term

# What people, R, pandas, Excel and databases write for a missing number. In a column of text they are text.
MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_DATE_SPELLINGS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d.%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)
_ZERO_PADDED = re.compile("0[0-9]+")
_IDENTIFIER = re.compile(_ZERO_PADDED.pattern + "|[0-9]{16,}")  # As a number, it would not come back as typed.


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}' \u00a0\u202f][0-9]{{3}})+"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]+)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+\u2212]?{digits}(?:[eE][-+]?[0-9]{{1,3}})?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_EITHER_NUMBER = re.compile("|".join(pattern.pattern for pattern in _NUMBERS.values()))
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")


def parse_number(cell: str, decimal: str = ".") -> str | None:
    """A cell's number in plain notation, if it is one with this decimal mark."""
    if decimal == "." and _PLAIN_NUMBER.fullmatch(cell):
        return cell
    if not _NUMBERS[decimal].fullmatch(cell):
        return None
    plain = re.sub(rf"[^-+0-9eE{decimal}]", "", cell.replace("\u2212", "-")).replace(",", ".")
    return plain if math.isfinite(float(plain)) else None


def parse_date(cell: str) -> date | None:
    if _DATE.fullmatch(cell):
        with suppress(ValueError):
            return date.fromisoformat(cell) if len(cell) == 10 else datetime.fromisoformat(cell)
    return None


def _spelt_date(spelling: str, cell: str) -> date | None:
    with suppress(ValueError):
        return datetime.strptime(cell, spelling).date()
    return None


_DateParser = Callable[[str], date | None]
_DATE_PARSERS: list[_DateParser] = [parse_date, *(partial(_spelt_date, spelling) for spelling in _DATE_SPELLINGS)]


class Reading(NamedTuple):
    """How a column is read, which all of its cells decide together."""

    holds: str
    term: Callable[[str], Term]
    blanks: Set[str] = frozenset({"", *MISSING})

    def terms(self, cells: Iterable[str]) -> dict[str, Term]:
        """For each of the cells that has a value."""
        return {cell: self.term(cell) for cell in dict.fromkeys(cells) if cell not in self.blanks}


class Literals:
    """Types the columns of one table. `decimal` is its decimal mark, if the user gave it."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self._table = table
        self._decimal = decimal

    def reading(self, column: int, expected: Holds | None) -> Reading:
        if expected == "numbers" or (expected is None and self._holds_numbers(column)):
            return Reading("numbers", self._number_reader(column))
        holds = "text"
        if expected is None and any(self._present(column)):
            if all(cell.lower() in ("true", "false") for cells in self._present(column) for cell in cells):
                return Reading("true or false", lambda cell: terms.from_python(cell.lower() == "true"))
            if len(parsers := self._date_parsers(column)) == 1:
                return Reading("dates", lambda cell: terms.from_python(parsers[0](cell)))
            if parsers:
                holds = "text, since the day could come first or second; write dates as 2024-05-31"
        return Reading(holds, terms.text, {""})

    def _present(self, column: int) -> Iterator[Counter[str]]:
        """The cells that have a value, a batch at a time."""
        for batch in batched(self._table.cells(column)):
            counts = Counter(batch)
            for blank in ("", *MISSING):
                del counts[blank]
            yield counts

    def _holds_numbers(self, column: int) -> bool:
        lead = 0
        for counts in self._present(column):
            numbers = list(filter(_EITHER_NUMBER.fullmatch, counts))
            if any(map(_IDENTIFIER.fullmatch, numbers)):
                return False
            lead += 2 * sum(map(counts.__getitem__, numbers)) - counts.total()
        return lead > 0

    def _date_parsers(self, column: int) -> list[_DateParser]:
        """One for each different way in which all the cells can be read as dates."""
        digests = dict.fromkeys(_DATE_PARSERS, 0)
        for cells in self._present(column):
            dates = {parse: tuple(takewhile(bool, map(parse, cells))) for parse in digests}
            digests = {parse: hash((digests[parse], each)) for parse, each in dates.items() if len(each) == len(cells)}
            if not digests:
                break
        return list({digest: parse for parse, digest in digests.items()}.values())

    def _number_reader(self, column: int) -> Callable[[str], Term]:
        """The column's own cells decide the decimal mark. For 1,234 the rest of the table may.

        1.234 is never made 1234 unasked.
        """
        own = {self._decimal} if self._decimal else set().union(*map(_marks_shown_by, self._present(column)))
        marks = own or self._marks_in_table
        decimal = next(iter(marks)) if len(marks) == 1 else "."
        is_comma_doubtful, is_point_doubtful = len(marks) != 1, not own and marks == {","}

        def read(cell: str) -> Term:
            is_doubtful = is_comma_doubtful if "," in cell else is_point_doubtful and "." in cell
            if is_doubtful and any(parse_number(cell, mark) for mark in _NUMBERS):
                cause = f"{cell!r} could have a decimal mark or a thousands mark. Give --decimal , or --decimal ."
                raise self._table.fault(column, cell, cause)
            if (number := parse_number(cell, decimal)) is None or _ZERO_PADDED.fullmatch(cell):
                fix = f"Correct the cell, or keep the column as text with --text {self._table.header[column]!r}."
                raise self._table.fault(column, cell, f"{cell!r} is not a number, in a column of numbers. {fix}")
            return terms.number(number)

        return read

    @cached_property
    def _marks_in_table(self) -> set[str]:
        return _marks_shown_by([cell for row in self._table.first_rows(1000) for cell in row])


def _marks_shown_by(cells: Collection[str]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    return {
        mark
        for mark, other in ((",", "."), (".", ","))
        if not all(map(_NUMBERS[other].fullmatch, filter(_NUMBERS[mark].fullmatch, cells)))
    }

"""Deciding what a column holds (numbers, dates, true or false, or text) and typing its cells."""

import math
import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property

from ontolens.tables.reading import Holds, Table
from ontology import terms
from ontology.terms import Term

# What R, pandas, Excel and databases write for a missing number. In a column of text they are text.
MISSING = {"NA", "NaN", "nan", "#N/A", "NULL"}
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


def _date_readings(cells: list[str]) -> set[tuple[date | None, ...]]:
    """The different ways in which all the cells can be read as dates."""
    readings = {tuple(map(parse_date, cells))} if all(map(parse_date, cells)) else set()
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(cell, spelling).date() for cell in cells))
    return readings


class Literals:
    """Types the columns of one table. `decimal` is its decimal mark, if the user gave it."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self._table = table
        self._decimal = decimal

    def read(self, column: int, expected: Holds | None) -> tuple[str, dict[str, Term]]:
        """What the column holds, and a term for each cell that has a value."""
        counts = Counter(self._table.cells(column))
        del counts[""]
        present = [cell for cell in counts if cell not in MISSING]
        if expected == "numbers" or (expected is None and self._holds_numbers(present, counts)):
            return "numbers", self._numbers(column, present)
        holds = "text"
        if expected is None and present:
            if all(cell.lower() in ("true", "false") for cell in present):
                return "true or false", {cell: terms.from_python(cell.lower() == "true") for cell in present}
            readings = _date_readings(present)
            if len(readings) == 1:
                return "dates", dict(zip(present, map(terms.from_python, readings.pop()), strict=True))
            if readings:
                holds = "text, since the day could come first or second; write dates as 2024-05-31"
        return holds, {cell: terms.text(cell) for cell in counts}

    @staticmethod
    def _holds_numbers(cells: list[str], counts: Counter[str]) -> bool:
        numbers = list(filter(_EITHER_NUMBER.fullmatch, cells))
        is_mostly = 2 * sum(map(counts.__getitem__, numbers)) > sum(map(counts.__getitem__, cells))
        return is_mostly and not any(map(_IDENTIFIER.fullmatch, numbers))

    def _numbers(self, column: int, cells: list[str]) -> dict[str, Term]:
        decimal = self._decimal or self._decimal_mark(column, cells)
        typed = {}
        for cell in cells:
            if (number := parse_number(cell, decimal)) is None or _ZERO_PADDED.fullmatch(cell):
                fix = f"Correct the cell, or keep the column as text with --text {self._table.header[column]!r}."
                raise self._table.fault(column, cell, f"{cell!r} is not a number, in a column of numbers. {fix}")
            typed[cell] = terms.number(number)
        return typed

    def _decimal_mark(self, column: int, cells: list[str]) -> str:
        """The column's own cells decide. For 1,234 the rest of the table may; 1.234 is never made 1234 unasked."""
        own = _marks_shown_by(cells)
        marks = own or self._marks_in_table
        for cell in cells:
            is_doubtful = len(marks) != 1 if "," in cell else "." in cell and not own and marks == [","]
            if is_doubtful and any(parse_number(cell, mark) for mark in _NUMBERS):
                cause = f"{cell!r} could have a decimal mark or a thousands mark. Give --decimal , or --decimal ."
                raise self._table.fault(column, cell, cause)
        return marks[0] if len(marks) == 1 else "."

    @cached_property
    def _marks_in_table(self) -> list[str]:
        return _marks_shown_by([cell for row in self._table.rows[:1000] for cell in row])


def _marks_shown_by(cells: list[str]) -> list[str]:
    """The decimal marks of those cells that can be read in one way only."""
    return [
        mark
        for mark, other in ((",", "."), (".", ","))
        if not all(map(_NUMBERS[other].fullmatch, filter(_NUMBERS[mark].fullmatch, cells)))
    ]

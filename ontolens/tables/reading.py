"""Reading a CSV file or a workbook as a header and rows of text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from ontolens.errors import OntolensError
from ontolens.tables import limits
from ontolens.tables.formulas import unescape
from ontology.lexicon import did_you_mean, fold

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

Holds = Literal["text", "numbers"]

_DELIMITERS = ",;\t|"
_Row = tuple[int, list[str]]  # The number that a spreadsheet shows for it, and its cells.


@dataclass(frozen=True)
class Table:
    name: str
    """For messages."""
    header: list[str]
    rows: list[list[str]]
    """Each as long as the header."""
    row_numbers: list[int]
    known_types: dict[int, Holds] = field(default_factory=dict)
    """For columns that came from Python values, and so need no guessing."""

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def columns_headed(self, header: str) -> list[int]:
        return list(self._columns.get(fold(header), ()))

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, each in enumerate(self.header):
            found.setdefault(fold(each), []).append(column)
        return found

    def column(self, header: str) -> int:
        if not (found := self.columns_headed(header)):
            raise OntolensError(
                f"{self.name} has no column {header!r}. It has: {', '.join(self.header)}."
                f"{did_you_mean(header, self.header)}"
            )
        return found[0]

    def fault(self, column: int, cell: str, cause: str) -> OntolensError:
        row = self.row_numbers[self.cells(column).index(cell)]
        return OntolensError(f"{self.name}, row {row}, column {self.header[column]!r}: {cause}")


def read_tables(path: Path, encoding: str | None = None) -> list[Table]:
    """The table in a text file, or one for each sheet of a workbook."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = _workbook(path)
    elif path.suffix.lower() in TEXT_SUFFIXES:
        sheets = {str(path): _delimited(path, encoding)}
    else:
        raise OntolensError(f"{path} is not a table. Tables end in {', '.join(TEXT_SUFFIXES + WORKBOOK_SUFFIXES)}.")
    tables = [table for name, rows in sheets.items() if (table := _table(name, rows))]
    if not tables:
        raise OntolensError(f"{path} has no rows below its header.")
    return tables


def as_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if abs(value) >= 1e15:  # Written out, it would pass for an identifier.
            return np.format_float_scientific(value, trim="-")
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value).strip()


def _workbook(path: Path) -> dict[str, list[_Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    limits.check_workbook(path)
    sheets = {}
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                limits.check_area(f"{path}, sheet {name!r}", *(1 + each for each in sheet.end or (0, 0)))
                values = sheet.to_python(skip_empty_area=False)
                rows = [[""] * len(row) if row.count("") == len(row) else list(map(as_cell, row)) for row in values]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
                    for row in rows[top + 1 : bottom + 1]:  # A cell merged downwards speaks for each of its rows.
                        row[left : left + 1] = rows[top][left : left + 1]
                sheets[f"{path}, sheet {name!r}"] = list(enumerate(rows, 1))
    except CalamineError as error:
        fix = f" {limits.STRAY_CELLS}" * ("limit" in str(error))
        raise OntolensError(f"{path} cannot be read as a workbook: {error}.{fix}") from error
    return sheets


def read_text(path: Path, encoding: str | None) -> str:
    limits.check_size(path, path.stat().st_size)
    try:
        content = path.read_text(encoding=encoding or "utf-8-sig").removeprefix("\ufeff")
    except LookupError as error:
        raise OntolensError(f"There is no encoding {encoding!r}.") from error
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding) from error
    if "\0" in content:
        raise _wrong_encoding(path, encoding)
    return content


def _delimited(path: Path, encoding: str | None) -> list[_Row]:
    content = read_text(path, encoding)
    delimiter = max(_DELIMITERS, key=lambda each: _regularity(content[:50_000], each))
    rows: list[_Row] = []
    lines_read = 0
    # Not strict about quotes within a cell, so an unclosed one is caught by the row it swallows.
    lines = csv.reader(io.StringIO(content + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    try:
        for number, row in enumerate(lines, 1):
            if lines.line_num > lines_read + 1 and _holds_rows(row, delimiter):
                raise csv.Error("a quoted cell takes in the rows below it")
            rows.append((number, [unescape(cell.strip()) for cell in row]))
            lines_read = lines.line_num
    except csv.Error as error:
        raise OntolensError(f"{path}, row {len(rows) + 1}: {error}. Is a quotation mark left open?") from error
    if rows.pop()[1] != ["\0"]:
        raise OntolensError(f"{path}, row {len(rows) + 1}: a quotation mark is never closed.")
    return rows


def _holds_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines comes from two stray quotation marks, such as ditto marks or inches."""
    continued = (line for cell in row if "\0" not in cell for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= len(row) - 1 > 0 and f"{delimiter} " not in line for line in continued)


def _wrong_encoding(path: Path, encoding: str | None) -> OntolensError:
    return OntolensError(
        f"{path} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding,"
        " such as --encoding cp1252 or --encoding utf-16."
    )


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into the same number of cells, and that number."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), 100)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _table(name: str, rows: list[_Row]) -> Table | None:
    start = _header_position(rows)
    if start is None:
        return None
    header = [re.sub(r"\s+", " ", cell) for cell in rows[start][1]]
    limits.check_width(name, sum(map(bool, header)))
    body = [(number, row) for number, row in rows[start + 1 :] if any(row) and row != rows[start][1]]
    for number, row in body:
        if any(row[len(header) :]):
            raise OntolensError(
                f"{name}, row {number}: it has more cells than the header in row {rows[start][0]}."
                " Put quotation marks round a cell that contains the separator, and an empty row below a title."
            )
        if len(row) != len(header):
            row[:] = (row + [""] * len(header))[: len(header)]
    return Table(name, header, [row for _, row in body], [number for number, _ in body]) if body else None


def _header_position(rows: list[_Row]) -> int | None:
    """The first row that is about as full as the fullest. Those above it are titles and notes."""
    filled = [sum(map(bool, row)) for _, row in rows[:200]]
    widest = max(filled, default=0)
    for position, (count, following) in enumerate(pairwise([*filled, 0])):
        is_comment = 0 < count < widest and re.fullmatch("#.*|.*:", rows[position][1][0])
        if count > widest / 2 and (following or count == widest) and not is_comment:
            return position
    return None

"""Reading a CSV file or a workbook as a header and rows of text."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cached_property
from itertools import chain, compress, islice, pairwise
from operator import indexOf
from pathlib import Path
from typing import Literal

import numpy as np

from ontolens.batches import batched
from ontolens.errors import OntolensError
from ontolens.scratch import ScratchFile, Spool
from ontolens.tables import limits
from ontolens.tables.formulas import unescape
from ontology.lexicon import did_you_mean, fold

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = TEXT_SUFFIXES + WORKBOOK_SUFFIXES

Holds = Literal["text", "numbers"]

_DELIMITERS = ",;\t|"
_SAMPLED_CHARACTERS = 50_000
_HEADER_WITHIN_ROWS = 200
_Row = tuple[int, list[str]]  # The number that a spreadsheet shows for it, and its cells.


@dataclass(frozen=True)
class Table:
    name: str
    """For messages."""
    header: list[str]
    columns: list[Spool[str]]
    """One for each header."""
    row_numbers: Sequence[int]
    known_types: dict[int, Holds] = field(default_factory=dict)
    """For columns that came from Python values, and so need no guessing."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def cells(self, column: int) -> Spool[str]:
        return self.columns[column]

    @cached_property
    def rows(self) -> list[list[str]]:
        """All at once, in memory."""
        return list(map(list, zip(*self.columns, strict=True)))

    def first_rows(self, count: int) -> list[tuple[str, ...]]:
        return list(zip(*(list(islice(cells, count)) for cells in self.columns), strict=True))

    def where(self, is_kept: Sequence[bool]) -> "Table":
        columns = [Spool(compress(cells, is_kept)) for cells in self.columns]
        return replace(self, columns=columns, row_numbers=list(compress(self.row_numbers, is_kept)))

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
        row = self.row_numbers[indexOf(self.cells(column), cell)]
        return OntolensError(f"{self.name}, row {row}, column {self.header[column]!r}: {cause}")


def read_tables(path: Path, encoding: str | None = None) -> list[Table]:
    """The table in a text file, or one for each sheet of a workbook."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets: Mapping[str, Iterable[_Row]] = _workbook(path)
    elif path.suffix.lower() in TEXT_SUFFIXES:
        sheets = {str(path): _delimited(path, encoding)}
    else:
        raise OntolensError(f"{path} is not a table. Tables end in {', '.join(TABLE_SUFFIXES)}.")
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


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    limits.check_size(path, path.stat().st_size)
    try:
        with path.open(encoding=encoding or "utf-8-sig") as file:
            for line in chain([file.readline().removeprefix("\ufeff")], file):
                if "\0" in line:
                    raise _wrong_encoding(path, encoding)
                yield line
    except LookupError as error:
        raise OntolensError(f"There is no encoding {encoding!r}.") from error
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding) from error


def _delimited(path: Path, encoding: str | None) -> Iterator[_Row]:
    text = read_lines(path, encoding)
    first = list(islice(text, 1000))
    sample = "".join(first)[:_SAMPLED_CHARACTERS]
    delimiter = max(_DELIMITERS, key=lambda each: _regularity(sample, each))
    # Not strict about quotes within a cell, so an unclosed one is caught by the rows or the end mark it swallows.
    lines = csv.reader(chain(first, text, ["\0"]), delimiter=delimiter, skipinitialspace=True)
    number, lines_read = 1, 0
    try:
        for row in lines:
            if lines.line_num > lines_read + 1 and _holds_rows(row, delimiter):
                raise csv.Error("a quoted cell takes in the rows below it")
            if row == ["\0"] and lines.line_num == lines_read + 1:
                return
            if row and row[-1].endswith("\0"):
                raise OntolensError(f"{path}, row {number}: a quotation mark is never closed.")
            yield number, [unescape(cell.strip()) for cell in row]
            number, lines_read = number + 1, lines.line_num
    except csv.Error as error:
        raise OntolensError(f"{path}, row {number}: {error}. Is a quotation mark left open?") from error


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


def _table(name: str, rows: Iterable[_Row]) -> Table | None:
    remaining = iter(rows)
    first = list(islice(remaining, _HEADER_WITHIN_ROWS))
    if (start := _header_position(first)) is None:
        return None
    header_number, as_written = first[start]
    header, width = [re.sub(r"\s+", " ", cell) for cell in as_written], len(as_written)
    limits.check_width(name, sum(map(bool, header)))
    file, numbers = ScratchFile(), array("i")
    columns = [Spool[str]((), file) for _ in header]
    body = (each for each in chain(first[start + 1 :], remaining) if any(each[1]) and each[1] != as_written)
    for batch in batched(body):
        for number, row in batch:
            if any(row[width:]):
                raise OntolensError(
                    f"{name}, row {number}: it has more cells than the header in row {header_number}."
                    " Put quotation marks round a cell that contains the separator, and an empty row below a title."
                )
            if len(row) != width:
                row[:] = (row + [""] * width)[:width]
        numbers.extend(number for number, _ in batch)
        for column, cells in zip(columns, zip(*(row for _, row in batch), strict=True), strict=True):
            column.extend(cells)
    return Table(name, header, columns, numbers) if numbers else None


def _header_position(rows: list[_Row]) -> int | None:
    """The first row that is about as full as the fullest. Those above it are titles and notes."""
    filled = [sum(map(bool, row)) for _, row in rows]
    widest = max(filled, default=0)
    for position, (count, following) in enumerate(pairwise([*filled, 0])):
        is_comment = 0 < count < widest and re.fullmatch("#.*|.*:", rows[position][1][0])
        if count > widest / 2 and (following or count == widest) and not is_comment:
            return position
    return None

"""Writing rows as CSV or xlsx, with text kept as text and numbers kept exact."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from ontolens.errors import OntolensError
from ontolens.files import replacing
from ontolens.tables.formulas import escape
from ontolens.tables.reading import as_cell

SUFFIXES = (".csv", ".tsv", ".xlsx")

Rows = Iterable[Sequence[object]]


def write_csv(rows: Rows, output: IO[str], delimiter: str = ",") -> None:
    cells = ([escape(each) if isinstance(each, str) else as_cell(each) for each in row] for row in rows)
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(cells)


def write_table(rows: Rows, path: Path) -> None:
    """The first row is the header."""
    with replacing(path) as file:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(rows, file)
        else:  # The byte-order mark tells Excel that the file is UTF-8.
            with io.TextIOWrapper(file, "utf-8-sig", newline="") as output:
                write_csv(rows, output, "\t" if path.suffix.lower() == ".tsv" else ",")


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a double needs 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _write_workbook(rows: Rows, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("images")
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, 0, 40)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    refused = sheet.write_boolean(row, column, value)
                elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
                    refused = sheet.write_number(row, column, _Exact(value))
                else:
                    refused = value is not None and sheet.write_string(row, column, as_cell(value))
                if refused:
                    raise OntolensError(f"Row {row + 1} is past a limit of the xlsx format. Export as CSV instead.")

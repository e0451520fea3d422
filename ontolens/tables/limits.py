"""How large a table may be."""

from contextlib import suppress
from pathlib import Path

from ontolens.errors import OntolensError

MOST_BYTES = 2**29
MOST_UNPACKED_BYTES = 2**31
MOST_COLUMNS = 5000
MOST_CELLS = 50_000_000

STRAY_CELLS = "If a stray cell lies far from the table, delete it: Ctrl+End finds it."


def check_size(path: Path, size: int, most: int = MOST_BYTES) -> None:
    if size > most:
        raise OntolensError(f"{path} holds {size >> 20:,} MiB, and the limit is {most >> 20:,} MiB. Split the table.")


def check_workbook(path: Path) -> None:
    from zipfile import BadZipFile, ZipFile

    check_size(path, path.stat().st_size)
    with suppress(BadZipFile), ZipFile(path) as packed:
        check_size(path, sum(each.file_size for each in packed.infolist()), MOST_UNPACKED_BYTES)


def check_area(name: str, height: int, width: int) -> None:
    if height * width > MOST_CELLS:
        raise OntolensError(
            f"{name} spans {height:,} rows and {width:,} columns, and the limit is {MOST_CELLS:,} cells. {STRAY_CELLS}"
        )


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise OntolensError(f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")

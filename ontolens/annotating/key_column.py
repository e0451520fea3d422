"""Finding the column that names the images."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.errors import OntolensError
from ontolens.names import Names, is_as_typed
from ontolens.tables.reading import Table

EXPORTED_WINDOW = "ol:window"
EXPORTED_NAME = "ol:name"
EXPORTED_PATH = "ol:filePath"
_SAMPLE = 200
_USUAL_HEADERS = ("image", "file", "name")


def find_key(
    tables: Sequence[Table], key: str | None, names: Names, *, paths_only: bool = False
) -> tuple[Table, int] | None:
    """The column in which most cells resolve. Exact paths win a tie, and then the leftmost.

    A column that falls a little short still ties, so that a slip in it is reported as a slip and
    does not hand the key to another column, such as one of masks or of nearest neighbours.
    """
    if key is not None:
        table = next((each for each in tables if each.columns_headed(key)), tables[0])
        return table, table.column(key)
    scores = [_score(table, column, names, paths_only) for table in tables for column in range(len(table.header))]
    best = max(scores, key=lambda each: (each.as_typed, each.resolved))
    if not best.resolved:
        return None
    tied = [
        each
        for each in scores
        if each.table is best.table and each.share >= 0.5 and 2 * each.as_typed >= best.as_typed > 0
    ]
    best = max(tied, key=lambda each: each.has_paths, default=best)
    first = best.table.header[best.column]
    if names.file(first) or (
        first not in _USUAL_HEADERS and any(is_as_typed(first, each) for each in names.matches(first))
    ):
        raise OntolensError(
            f"{best.table.name} seems to have no header row, since {first!r} is an image."
            " Give every column a name, or confirm the header with --key."
        )
    return best.table, best.column


class _Score(NamedTuple):
    table: Table
    column: int
    resolved: float
    """How many distinct cells name an image."""
    as_typed: float
    """How many do so in the same letter case, unlike sites A and B beside files a.png and b.png."""
    share: float
    has_paths: bool


def _score(table: Table, column: int, names: Names, paths_only: bool) -> _Score:
    sample = list[str]()
    for batch in batched(table.cells(column)):
        cells = list(filter(None, dict.fromkeys(batch)))
        sample += cells[:: max(1, len(cells) * len(table) // (len(batch) * _SAMPLE))]
    others = [cell for cell in sample if not names.file(cell)]
    paths, size = len(sample) - len(others), max(1, len(sample))
    is_row_numbers = not table.header[column] and all(cell.isdecimal() for cell in sample)  # From R or pandas.
    named = [] if paths_only or is_row_numbers else [(cell, found) for cell in others if (found := names.matches(cell))]
    share = (paths + sum(is_as_typed(cell, found[0]) for cell, found in named)) / size
    count = _distinct_count(table.cells(column)) if paths or named else 0
    return _Score(table, column, count * (paths + len(named)) / size, count * share, share, paths > len(named))


def _distinct_count(cells: Iterable[str]) -> int:
    """By their checksums, which take little memory and seldom collide."""
    return len(BitMap(crc32(cell.encode()) for cell in cells if cell))


def no_key(tables: Sequence[Table], wanted: str, fix: str = "Name the column with --key.") -> OntolensError:
    table = tables[0]
    return OntolensError(
        f"{table.name}: no column names {wanted}. Row {table.row_numbers[0]} holds"
        f" {', '.join(repr(cell) for cell in table.first_rows(1)[0][:5])}. {fix}"
    )

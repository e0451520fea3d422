"""Finding the column that names the images."""

from collections.abc import Sequence

from ontolens.errors import OntolensError
from ontolens.names import Names, is_as_typed
from ontolens.tables.reading import Table

EXPORTED_NAME = "ol:name"
_SAMPLE = 200
_USUAL_HEADERS = ("image", "file", "name")


def find_key(
    tables: Sequence[Table], key: str | None, names: Names, *, paths_only: bool = False
) -> tuple[Table, int] | None:
    """The column in which most cells resolve. Exact paths win a tie, and then the leftmost.

    Each distinct cell counts once, and a match in another letter case only if there is no other.
    Otherwise one slip among the names could hand the key to a column of sites A, B and C.
    """
    if key is not None:
        table = next((each for each in tables if each.columns_headed(key)), tables[0])
        return table, table.column(key)
    best, found = (0.0, 0.0, 0.0), None
    for table in tables:
        for column in range(len(table.header)):
            cells = list(filter(None, dict.fromkeys(table.cells(column))))
            sample = cells[:: max(1, len(cells) // _SAMPLE)]
            others = [cell for cell in sample if not names.file(cell)]
            named = [(cell, images) for cell in others if not paths_only and (images := names.matches(cell))]
            paths, as_typed = len(sample) - len(others), sum(is_as_typed(cell, images[0]) for cell, images in named)
            weight = len(cells) / max(1, len(sample))
            if (score := (weight * (paths + as_typed), weight * paths, weight * len(named))) > best:
                best, found = score, (table, column)
    if found:
        table, column = found
        first = table.header[column]
        if names.file(first) or (
            first not in _USUAL_HEADERS and any(is_as_typed(first, each) for each in names.matches(first))
        ):
            raise OntolensError(
                f"{table.name} seems to have no header row, since {first!r} is an image."
                " Add a row that names the columns, or confirm the header with --key."
            )
    return found


def no_key(tables: Sequence[Table], wanted: str) -> OntolensError:
    table = tables[0]
    return OntolensError(
        f"{table.name}: no column names {wanted}. Row {table.row_numbers[0]} holds"
        f" {', '.join(repr(cell) for cell in table.rows[0][:5])}. Name the column with --key."
    )

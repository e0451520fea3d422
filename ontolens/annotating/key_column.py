"""Finding the column that names the images."""

from collections.abc import Callable, Sequence

from ontolens.errors import OntolensError
from ontolens.tables.reading import Table

EXPORTED_NAME = "ol:name"
_SAMPLE = 200


def find_key(
    tables: Sequence[Table], key: str | None, is_path: Callable[[str], object], is_name: Callable[[str], object]
) -> tuple[Table, int] | None:
    """The column in which most cells resolve. Exact paths win a tie, and then the leftmost."""
    if key is not None:
        table = next((each for each in tables if each.columns_headed(key)), tables[0])
        return table, table.column(key)
    best, found = (0.0, 0.0), None
    for table in tables:
        rows = table.rows[:: max(1, len(table.rows) // _SAMPLE)]
        weight = len(table.rows) / len(rows)
        for column in range(len(table.header)):
            cells = [row[column] for row in rows if row[column]]
            others = [cell for cell in cells if not is_path(cell)]
            paths = len(cells) - len(others)
            score = (weight * (paths + sum(1 for cell in others if is_name(cell))), weight * paths)
            if score > best:
                best, found = score, (table, column)
    if found and is_path(found[0].header[found[1]]):
        raise no_header(found[0])
    return found


def no_header(table: Table) -> OntolensError:
    return OntolensError(f"{table.name} has no header row: it starts with an image. Add a row that names the columns.")


def no_key(tables: Sequence[Table], wanted: str) -> OntolensError:
    table = tables[0]
    return OntolensError(
        f"{table.name}: no column names {wanted}. Row {table.row_numbers[0]} holds"
        f" {', '.join(repr(cell) for cell in table.rows[0][:5])}. Name the column with --key."
    )

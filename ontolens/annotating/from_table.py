"""Turning a table's rows into annotations."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ontolens.annotating.cells import Cells
from ontolens.annotating.columns import map_columns
from ontolens.annotating.definitions import Definitions
from ontolens.annotating.key_column import EXPORTED_NAME, find_key, no_key
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport, ColumnReading
from ontolens.errors import OntolensError, counted
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.progress import track
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Table
from ontology.terms import Term


def import_table(writer: Writer, path: Path, tables: Sequence[Table], options: TableOptions) -> AnnotateReport:
    """Make a file's table all that the file says. `tables` are its sheets."""
    names = Names(writer, path.parent)
    key = options.get("key") or next((EXPORTED_NAME for each in tables if EXPORTED_NAME in each.header), None)
    found = find_key(tables, key, names)
    if found is None:
        raise no_key(tables, "images that are in the collection")
    table, column = found
    images = _images_of_rows(table, column, Names(writer, None) if key == EXPORTED_NAME else names)
    source = Source(SourceKind.TABLE, Locator(writer.root).stored(path))
    report = apply_table(writer, source, table, column, images, options)
    if len(tables) > 1:
        report.notes.append(f"Only this sheet was read, of {len(tables)}.")
    return report


def _images_of_rows(table: Table, key: int, names: Names) -> list[list[int]]:
    images, faults = [], []
    for cell, number in track(zip(table.cells(key), table.row_numbers, strict=True), len(table.rows), "Matching rows"):
        try:
            if not cell:
                raise OntolensError(f"it names no image, since its {table.header[key]!r} cell is empty.")
            images.append([image.id for image in names.images(cell)])
        except OntolensError as error:
            faults.append(f"row {number}: {error}")
            if len(faults) == 5:
                break
    if faults:
        raise OntolensError(f"{table.name}, " + "\n  ".join(faults))
    return images


def apply_table(
    writer: Writer, source: Source, table: Table, key: int, images: Sequence[Sequence[int]], options: TableOptions
) -> AnnotateReport:
    """`images` holds the ids of the images that each row speaks of."""
    if options.get("decimal") not in (None, ".", ","):
        raise OntolensError("--decimal takes a point or a comma.")
    definitions = Definitions(writer, options.get("terms"))
    columns = map_columns(writer, definitions, table, key, options)
    cells = Cells(writer, source, table, definitions, Literals(table, options.get("decimal")))
    by_property, readings = cells.read(columns, images)

    values: dict[tuple[int, int], frozenset[int]] = {}
    counts: Counter[Term] = Counter()
    for prop, per_row in by_property.items():
        predicate, tally = writer.intern(prop), Counter(per_row)
        ids = {each: frozenset(map(writer.intern, each)) for each in tally}
        for each, count in tally.items():
            counts.update(dict.fromkeys(each, count))
        for row_images, row_values in zip(images, per_row, strict=True):
            for image in row_images if row_values else ():
                earlier = values.get((image, predicate))
                values[image, predicate] = earlier | ids[row_values] if earlier else ids[row_values]
    lines = {
        image: number for row_images, number in zip(images, table.row_numbers, strict=True) for image in row_images
    }

    readings += [(key, None, "names the images"), *((column, None, why) for column, why in columns.skipped.items())]
    lexicon = definitions.lexicon
    report = AnnotateReport(table.name, len(lines), notes=definitions.place())
    report.columns = [
        ColumnReading(table.header[column] or f"column {column + 1}", prop and lexicon.compact(prop), holds)
        for column, prop, holds in sorted(readings, key=lambda reading: reading[0])
    ]
    report.new_terms = definitions.new_terms(counts)
    if repeats := sum(map(len, images)) - len(lines):
        report.notes.append(f"{counted(repeats, 'row')} named an image again; it gets the values of all its rows.")
    is_file = source.kind == SourceKind.TABLE
    report.record(writer.state(source, values, lines if is_file else None, complete=is_file), writer, lexicon)
    return report

"""Turning a table's rows into annotations."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import chain
from pathlib import Path

from ontolens.annotating.cells import Cells, Values
from ontolens.annotating.columns import map_columns
from ontolens.annotating.definitions import Definitions
from ontolens.annotating.key_column import EXPORTED_NAME, EXPORTED_WINDOW, find_key, no_key
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport, ColumnReading
from ontolens.errors import OntolensError, counted
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.progress import track
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.statements import Lines
from ontolens.storage.writer import Writer
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Table
from ontology.terms import Term

_Ids = dict[tuple[int, int], tuple[int, ...]]  # By image and property.


def import_table(
    writer: Writer, path: Path, tables: Sequence[Table], options: TableOptions, preferred: Set[int] = frozenset()
) -> AnnotateReport:
    """`tables` are the file's sheets. An ambiguous cell means the image that is `preferred`."""
    names = Names(writer, path.parent, preferred)
    key = options.get("key") or next((EXPORTED_NAME for each in tables if EXPORTED_NAME in each.header), None)
    found = find_key(tables, key, names)
    if found is None:
        raise no_key(tables, "images that are in the collection")
    table, column = found
    is_export = table.header[column] == EXPORTED_NAME
    images = _images_of_rows(table, column, Names(writer, None) if is_export else names)
    if is_export and EXPORTED_WINDOW in table.header:
        table = _without_windows(writer, table, images)
        column = table.column(EXPORTED_NAME)
    source = Source(SourceKind.EXPORT if is_export else SourceKind.TABLE, Locator(writer.root).stored(path))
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
        raise OntolensError(f"{table.name}, " + "\n  ".join(faults) + f" (The --key column is {table.header[key]!r}.)")
    return images


def _without_windows(writer: Writer, table: Table, images: Sequence[Sequence[int]]) -> Table:
    """A chip's name does not tell its size, so an export's column of sizes is checked, and then left out."""
    column = table.column(EXPORTED_WINDOW)
    for cell, image in zip(table.cells(column), writer.images_by_id(each[0] for each in images), strict=True):
        if cell and image.window and cell != image.window.size_text:
            cause = (
                f"{image.name} had {cell} pixels, and here has {image.window.size_text}. Cut it with the same --chip."
            )
            raise table.fault(column, cell, cause)
    header, *rows = ([*row[:column], *row[column + 1 :]] for row in (table.header, *table.rows))
    return Table(table.name, header, rows, table.row_numbers)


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

    values, counts = _by_image(writer, by_property, images)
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
    if source.kind == SourceKind.EXPORT:
        headed = filter(None, map(lexicon.column_property, filter(None, table.header)))  # Empty columns count too.
        props = {*by_property, *(each for each in headed if not lexicon.is_computed(each))}
        values = _differences(writer, values, lines.keys(), props)
    rows: Lines = lines | _repeated_rows(writer, by_property, images, table) if repeats else lines
    outcome = writer.state(source, values, rows if source.name else None, complete=source.kind == SourceKind.TABLE)
    report.record(outcome, writer, lexicon)
    return report


def _by_image(
    writer: Writer, by_property: dict[Term, list[Values]], images: Sequence[Sequence[int]]
) -> tuple[_Ids, Counter[Term]]:
    """The rows' values as ids, and the number of rows that have each resource."""
    values: _Ids = {}
    counts: Counter[Term] = Counter()
    image_rows = [(image, row) for row, row_images in enumerate(images) for image in row_images]
    for prop, per_row in by_property.items():
        predicate = writer.intern(prop)
        id_of = writer.intern_all(chain.from_iterable(per_row)).__getitem__
        ids = {each: tuple(map(id_of, each)) for each in dict.fromkeys(per_row)}
        counts.update(term for term in chain.from_iterable(per_row) if term[0] == "<")
        for image, row in image_rows:
            if found := ids[per_row[row]]:
                earlier = values.get(key := (image, predicate))
                values[key] = tuple({*earlier, *found}) if earlier else found
    return values, counts


def _repeated_rows(
    writer: Writer, by_property: dict[Term, list[Values]], images: Sequence[Sequence[int]], table: Table
) -> dict[tuple[int, int, int], int]:
    """The row of each value of those images that have several rows."""
    counts = Counter(image for row_images in images for image in row_images)
    return {
        (image, writer.intern(prop), writer.intern(value)): number
        for prop, per_row in by_property.items()
        for row_images, values, number in zip(images, per_row, table.row_numbers, strict=True)
        for image in row_images
        if counts[image] > 1
        for value in values
    }


def _differences(writer: Writer, values: _Ids, images: Iterable[int], props: Set[Term]) -> _Ids:
    """The cells of an export that differ from the collection, emptied ones included."""
    changed = {}
    for image, current in writer.annotations(images).items():
        for prop in props:
            key = (image, writer.intern(prop))
            if set(cell := values.get(key, ())) != set(map(writer.intern, current.get(prop, ()))):
                changed[key] = cell
    return changed

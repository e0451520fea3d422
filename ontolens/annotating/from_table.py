"""Turning a table's rows into annotations."""

from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from pyroaring import BitMap

from ontolens.annotating.cells import Cells
from ontolens.annotating.columns import map_columns
from ontolens.annotating.definitions import Definitions
from ontolens.annotating.hints import mapping_hints
from ontolens.annotating.image_rows import ImageRows, Part
from ontolens.annotating.key_column import EXPORTED_NAME, EXPORTED_WINDOW, find_key, no_key
from ontolens.annotating.matching import match_rows
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport, ColumnReading
from ontolens.errors import OntolensError, counted
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.progress import track
from ontolens.scratch import Spool
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.statements import Said
from ontolens.storage.writer import Writer
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Table
from ontology.terms import Term


def import_table(
    writer: Writer, path: Path, tables: Sequence[Table], options: TableOptions, preferred: BitMap | None = None
) -> AnnotateReport:
    """`tables` are the file's sheets. An ambiguous cell means the image that is `preferred`."""
    names = Names(writer, path.parent, preferred or BitMap())
    key = options.get("key") or next((EXPORTED_NAME for each in tables if EXPORTED_NAME in each.header), None)
    found = find_key(tables, key, names)
    if found is None:
        raise no_key(tables, "images that are in the collection")
    table, column = found
    is_export = table.header[column] == EXPORTED_NAME
    table, images, notes = match_rows(
        table, column, Names(writer, None) if is_export else names, options.get("skip_missing", False)
    )
    if is_export and EXPORTED_WINDOW in table.header:
        table = _without_windows(writer, table, images)
        column = table.column(EXPORTED_NAME)
    source = Source(SourceKind.EXPORT if is_export else SourceKind.TABLE, Locator(writer.root).stored(path))
    report = apply_table(writer, source, table, column, images, options)
    report.notes += notes
    if len(tables) > 1:
        report.notes.append(f"Only this sheet was read, of {len(tables)}.")
    return report


def _without_windows(writer: Writer, table: Table, images: Iterable[list[int]]) -> Table:
    """A chip's name does not tell its size, so an export's column of sizes is checked, and then left out."""
    column = table.column(EXPORTED_WINDOW)
    for cell, image in zip(table.cells(column), writer.each_image(each[0] for each in images), strict=True):
        if cell and image.window and cell != image.window.size_text:
            cause = (
                f"{image.name} had {cell} pixels, and here has {image.window.size_text}. Cut it with the same --chip."
            )
            raise table.fault(column, cell, cause)
    header, columns = table.header.copy(), table.columns.copy()
    del header[column], columns[column]
    return Table(table.name, header, columns, table.row_numbers)


def apply_table(
    writer: Writer, source: Source, table: Table, key: int, images: Spool[list[int]], options: TableOptions
) -> AnnotateReport:
    """`images` holds the ids of the images that each row speaks of."""
    if options.get("decimal") not in (None, ".", ","):
        raise OntolensError("--decimal takes a point or a comma.")
    definitions = Definitions(writer, options.get("terms"))
    lexicon, columns = definitions.lexicon, map_columns(writer, definitions, table, key, options)
    cells = Cells(writer, source, table, definitions, Literals(table, options.get("decimal")), columns, images)
    rows = ImageRows(writer, images, table.row_numbers, cells.properties)

    readings = [*cells.readings, (key, None, "names the images")]
    readings += [(column, None, why) for column, why in columns.skipped.items()]
    report = AnnotateReport(table.name, rows.image_count, notes=definitions.place())
    report.columns = [
        ColumnReading(table.header[column] or f"column {column + 1}", prop and lexicon.compact(prop), holds)
        for column, prop, holds in sorted(readings, key=lambda reading: reading[0])
    ]
    if source.kind == SourceKind.TABLE:
        report.notes += mapping_hints(writer, lexicon, table, columns)
    if rows.repeats:
        report.notes.append(f"{counted(rows.repeats, 'row')} named an image again; it gets the values of all its rows.")
    parts = rows.parts(track(cells.rows(), len(table), "Storing rows"))
    if source.kind == SourceKind.EXPORT:
        headed = filter(None, map(lexicon.column_property, filter(None, table.header)))  # Empty columns count too.
        props = {*cells.properties, *(each for each in headed if not lexicon.is_computed(each))}
        parts = (part._replace(values=_differences(writer, part, props)) for part in parts)
    stated = ((part.values, part.lines if source.name else {}) for part in parts)
    report.record(writer.state_parts(source, stated, complete=source.kind == SourceKind.TABLE), writer, lexicon)
    report.new_terms = definitions.new_terms(rows.holders)
    return report


def _differences(writer: Writer, part: Part, props: Set[Term]) -> Said:
    """The cells of an export that differ from the collection, emptied ones included."""
    changed, stored = {}, writer.annotations(part.images)
    id_of = writer.intern_all(term for current in stored.values() for prop in props for term in current.get(prop, ()))
    for image, current in stored.items():
        for prop in props:
            key = (image, writer.intern(prop))
            if set(cell := part.values.get(key, ())) != {id_of[term] for term in current.get(prop, ())}:
                changed[key] = cell
    return changed

"""Annotations that a program gives as Python values. They are read as a table's cells are."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from ontolens.annotating.definitions import Definitions
from ontolens.annotating.from_table import apply_table
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport
from ontolens.errors import OntolensError
from ontolens.python_values import column_values, python_values
from ontolens.storage.records import ImageRecord, Source, SourceKind
from ontolens.storage.writer import Writer
from ontolens.tables.reading import Holds, Table, as_cell

Columns = Mapping[str, Iterable[Any]]


class Typed(str):
    """Text from a form. Unlike a program's text, it may turn out to be a number or a date, as a table's cell may."""


def import_columns(
    writer: Writer, kind: SourceKind, images: Sequence[ImageRecord], columns: Columns, options: TableOptions
) -> AnnotateReport:
    """Each column has an entry for each image: a value, a list of values, or None or NaN for none."""
    header, cells, known = [""], [[image.name for image in images]], dict[int, Holds]()
    if not hasattr(columns, "items"):
        raise OntolensError("annotations must have a column for each property, as in {'site': ['A', 'B']}.")
    for name, column in columns.items():
        is_ordered = isinstance(column, Iterable) and not isinstance(column, str | bytes | Mapping | Set)
        entries = column_values(column) if is_ordered else []
        if len(entries) != len(images):
            raise OntolensError(
                f"The annotation {name!r} must be a list with one entry for each of the {len(images):,} names."
            )
        types = {type(value) for entry in entries for value in entry}
        for position in range(max(1, *map(len, entries))):
            if types == {str} or (types and types <= {int, float}):
                known[len(header)] = "text" if str in types else "numbers"
            header.append(str(name))
            cells.append([as_cell(entry[position]) if position < len(entry) else "" for entry in entries])
    rows = list(map(list, zip(*cells, strict=True)))
    table = Table("annotations", header, rows, list(range(1, len(rows) + 1)), known)
    report = apply_table(writer, Source(kind), table, 0, [[image.id] for image in images], {"decimal": "."} | options)
    del report.columns[0]
    return report


def edit(writer: Writer, images: Sequence[ImageRecord], values: Mapping[str, object]) -> None:
    """Give every image these values, whatever files say now or later."""
    definitions = Definitions(writer)
    cleared: dict[tuple[int, int], frozenset[int]] = {}
    for words, value in values.items():
        prop = definitions.lexicon.any_property(words)
        if prop and definitions.lexicon.is_computed(prop):
            raise OntolensError(f"{definitions.lexicon.compact(prop)} is set by ontolens, and cannot be edited.")
        if not any(map(as_cell, python_values(value))):
            predicate = writer.intern(definitions.property_for(words))
            cleared |= {(image.id, predicate): frozenset[int]() for image in images}
    import_columns(
        writer, SourceKind.EDIT, images, {words: [value] * len(images) for words, value in values.items()}, {}
    )
    writer.state(Source(SourceKind.EDIT), cleared)

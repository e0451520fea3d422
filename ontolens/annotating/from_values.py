"""Annotations that a program gives as Python values. They are read as a table's cells are."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import repeat
from typing import Any

from ontolens.annotating.definitions import Definitions
from ontolens.annotating.from_table import apply_table
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport
from ontolens.batches import batched
from ontolens.errors import OntolensError
from ontolens.python_values import column_values, python_values
from ontolens.scratch import ScratchFile, Spool
from ontolens.storage.records import ImageRecord, Source, SourceKind
from ontolens.storage.writer import Writer
from ontolens.tables.reading import Holds, Table, as_cell

Columns = Mapping[str, Iterable[Any]]


class Typed(str):
    """Text from a form. Unlike a program's text, it may turn out to be a number or a date, as a table's cell may."""


def import_columns(
    writer: Writer, kind: SourceKind, images: Spool[list[int]], columns: Columns, options: TableOptions
) -> AnnotateReport:
    """Each column has an entry for each of `images`: a value, a list of values, or None or NaN for none."""
    if not hasattr(columns, "items"):
        raise OntolensError("annotations must have a column for each property, as in {'site': ['A', 'B']}.")
    file = ScratchFile()
    header, cells, known = [""], [Spool(repeat("", len(images)), file)], dict[int, Holds]()
    for name, column in columns.items():
        is_ordered = isinstance(column, Iterable) and not isinstance(column, str | bytes | Mapping | Set)
        positions, types = _as_cells(column_values(column) if is_ordered else (), file)
        if len(positions[0]) != len(images):
            raise OntolensError(
                f"The annotation {name!r} must be a list with one entry for each of the {len(images):,} names."
            )
        for position in positions:
            if types == {str} or (types and types <= {int, float}):
                known[len(header)] = "text" if str in types else "numbers"
            header.append(str(name))
            cells.append(position)
    table = Table("annotations", header, cells, range(1, len(images) + 1), known)
    report = apply_table(writer, Source(kind), table, 0, images, {"decimal": "."} | options)
    report.columns = list(dict.fromkeys(report.columns[1:]))  # A column of lists was read as several.
    return report


def _as_cells(entries: Iterable[list[object]], file: ScratchFile) -> tuple[list[Spool[str]], set[type]]:
    """A column of cells for the entries' first values, one for their second, and so on; and the values' types."""
    positions, types = [Spool[str]((), file)], set[type]()
    for batch in batched(entries):
        types.update(type(value) for entry in batch for value in entry)
        while len(positions) < max(map(len, batch)):
            positions.append(Spool(repeat("", len(positions[0])), file))
        for position, cells in enumerate(positions):
            cells.extend([as_cell(entry[position]) if position < len(entry) else "" for entry in batch])
    return positions, types


def edit(writer: Writer, images: Sequence[ImageRecord], values: Mapping[str, object]) -> None:
    """Give every image these values, whatever files say now or later."""
    if not images:
        return
    definitions = Definitions(writer)
    cleared: dict[tuple[int, int], frozenset[int]] = {}
    for words, value in values.items():
        prop = definitions.lexicon.any_property(words)
        if prop and definitions.lexicon.is_computed(prop):
            raise OntolensError(f"{definitions.lexicon.compact(prop)} is set by ontolens, and cannot be edited.")
        if not any(map(as_cell, python_values(value))):
            predicate = writer.intern(definitions.property_for(words))
            cleared |= {(image.id, predicate): frozenset[int]() for image in images}
    columns = {words: [value] * len(images) for words, value in values.items()}
    import_columns(writer, SourceKind.EDIT, Spool([image.id] for image in images), columns, {})
    writer.state(Source(SourceKind.EDIT), cleared)

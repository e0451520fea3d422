"""Turning a table's rows into annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ontolens.annotating.columns import ColumnMap, map_columns
from ontolens.annotating.definitions import Definitions
from ontolens.annotating.key_column import EXPORTED_NAME, find_key, no_key
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport, ColumnReading
from ontolens.errors import OntolensError, counted, listed
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.progress import track
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Table, as_cell
from ontology import terms
from ontology.errors import OntologyError
from ontology.namespaces import SIMULATED, XSD
from ontology.terms import Term

_Values = frozenset[Term]
_NONE: _Values = frozenset()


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
    cells = _Cells(writer, source, table, definitions, Literals(table, options.get("decimal")))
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


class _Cells:
    """Turns cells into terms, reading each distinct cell once."""

    def __init__(
        self, writer: Writer, source: Source, table: Table, definitions: Definitions, literals: Literals
    ) -> None:
        self._writer = writer
        self._source = source
        self._table = table
        self._definitions = definitions
        self._lexicon = definitions.lexicon
        self._literals = literals

    def read(
        self, columns: ColumnMap, images: Sequence[Sequence[int]]
    ) -> tuple[dict[Term, list[_Values]], list[tuple[int, Term | None, str]]]:
        """Each property's values in each row, and how each column was read."""
        by_property: dict[Term, list[_Values]] = {}
        readings: list[tuple[int, Term | None, str]] = []
        nested = {prop: self._nested(prop, chain) for prop, chain in columns.hierarchies.items()}
        for column, prop in columns.properties.items():
            if self._lexicon.takes_terms(prop):
                holds, found = "terms", self._terms(column, prop)
            else:
                holds, found = self._typed(column, prop, column in columns.text)
            per_row = [found.get(cell, _NONE) for cell in self._table.cells(column)]
            by_property[prop] = (
                list(map(frozenset.union, by_property[prop], per_row)) if prop in by_property else per_row
            )
            readings.append((column, prop, holds))
        for prop, chain in columns.hierarchies.items():
            pairs = zip(images, by_property.get(prop, nested[prop]), nested[prop], strict=True)
            by_property[prop] = [self._reconcile(row[0], prop, named, built) for row, named, built in pairs]
            readings.append(
                (chain[-1], prop, f"terms under {listed([self._table.header[each] for each in chain[:-1]])}")
            )
        return by_property, readings

    def _reconcile(self, image: int, prop: Term, named: _Values, built: _Values) -> _Values:
        """An export has both a taxon and the columns that build it. Where they differ, take the one edited."""
        if named == built or not (named and built):
            return named or built
        return built if named == frozenset(self._writer.annotations([image])[image].get(prop, ())) else named

    def _nested(self, prop: Term, chain: list[int]) -> list[_Values]:
        paths = [tuple(row[column] for column in chain) for row in self._table.rows]
        found = {}
        for path in sorted(dict.fromkeys(paths), key=lambda each: each.count("")):
            with self._blaming(chain[-1], path[-1]):
                found[path] = frozenset(filter(None, [self._definitions.nested_term(path, prop)]))
        return [found[path] for path in paths]

    def _terms(self, column: int, prop: Term) -> dict[str, _Values]:
        found = {}
        for cell in filter(None, dict.fromkeys(self._table.cells(column))):
            with self._blaming(column, cell):
                found[cell] = frozenset(self._definitions.terms_in(cell, prop))
        return found

    def _typed(self, column: int, prop: Term, is_text: bool) -> tuple[str, dict[str, _Values]]:
        """A column agrees with what other sources gave its property, in type and down to the very terms."""
        lexicon = self._lexicon
        existing = {term: lexicon.plain(term) for term in self._writer.objects(prop, unless_from=self._source)}
        types = {type(value) for value in existing.values()}
        if is_text or types == {str}:
            expected: str | None = "text"
        else:
            expected = "numbers" if lexicon.is_computed(prop) or (types and types <= {int, float}) else None
        holds, typed = self._literals.read(column, expected)
        if prop == SIMULATED and holds != "true or false":
            raise OntolensError(f"{self._table.name}: column {self._table.header[column]!r} must hold true or false.")
        if lexicon.is_computed(prop) and lexicon.range(prop) == f"<{XSD}double>":
            typed = {cell: terms.from_python(float(terms.lexical(term))) for cell, term in typed.items()}
        same = {} if is_text else {as_cell(value): term for term, value in existing.items()}
        return holds, {
            cell: frozenset([same.get(as_cell(terms.to_python(term)), term) if same else term])
            for cell, term in typed.items()
        }

    @contextmanager
    def _blaming(self, column: int, cell: str) -> Iterator[None]:
        try:
            yield
        except OntologyError as error:
            raise self._table.fault(column, cell, str(error)) from error

"""Turning a table's cells into terms, reading each distinct cell once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain

from ontolens.annotating.columns import ColumnMap
from ontolens.annotating.definitions import Definitions
from ontolens.batches import batched
from ontolens.errors import OntolensError
from ontolens.scratch import Spool
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Holds, Table, as_cell
from ontology import terms
from ontology.errors import OntologyError
from ontology.namespaces import SIMULATED, XSD
from ontology.terms import Term

Values = tuple[Term, ...]
"""Distinct and sorted. A set for each cell would take four times the memory."""
_Reader = Callable[[list[str], list[list[int]]], Mapping[str, Values]]  # From a batch of cells, and their images.
_SAMPLE = 200  # Of the values that a property already has.


class Cells:
    """Settles how each column is read, and defines the new terms. `images` has those of each row."""

    def __init__(
        self,
        writer: Writer,
        source: Source,
        table: Table,
        definitions: Definitions,
        literals: Literals,
        columns: ColumnMap,
        images: Spool[list[int]],
    ) -> None:
        self._writer = writer
        self._restated = source if source.kind == SourceKind.TABLE else None  # What it said before no longer counts.
        self._is_file = bool(source.name)
        self._table, self._columns, self._images = table, columns, images
        self._definitions = definitions
        self._lexicon = definitions.lexicon
        self._literals = literals
        self._built = {prop: self._nested(prop, levels) for prop, levels in columns.hierarchies.items()}
        self._readers: dict[int, _Reader] = {}
        self.readings: list[tuple[int, Term | None, str]] = []
        for column, prop in columns.properties.items():
            if self._lexicon.takes_terms(prop):
                holds, self._readers[column] = "terms", self._terms(column, prop)
            else:
                holds, self._readers[column] = self._typed(column, prop, column in columns.text)
            self.readings.append((column, prop, holds))
        for prop, levels in columns.hierarchies.items():
            self.readings.append((_last_column(levels), prop, f"terms, in a hierarchy of {len(levels)} levels"))
        self.properties = list(dict.fromkeys([*columns.properties.values(), *columns.hierarchies]))

    def rows(self) -> Iterator[Sequence[Values]]:
        """Each row's values for each of the `properties`."""
        cells = {column: batched(self._table.cells(column)) for column in self._readers}
        built = {prop: batched(values) for prop, values in self._built.items()}
        for images in batched(self._images):
            by_property: dict[Term, list[Values]] = {}
            for column, prop in self._columns.properties.items():
                found = self._readers[column](batch := next(cells[column]), images)
                per_row = [found.get(cell, ()) for cell in batch]
                if prop in by_property:
                    per_row = [_values(earlier + own) for earlier, own in zip(by_property[prop], per_row, strict=True)]
                by_property[prop] = per_row
            for prop, batches in built.items():
                nested = next(batches)
                rows = zip(images, by_property.get(prop, nested), nested, strict=True)
                by_property[prop] = [self._reconcile(row[0], prop, *values) for row, *values in rows]
            yield from zip(*by_property.values(), strict=True) if by_property else [()] * len(images)

    def _reconcile(self, image: int, prop: Term, named: Values, built: Values) -> Values:
        """An export has both a taxon and the columns that build it. Where they differ, take the one edited."""
        if named == built or not (named and built):
            return named or built
        return built if named == _values(self._writer.annotations([image])[image].get(prop, ())) else named

    def _nested(self, prop: Term, levels: list[int | Term]) -> Spool[Values]:
        paths = Spool(zip(*map(self._words, levels), strict=True))
        last = _last_column(levels)
        found = {}
        for path in sorted(dict.fromkeys(paths), key=lambda each: each.count("")):
            with self._blaming(last, path[levels.index(last)]):
                found[path] = _values(filter(None, [self._definitions.nested_term(path, prop)]))
        return Spool(map(found.__getitem__, paths))

    def _words(self, level: int | Term) -> Iterator[str]:
        """Each row's, for one level of a hierarchy."""
        if isinstance(level, int):
            yield from self._table.cells(level)
            return
        for images in batched(row[0] for row in self._images):
            stored = self._writer.annotations(images)
            for image in images:
                yield next((as_cell(self._lexicon.plain(each)) for each in stored[image].get(level, ())), "")

    def _terms(self, column: int, prop: Term) -> _Reader:
        found = {}
        for cell in filter(None, dict.fromkeys(self._table.cells(column))):
            with self._blaming(column, cell, " Or choose with --term 'VALUE=TERM'."):
                found[cell] = _values(self._definitions.terms_in(cell, prop))
        return lambda *_: found

    def _typed(self, column: int, prop: Term, as_text: bool) -> tuple[str, _Reader]:
        lexicon = self._lexicon
        sample = self._writer.objects(prop, unless_from=self._restated, limit=_SAMPLE)
        reading = self._literals.reading(column, "text" if as_text else self._expected(column, prop, sample))
        if prop == SIMULATED and reading.holds != "true or false":
            header = self._table.header[column]
            raise OntolensError(
                f"{self._table.name}: column {header!r} fills ol:simulated, so it must hold true or false."
                f" If it means something else, give --map {header}=:{lexicon.local_name(prop)}."
            )

        def read(cells: list[str], images: list[list[int]]) -> dict[str, Values]:
            typed = reading.terms(cells)
            if lexicon.is_computed(prop) and lexicon.range(prop) == f"<{XSD}double>":
                typed = {cell: terms.from_python(float(terms.lexical(term))) for cell, term in typed.items()}
            if self._is_file and not as_text and sample:
                # A cell cannot show a language tag or a datatype, so an export that is read back must not change them.
                own = self._writer.objects_of(chain.from_iterable(images), prop, unless_from=self._restated)
                same = {as_cell(lexicon.plain(term)): term for term in (*sample, *own)}
                typed = {cell: same.get(as_cell(terms.to_python(term)), term) for cell, term in typed.items()}
            return {cell: (term,) for cell, term in typed.items()}

        return reading.holds, read

    def _expected(self, column: int, prop: Term, sample: list[Term]) -> Holds | None:
        """A column takes the type of the values that its property already has, or is declared to have."""
        if self._lexicon.range(prop) == f"<{XSD}string>":
            return "text"
        types = {type(self._lexicon.plain(term)) for term in sample}
        if self._lexicon.is_computed(prop) or (types and types <= {int, float}):
            return "numbers"
        return "text" if types == {str} else self._table.known_types.get(column)

    @contextmanager
    def _blaming(self, column: int, cell: str, fix: str = "") -> Iterator[None]:
        try:
            yield
        except OntologyError as error:
            raise self._table.fault(column, cell, f"{error}{fix}") from error


def _values(found: Iterable[Term]) -> Values:
    return tuple(sorted(set(found)))


def _last_column(levels: list[int | Term]) -> int:
    return [level for level in levels if isinstance(level, int)][-1]

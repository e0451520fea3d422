"""Turning a table's cells into terms, reading each distinct cell once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ontolens.annotating.columns import ColumnMap
from ontolens.annotating.definitions import Definitions
from ontolens.errors import OntolensError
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
_TYPE_SAMPLE = 200


class Cells:
    def __init__(
        self, writer: Writer, source: Source, table: Table, definitions: Definitions, literals: Literals
    ) -> None:
        self._writer = writer
        self._restated = source if source.kind == SourceKind.TABLE else None  # What it said before no longer counts.
        self._is_file = bool(source.name)
        self._table = table
        self._definitions = definitions
        self._lexicon = definitions.lexicon
        self._literals = literals

    def read(
        self, columns: ColumnMap, images: Sequence[Sequence[int]]
    ) -> tuple[dict[Term, list[Values]], list[tuple[int, Term | None, str]]]:
        """Each property's values in each row, and how each column was read."""
        by_property: dict[Term, list[Values]] = {}
        readings: list[tuple[int, Term | None, str]] = []
        nested = {prop: self._nested(prop, chain, images) for prop, chain in columns.hierarchies.items()}
        for column, prop in columns.properties.items():
            if self._lexicon.takes_terms(prop):
                holds, found = "terms", self._terms(column, prop)
            else:
                holds, found = self._typed(column, prop, column in columns.text)
            per_row = [found.get(cell, ()) for cell in self._table.cells(column)]
            if prop in by_property:
                per_row = [_values(earlier + own) for earlier, own in zip(by_property[prop], per_row, strict=True)]
            by_property[prop] = per_row
            readings.append((column, prop, holds))
        for prop, chain in columns.hierarchies.items():
            pairs = zip(images, by_property.get(prop, nested[prop]), nested[prop], strict=True)
            by_property[prop] = [self._reconcile(row[0], prop, named, built) for row, named, built in pairs]
            readings.append((_last_column(chain), prop, f"terms, in a hierarchy of {len(chain)} levels"))
        return by_property, readings

    def _reconcile(self, image: int, prop: Term, named: Values, built: Values) -> Values:
        """An export has both a taxon and the columns that build it. Where they differ, take the one edited."""
        if named == built or not (named and built):
            return named or built
        return built if named == _values(self._writer.annotations([image])[image].get(prop, ())) else named

    def _nested(self, prop: Term, chain: list[int | Term], images: Sequence[Sequence[int]]) -> list[Values]:
        is_partial = not all(isinstance(level, int) for level in chain)
        stored = self._writer.annotations(row[0] for row in images) if is_partial else {}

        def words(level: int | Term, row: list[str], image: int) -> str:
            if isinstance(level, int):
                return row[level]
            return next((as_cell(self._lexicon.plain(each)) for each in stored[image].get(level, ())), "")

        rows = zip(self._table.rows, images, strict=True)
        paths = [tuple(words(level, row, ids[0]) for level in chain) for row, ids in rows]
        last = _last_column(chain)
        found = {}
        for path in sorted(dict.fromkeys(paths), key=lambda each: each.count("")):
            with self._blaming(last, path[chain.index(last)]):
                found[path] = _values(filter(None, [self._definitions.nested_term(path, prop)]))
        return [found[path] for path in paths]

    def _terms(self, column: int, prop: Term) -> dict[str, Values]:
        found = {}
        for cell in filter(None, dict.fromkeys(self._table.cells(column))):
            with self._blaming(column, cell, " Or choose with --term 'VALUE=TERM'."):
                found[cell] = _values(self._definitions.terms_in(cell, prop))
        return found

    def _typed(self, column: int, prop: Term, as_text: bool) -> tuple[str, dict[str, Values]]:
        lexicon = self._lexicon
        holds, typed = self._literals.read(column, "text" if as_text else self._expected(column, prop))
        if prop == SIMULATED and holds != "true or false":
            header = self._table.header[column]
            raise OntolensError(
                f"{self._table.name}: column {header!r} fills ol:simulated, so it must hold true or false."
                f" If it means something else, give --map {header}=:{lexicon.local_name(prop)}."
            )
        if lexicon.is_computed(prop) and lexicon.range(prop) == f"<{XSD}double>":
            typed = {cell: terms.from_python(float(terms.lexical(term))) for cell, term in typed.items()}
        if self._is_file and not as_text and (existing := self._writer.objects(prop, unless_from=self._restated)):
            # A cell cannot show a language tag or a datatype, so an export that is read back must not change them.
            same = {as_cell(lexicon.plain(term)): term for term in existing}
            typed = {cell: same.get(as_cell(terms.to_python(term)), term) for cell, term in typed.items()}
        return holds, {cell: (term,) for cell, term in typed.items()}

    def _expected(self, column: int, prop: Term) -> Holds | None:
        """A column takes the type of the values that its property already has, or is declared to have."""
        if self._lexicon.range(prop) == f"<{XSD}string>":
            return "text"
        existing = self._writer.objects(prop, unless_from=self._restated, limit=_TYPE_SAMPLE)
        types = {type(self._lexicon.plain(term)) for term in existing}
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


def _last_column(chain: list[int | Term]) -> int:
    return [level for level in chain if isinstance(level, int)][-1]

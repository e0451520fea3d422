"""Reading a table of query images, which may lie outside the collection, and their annotations."""

from collections.abc import Sequence
from pathlib import Path

from ontolens.annotating.key_column import find_key, no_key
from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.evaluating.outside import Outside
from ontolens.labels import NO_VALUES, Known, Values, words_for
from ontolens.names import Names
from ontolens.storage.records import ImageRecord
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Holds, as_cell, read_tables
from ontology import namespaces as ns
from ontology import terms
from ontology.lexicon import did_you_mean, fold
from ontology.terms import Term


class QueryTable:
    def __init__(self, view: View, path: Path, outside: Outside, key: str | None, encoding: str | None) -> None:
        self._view = view
        names, tables = Names(view.reader, path.parent), read_tables(path, encoding)
        if (found := find_key(tables, key, names)) is None:
            raise no_key(tables, f"images, either in the collection or relative to {path.resolve().parent}")
        self._table, column = found
        self._literals = Literals(self._table, None)
        self._rows: list[ImageRecord] = []
        for cell in self._table.cells(column):
            try:
                if not cell:
                    raise OntolensError("it names no image.")
                self._rows.append(outside.image(cell, names))
            except OntolensError as error:
                raise self._table.fault(column, cell, str(error)) from error
        self.images = list(dict.fromkeys(self._rows))
        self.notes: list[str] = []

    @property
    def is_simulated(self) -> bool:
        return any(row[column].lower() == "true" for column in self._columns(ns.SIMULATED) for row in self._table.rows)

    def values(self, prop: Term, known: Known, *, is_new_usual: bool) -> Known:
        """What the table adds to the known values of a property, as the collection's own terms where they match."""
        used, lexicon = NO_VALUES.union(*known.values()), self._view.lexicon
        heading = lexicon.heading(prop)
        columns = [self._read(each, prop, used) for each in self._columns(prop)] or self._nested(prop, used)
        if not columns and any(image.id < 0 for image in self.images):
            raise OntolensError(
                f"{self._table.name} has no column for {heading!r}. It has: {', '.join(self._table.header)}."
                " Add one, and leave it empty where the value is not known."
            )
        found: Known = {}
        for image, number, *cells in zip(self._rows, self._table.row_numbers, *columns, strict=True):
            if (values := NO_VALUES.union(*cells)) and image.id not in known:
                found[image.id] = found.get(image.id, NO_VALUES) | values
            elif values and not values <= known[image.id]:
                raise OntolensError(
                    f"{self._table.name}, row {number}: the collection has another {heading} for {image.name}."
                    " Correct one of the two, or empty the cell."
                )
        strange = sorted(as_cell(lexicon.plain(each)) for each in NO_VALUES.union(*found.values()) - used)
        if strange and not is_new_usual:
            hint = did_you_mean(strange[0], (as_cell(lexicon.plain(each)) for each in used))
            self.notes.append(f"No image in the collection has the {heading} {listed(strange)}.{hint}")
        return found

    def _columns(self, prop: Term) -> list[int]:
        lexicon = self._view.lexicon
        return [
            column
            for column, header in enumerate(self._table.header)
            if header and (lexicon.any_property(header) == prop or fold(header) == fold(lexicon.local_name(prop)))
        ]

    def _read(self, column: int, prop: Term, used: Values) -> list[Values]:
        lexicon, cells = self._view.lexicon, self._table.cells(column)
        if lexicon.takes_terms(prop):
            read = {cell: self._terms(cell, prop, used) for cell in filter(None, set(cells))}
        else:
            types = {type(lexicon.plain(each)) for each in used}
            expected: Holds | None = "text" if str in types else "numbers" if types <= {int, float} else None
            typed = self._literals.reading(column, expected).terms(cells)
            same = {words_for(lexicon, each): each for each in used}
            read = {cell: frozenset([same.setdefault(words_for(lexicon, term), term)]) for cell, term in typed.items()}
        return [read.get(cell, NO_VALUES) for cell in cells]

    def _terms(self, cell: str, prop: Term, used: Values) -> Values:
        lexicon = self._view.lexicon
        parts = lexicon.listed_terms(cell, lambda words: bool(lexicon.terms_called(words, prop)))
        return frozenset(lexicon.term_called(each, prop, used) or terms.text(fold(each)) for each in parts)

    def _nested(self, prop: Term, used: Values) -> list[list[Values]]:
        """A hierarchy, such as genus and species, stands for the last of its terms. Gives one column or none."""
        table = self._table
        chain: list[str] = self._view.reader.setting("hierarchies", {}).get(prop, [])
        if not (chain and table.columns_headed(chain[-1])):
            return []
        columns = [table.column(each) for each in chain if table.columns_headed(each)]
        return [[self._last_term([row[each] for each in columns if row[each]], prop, used) for row in table.rows]]

    def _last_term(self, cells: Sequence[str], prop: Term, used: Values) -> Values:
        lexicon, found = self._view.lexicon, list[Term]()
        for depth, words in enumerate(cells):
            called = lexicon.terms_called(words, prop)
            found = [each for each in called if not depth or {each, *lexicon.facts(each, ns.SUBCLASS_OF)} & set(found)]
        if len(found) == 1 or not cells:
            return frozenset(found)
        return self._terms(" ".join(cells), prop, used)

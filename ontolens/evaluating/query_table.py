"""Reading a table of query images, which may lie outside the collection, and their annotations."""

import math
from collections.abc import Sequence
from pathlib import Path

from ontolens.annotating.key_column import find_key, no_key
from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.files import Locator, content_hash
from ontolens.labels import NO_VALUES, Known, Values, words_for
from ontolens.names import Names
from ontolens.searching.queries import levels_for, own_descriptor, read_outside
from ontolens.storage.records import ImageRecord
from ontolens.tables.literals import Literals
from ontolens.tables.reading import Table, as_cell, read_tables
from ontology import namespaces as ns
from ontology import terms
from ontology.lexicon import fold
from ontology.terms import Term


class QueryTable:
    """An outside image gets a negative id. Nothing is stored."""

    def __init__(self, view: View, path: Path, key: str | None, encoding: str | None, pixel_size: float | None) -> None:
        if pixel_size is not None and not 0 < pixel_size < math.inf:
            raise OntolensError(f"--pixel-size is the side of a pixel in metres, and cannot be {pixel_size}.")
        self._view, self._pixel_size = view, pixel_size
        self._names = Names(view.reader, path.parent)
        tables = read_tables(path, encoding)
        if (found := find_key(tables, key, self._names)) is None:
            raise no_key(tables, f"images, either in the collection or relative to {path.resolve().parent}")
        self._table, column = found
        self._literals = Literals(self._table, None)
        self._outside: dict[str, ImageRecord] = {}
        self._rows = [self._image(cell, column) for cell in self._table.cells(column)]
        self.images = list(dict.fromkeys(self._rows))
        self.notes: list[str] = []

    def _image(self, cell: str, column: int) -> ImageRecord:
        try:
            if not cell:
                raise OntolensError("it names no image.")
            if (file := self._names.file(cell)) is None or self._names.at(file):
                return self._names.image(cell)
            stored = Locator(self._view.reader.root).stored(file)
            if stored not in self._outside:
                self._outside[stored] = self._record(cell.replace("\\", "/").removeprefix("./"), file, stored)
            return self._outside[stored]
        except OntolensError as error:
            raise self._table.fault(column, cell, str(error)) from error

    def _record(self, name: str, file: str, stored: str) -> ImageRecord:
        reader = self._view.reader
        own_descriptor(self._view)
        levels = levels_for(read_outside(file)[1], reader.last_image(), reader.root)
        record = ImageRecord(-1 - len(self._outside), name, stored, 0, Path(file).stat().st_size)
        record = record._replace(content_hash=content_hash(file), pixel_size=self._pixel_size)
        return record._replace(scale=levels.scale, reference=levels.reference) if levels else record

    @property
    def is_simulated(self) -> bool:
        return any(row[column].lower() == "true" for column in self._columns(ns.SIMULATED) for row in self._table.rows)

    def values(self, prop: Term, known: Known, *, is_new_usual: bool) -> Known:
        """The outside images' values of a property, as the collection's own terms wherever they match."""
        if not self._outside:
            return {}
        used = NO_VALUES.union(*known.values())
        columns = [self._read(each, prop, used) for each in self._columns(prop)] or [self._nested(prop, used)]
        found: Known = {}
        for image, *cells in zip(self._rows, *columns, strict=True):
            if image.id < 0 and any(cells):
                found[image.id] = found.get(image.id, NO_VALUES).union(*cells)
        lexicon = self._view.lexicon
        strange = sorted(as_cell(lexicon.plain(each)) for each in NO_VALUES.union(*found.values()) - used)
        if strange and not is_new_usual:
            self.notes.append(f"No image in the collection has the {lexicon.heading(prop)} {listed(strange)}.")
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
            typed = self._literals.read(
                column, "text" if str in types else "numbers" if types <= {int, float} else None
            )[1]
            same = {words_for(lexicon, each): each for each in used}
            read = {cell: frozenset([same.setdefault(words_for(lexicon, term), term)]) for cell, term in typed.items()}
        return [read.get(cell, NO_VALUES) for cell in cells]

    def _terms(self, cell: str, prop: Term, used: Values) -> Values:
        lexicon = self._view.lexicon
        parts = lexicon.listed_terms(cell, lambda words: bool(lexicon.terms_called(words, prop)))
        return frozenset(lexicon.term_called(each, prop, used) or terms.text(fold(each)) for each in parts)

    def _nested(self, prop: Term, used: Values) -> list[Values]:
        """A hierarchy, such as genus and species, stands for the last of its terms."""
        table, lexicon = self._table, self._view.lexicon
        chain: list[str] = self._view.reader.setting("hierarchies", {}).get(prop, [])
        if not (chain and table.columns_headed(chain[-1])):
            raise _lacks(table, lexicon.heading(prop))
        columns = [table.column(each) for each in chain if table.columns_headed(each)]
        return [self._last_term([row[each] for each in columns if row[each]], prop, used) for row in table.rows]

    def _last_term(self, cells: Sequence[str], prop: Term, used: Values) -> Values:
        lexicon, found = self._view.lexicon, list[Term]()
        for depth, words in enumerate(cells):
            called = lexicon.terms_called(words, prop)
            found = [each for each in called if not depth or {each, *lexicon.facts(each, ns.SUBCLASS_OF)} & set(found)]
        if len(found) == 1 or not cells:
            return frozenset(found)
        return self._terms(" ".join(cells), prop, used)


def _lacks(table: Table, heading: str) -> OntolensError:
    return OntolensError(
        f"{table.name} has no column for {heading!r}. It has: {', '.join(table.header)}."
        " Add one, and leave it empty where the value is not known."
    )

"""One revision of a collection, with each fast form of it loaded when first needed."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np

from ontolens.cache import rows
from ontolens.cache.columns import Loaded, load_column
from ontolens.cache.graph import load_graph
from ontolens.cache.places import discard
from ontolens.cache.vectors import Space
from ontolens.storage.latest import Latest
from ontolens.storage.learned import learned
from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision
from ontolens.storage.spellings import spellings
from ontology.errors import OntologyError
from ontology.lexicon import Lexicon, fold
from ontology.namespaces import (
    COMPLEXITY,
    ELO_SCORE,
    METHOD,
    SET_BY_ADD,
    SIMULATED,
    SIMULATED_MARK,
    SUGGESTED_MARK,
    TYPE,
)
from ontology.sparql.column import Bits, Column, Mask
from ontology.terms import Kind, Term, is_literal, lexical
from retrieval.candidates import Candidates

_Result = TypeVar("_Result")
_User = TypeVar("_User", Loaded, Space)
_MOST_COMPARED = 2000  # With more changed images than this, a column is quicker loaded anew.
_FEW_VALUES = 5000  # Up to so many distinct values, all of a column's are read.

SharedColumns = WeakValueDictionary[tuple[Path, Term], Loaded]
"""Each column as any of several `Collection`s last loaded it, by folder and property."""


class View:
    """Good for any read transaction that sees the same revision. It takes over what holds of `earlier`."""

    def __init__(
        self, reader: Reader, cache: Path, earlier: "View | None" = None, shared: SharedColumns | None = None
    ) -> None:
        self.reader = reader
        self.cache = cache
        self.revision = reader.revision()
        self.row_count = self.revision.row_count
        self.dimension: int = reader.setting("dimension", 0)
        self._columns: dict[Term, Loaded] = _intact(earlier._columns) if earlier else {}
        self._shared = SharedColumns() if shared is None else shared
        self._spaces: dict[str, Space] = {}
        if earlier and earlier.row_count == self.row_count and reader.has_passed(earlier.revision):
            self._spaces = _intact(earlier._spaces)
        self._image_ids: tuple[Revision, rows.ImageIds] | None = earlier._image_ids if earlier else None
        self._store: Path | None = None
        self.last_filter = Latest[Bits]()
        self._changes: dict[Revision, list[int] | None] = {}
        self._only_images: dict[tuple[Term, Term | None], bool] = {}

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.reader.lexicon()

    @cached_property
    def plain_space(self) -> Space:
        return self._space("")

    @cached_property
    def space(self) -> Space:
        """The learned one, if there is one."""
        stored = learned(self.reader)
        return self._space(stored.digest if stored else "")

    def _space(self, digest: str) -> Space:
        if digest not in self._spaces:
            for outdated in self._spaces.keys() - {""} if digest else ():
                del self._spaces[outdated]
            self._spaces[digest] = Space(self.reader, digest)
        return self._spaces[digest]

    @cached_property
    def learned_by(self) -> list[str]:
        stored = learned(self.reader)
        return list(map(self.lexicon.heading, stored.by)) if stored and stored.digest else []

    @cached_property
    def has_simulated(self) -> bool:
        return bool((self.column(SIMULATED).numbers == 1).any())

    @cached_property
    def display_range(self) -> tuple[float, float]:
        """The levels that are shown as black and as white."""
        ranges = np.array(self.reader.intensity_ranges(1000) or [(0, 1)])
        dark, light = float(np.percentile(ranges[:, 0], 5)), float(np.percentile(ranges[:, 1], 95))
        return (round(dark, 2), round(light, 2)) if light - dark > 0.02 else (0.0, 1.0)

    @cached_property
    def predicates(self) -> frozenset[Term]:
        return frozenset(self.reader.predicates())

    @cached_property
    def details(self) -> dict[Term, str]:
        """The headings of the computed properties, but for the two scores and the marks of suggestions."""
        computed = set(filter(self.lexicon.is_computed, self.lexicon.properties)) - {*SET_BY_ADD, ELO_SCORE, COMPLEXITY}
        return {prop: self.lexicon.heading(prop) for prop in computed if not prop.endswith(f"{SUGGESTED_MARK}>")}

    @cached_property
    def simulated_scores(self) -> list[str]:
        """The headings of the computed properties that stand on simulated data."""
        lexicon = self.lexicon
        methods = ((prop, method) for prop in lexicon.properties for method in lexicon.facts(prop, METHOD))
        return sorted(lexicon.heading(prop) for prop, method in methods if lexical(method).endswith(SIMULATED_MARK))

    @cached_property
    def all_candidates(self) -> Candidates:
        return rows.used_rows(self.image_ids)

    @property
    def images(self) -> Mask:
        """Which rows hold an image."""
        return self.all_candidates.mask

    @cached_property
    def image_ids(self) -> rows.ImageIds:
        if self._image_ids and (changed := self._changed_since(self._image_ids[0])) is not None:
            self._image_ids = self.revision, rows.caught_up(self._image_ids[1], self.reader, changed)
        else:
            self._image_ids = self.revision, rows.load_image_ids(self.reader)
        return self._image_ids[1]

    def column(self, predicate: Term) -> Column:
        return self._loaded(predicate).column

    def _loaded(self, predicate: Term) -> Loaded:
        loaded = self._columns.get(predicate)
        if not loaded or loaded.revision != self.revision:
            key = self.reader.root, predicate
            loaded = self._still_good(self._shared.get(key), predicate) or self._still_good(loaded, predicate)
            loaded = self._columns[predicate] = self._shared[key] = loaded or load_column(self.reader, predicate)
        return loaded

    def _still_good(self, loaded: Loaded | None, predicate: Term) -> Loaded | None:
        """For this revision. It is a copy, since another thread may be using it for its own."""
        if loaded is None or _has_changed(loaded) or (changed := self._changed_since(loaded.revision)) is None:
            return None
        if changed and not loaded.is_unchanged(self.reader, predicate, changed):
            return None
        loaded = copy(loaded)
        loaded.revision = self.revision
        return loaded

    def _changed_since(self, revision: Revision) -> list[int] | None:
        """None if they are many, or the revision is of another history."""
        if revision not in self._changes:
            is_ancestor = self.reader.has_passed(revision)
            changed = self.reader.changed_since(revision, _MOST_COMPARED + 1)
            self._changes[revision] = changed if is_ancestor and len(changed) <= _MOST_COMPARED else None
        return self._changes[revision]

    def term_id(self, term: Term) -> int | None:
        return self.reader.term_id(term)

    def terms(self, predicate: Term) -> frozenset[Term]:
        """The distinct values, other than literals, that images have for a property. Inferred ones are included."""
        if (loaded := self._loaded(predicate)).values is None:
            loaded.values = frozenset(self.values_of_kind(predicate, Kind.RESOURCE, Kind.IMAGE))
        return loaded.values

    def values_of_kind(self, predicate: Term, *kinds: Kind) -> list[Term]:
        column = self.column(predicate)
        starts = column.runs[:-1]
        return list(self.reader.texts(column.values[starts[np.isin(column.kinds[starts], kinds)]].tolist()).values())

    def some_values(self, predicate: Term) -> list[Term]:
        """Distinct values to show in a message: all of them, unless they are many."""
        column = self.column(predicate)
        return list(self.reader.texts(column.values[column.runs[:-1][:_FEW_VALUES]].tolist()).values())

    def members(self, kind: Term, predicate: Term) -> list[Term]:
        """The individuals of a class that images have as values of a property, as a reef may be a habitat."""
        if predicate == TYPE or not (found := self.reader.statements(TYPE, among=[kind])):
            return []
        return list(self.terms(predicate) & found.keys())

    def literals_like(self, predicate: Term, words: str) -> list[Term]:
        """A property's literal values that are these words, whatever their letter case and spacing."""
        if (loaded := self._loaded(predicate)).column.distinct_count > _FEW_VALUES:
            return [each for each in spellings(self.reader, words) if self.term_id(each) in loaded.column.values]
        if loaded.literals is None:
            by_words: dict[str, list[Term]] = {}
            for term in filter(is_literal, self.some_values(predicate)):
                by_words.setdefault(fold(lexical(term)), []).append(term)
            loaded.literals = by_words
        return loaded.literals.get(fold(words), [])

    def holders(self, predicate: Term) -> Mask:
        mask = np.zeros(self.row_count, np.bool_)
        mask[self.column(predicate).rows] = True
        return mask

    def holder_count(self, predicate: Term) -> int:
        if (loaded := self._loaded(predicate)).holder_count is None:
            loaded.holder_count = int(np.count_nonzero(self.holders(predicate)))
        return loaded.holder_count

    def only_images_have(self, predicate: Term, value: Term | None) -> bool:
        """Whether nothing but images has this value of a property, or with None any value."""
        if (predicate, value) not in self._only_images:
            ids = [self.term_id(term) for term in (predicate, value) if term]
            sql = f"SELECT count(*) FROM triples WHERE predicate = ? {'AND object = ?' if value else ''} AND active"
            values = self.column(predicate).values  # An entry for each of those rows that is about an image.
            of_images = np.count_nonzero(values == ids[1]) if value else len(values)
            self._only_images[predicate, value] = self.reader.value(sql, *ids) == of_images
        return self._only_images[predicate, value]

    def with_graph(self, use: Callable[[Path], _Result]) -> _Result:
        """Call `use` on the Oxigraph store, and again on a new one if that was damaged or swept away."""
        for private in (False, False, True):
            self._store = self._store or load_graph(self.reader, private=private)
            try:
                return use(self._store)
            except (OSError, OntologyError) as error:
                # Oxigraph has many words for a store that goes as it is opened, but they name the folder.
                if not isinstance(error, OSError) and self._store.name not in str(error):
                    raise
                discard(self._store)
                self._store, failure = None, error
        raise failure

    def has_changed_files(self) -> bool:
        """Whether a file was written to since it was mapped."""
        return any(map(_has_changed, self._columns.values())) or any(map(_has_changed, self._spaces.values()))


def _has_changed(user: Loaded | Space) -> bool:
    return any(file.has_changed() for file in user.files)


def _intact(users: dict[str, _User]) -> dict[str, _User]:
    return {key: user for key, user in users.items() if not _has_changed(user)}

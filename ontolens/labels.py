"""Annotations as classes, for evaluating and learning. Inferred values and accepted suggestions are left out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ontolens.batches import batched
from ontolens.storage.asserted import by_image, subjects
from ontolens.storage.id_arrays import Ids
from ontolens.storage.reader import Reader
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology.lexicon import Lexicon, fold
from ontology.terms import Term, is_literal
from retrieval.index import Rows

Values = frozenset[Term]
Known = dict[int, Values]  # By image id.

NO_VALUES: Values = frozenset()


def suggestion_mark(prop: Term) -> Term:
    """The property that repeats each accepted suggestion, so that even an export tells it from an annotation."""
    return f"<{ns.OWN}{Lexicon.local_name(prop)}{ns.SUGGESTED_MARK}>"


def words_for(lexicon: Lexicon, value: Term) -> str:
    """Text that differs only in letter case or spacing is one value, as it is for `--has`."""
    return fold(as_cell(lexicon.plain(value)))


def annotated(reader: Reader, lexicon: Lexicon, properties: Iterable[Term], images: Ids) -> Ids:
    """Those of the images that have a known value of every property, in the order given."""
    for prop in properties:
        images = images[np.isin(images, subjects(reader, prop))]
        is_unsure = np.isin(images, subjects(reader, suggestion_mark(prop)))
        sure = [
            each for some in batched(images[is_unsure].tolist()) for each in known_values(reader, lexicon, prop, some)
        ]
        images = images[~is_unsure | np.isin(images, sure)]
    return images


def known_values(reader: Reader, lexicon: Lexicon, prop: Term, among: Sequence[int] | None) -> Known:
    """Of some images, or with None of all."""
    asserted, suggested = by_image(reader, prop, among), by_image(reader, suggestion_mark(prop), among)
    words = cache(partial(words_for, lexicon))
    for image, marks in suggested.items():
        if kept := {each for each in asserted.pop(image, ()) if words(each) not in set(map(words, marks))}:
            asserted[image] = kept
    literals = sorted(filter(is_literal, set().union(*asserted.values())))
    spelling = {words(term): term for term in literals}
    same = {term: spelling[words(term)] for term in literals}
    respelt = cache(lambda values: frozenset(same.get(term, term) for term in values))  # Images share the results.
    return {image: respelt(frozenset(values)) for image, values in asserted.items()}


class Labels:
    """What each image of a list has for some properties. A class is a distinct combination of values."""

    def __init__(self, known: Mapping[Term, Known], images: Sequence[int], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.properties = list(known)
        numbers: dict[tuple[Values, ...], int] = {}
        rows = (tuple(each.get(image, NO_VALUES) for each in known.values()) for image in images)
        self.classes: Rows = np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)
        self.values = list(numbers)
        """Of each class, for each property."""

    @property
    def heading(self) -> str:
        return ", ".join(map(self._lexicon.heading, self.properties))

    @cached_property
    def is_complete(self) -> NDArray[np.bool_]:
        """Which images have every property."""
        return np.array(list(map(all, self.values)), np.bool_)[self.classes]

    @cached_property
    def names(self) -> list[str]:
        """Of each class."""
        text = cache(lambda term: as_cell(self._lexicon.plain(term)))
        return [", ".join("; ".join(sorted(map(text, each))) or "?" for each in row) for row in self.values]

    @cached_property
    def _codes(self) -> list[NDArray[np.int32]]:
        """For each property, its values' numbers as places x classes. A class with fewer repeats its last."""
        found = []
        for column in zip(*self.values, strict=True):
            numbers = {term: number for number, term in enumerate(NO_VALUES.union(*column))}
            lists = [[numbers[term] for term in each] or [-1] for each in column]
            most = max(map(len, lists))
            found.append(np.array([each + each[-1:] * (most - len(each)) for each in lists], np.int32).T)
        return found

    def shared(self, queries: Rows, others: Rows) -> NDArray[np.bool_]:
        """Queries x others: whether the two share a value of every property that the query has."""
        asked, which = np.unique(self.classes[queries], return_inverse=True)
        passes = np.ones((len(asked), len(self.values)), np.bool_)
        for codes in self._codes:
            shares = np.repeat(codes[0, asked, None] < 0, len(self.values), axis=1)
            for own in codes[:, asked]:
                shares |= (own[:, None, None] == codes).any(axis=1)
            passes &= shares
        return passes.take(self.classes[others], axis=1)[which]


def labels_of(reader: Reader, lexicon: Lexicon, properties: Sequence[Term], images: Sequence[int]) -> Labels:
    return Labels({prop: known_values(reader, lexicon, prop, images) for prop in properties}, images, lexicon)

"""Gathering a table's rows by image, a batch at a time. An image may have several rows, and a row several images."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from pyroaring import BitMap

from ontolens.annotating.cells import Values
from ontolens.batches import batched
from ontolens.scratch import Spool
from ontolens.storage.statements import Lines, Said
from ontolens.storage.writer import Writer
from ontology.terms import Term

_Entry = tuple[int, int, Sequence[Values]]  # An image, the number of a row, and that row's values.


class Part(NamedTuple):
    """All that the table says of some images."""

    images: set[int]
    values: Said
    lines: Lines


class ImageRows:
    def __init__(
        self, writer: Writer, images: Spool[list[int]], row_numbers: Sequence[int], properties: list[Term]
    ) -> None:
        self._writer, self._images, self._row_numbers, self._properties = writer, images, row_numbers, properties
        named, self._to_come = BitMap(), Counter[int]()  # The rows after its first that each image has.
        for image in chain.from_iterable(images):
            if image in named:
                self._to_come[image] += 1
            else:
                named.add(image)
        self.image_count, self.repeats = len(named), self._to_come.total()
        self.holders = Counter[Term]()
        """How many images have each resource, in the parts so far."""

    def parts(self, rows: Iterable[Sequence[Values]]) -> Iterator[Part]:
        """From each row's values for each property."""
        return (self._part(list(chain.from_iterable(batch))) for batch in batched(self._by_image(rows)))

    def _by_image(self, rows: Iterable[Sequence[Values]]) -> Iterator[list[_Entry]]:
        """An image's rows wait for its last one."""
        waiting: dict[int, list[_Entry]] = defaultdict(list)
        for images, number, values in zip(self._images, self._row_numbers, rows, strict=True):
            for image in images:
                if self._to_come.get(image):
                    self._to_come[image] -= 1
                    waiting[image].append((image, number, values))
                else:
                    yield [*waiting.pop(image, ()), (image, number, values)]

    def _part(self, entries: list[_Entry]) -> Part:
        images, numbers, rows = zip(*entries, strict=True)
        values: dict[tuple[int, int], tuple[int, ...]] = {}
        lines: dict[Any, int] = dict(zip(images, numbers, strict=True))
        for prop, column in zip(self._properties, zip(*rows, strict=True), strict=True):
            predicate = self._writer.intern(prop)
            id_of = self._writer.intern_all(chain.from_iterable(column)).__getitem__
            ids = {each: tuple(map(id_of, each)) for each in dict.fromkeys(column)}
            held = {
                (image, term) for image, each in zip(images, column, strict=True) for term in each if term[0] == "<"
            }
            self.holders.update(term for _, term in held)
            for image, number, found in zip(images, numbers, map(ids.__getitem__, column), strict=True):
                if image in self._to_come:
                    lines |= {(image, predicate, value): number for value in found}
                    found = tuple({*values.get((image, predicate), ()), *found})
                if found:
                    values[image, predicate] = found
        return Part(set(images), values, lines)

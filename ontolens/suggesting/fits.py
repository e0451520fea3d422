"""The fits behind suggestions. They are kept in the cache, since they depend on nothing but the examples."""

import hashlib
import io
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from complexity.folds import folds
from ontolens.cache.memo import Memo
from ontolens.learning.fitting import fitted
from ontolens.progress import track
from ontology.terms import Term
from retrieval.classifying import Classifier, Guesses
from retrieval.index import Floats, Rows
from retrieval.learning import Projection

VERSION = 1  # Raise it when the learner, the classifier or the folds change.


class Examples(NamedTuple):
    vectors: Floats
    classes: Rows
    groups: Rows

    def held_out(self) -> list[Rows]:
        """The examples that each fit leaves out. The last leaves out none."""
        return [*map(np.flatnonzero, folds(self.groups)), np.empty(0, np.int64)]

    def without(self, held: Rows) -> Rows:
        return np.delete(np.arange(len(self.classes)), held)

    def classifier(self, held: Rows, projection: Projection | None) -> Classifier:
        return Classifier(self.vectors, self.classes, self.without(held), projection)

    def digest(self) -> str:
        digest = hashlib.sha256(repr((VERSION, self.vectors.shape)).encode())
        for array in self:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


class Fits(NamedTuple):
    projections: list[Projection | None]
    """For each of `Examples.held_out`."""
    guesses: Guesses
    """For each example, by the fit that leaves it out."""


def fits_of(examples: Examples, cache: Path, prop: Term) -> Fits:
    """Only the last ones of each property are kept."""
    digest = examples.digest()
    with closing(Memo(cache, "suggestions", 3)) as memo:
        for _, made_from, data in memo.get_all([prop]):
            if made_from == digest:
                with suppress(BadZipFile, EOFError, KeyError, ValueError):  # A damaged entry is made again.
                    return _decoded(data, len(examples.held_out()))
        fits = _fit(examples)
        memo.put([(prop, digest, _encoded(fits))])
        return fits


def _fit(examples: Examples) -> Fits:
    splits, projections, parts = examples.held_out(), [], []
    for held in track(splits, len(splits), "Comparing the examples"):
        projections.append(fitted(examples.vectors, examples.classes, examples.without(held)))
        if len(held):
            classifier = examples.classifier(held, projections[-1])
            parts.append(classifier.guess(examples.vectors[held], examples.classes[held]))
    return Fits(projections, Guesses.joined(parts).at(np.argsort(np.concatenate(splits))))


def _encoded(fits: Fits) -> bytes:
    arrays = fits.guesses._asdict()
    for number, projection in enumerate(fits.projections):
        if projection:
            arrays |= {f"centre{number}": projection.centre, f"matrix{number}": projection.matrix}
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _decoded(data: bytes, count: int) -> Fits:
    with np.load(io.BytesIO(data)) as arrays:
        projections = [
            Projection(arrays[f"centre{n}"], arrays[f"matrix{n}"]) if f"centre{n}" in arrays else None
            for n in range(count)
        ]
        return Fits(projections, Guesses._make(arrays[name] for name in Guesses._fields))

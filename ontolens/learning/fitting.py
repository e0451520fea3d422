"""Fitting the collection's distance, and fitting it again when what it was fitted to changes."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ontolens.errors import OntolensError
from ontolens.labels import Labels, annotated, labels_of
from ontolens.sampling import drawn
from ontolens.storage import learned as stored
from ontolens.storage.id_arrays import Ids, every_image
from ontolens.storage.learned import Learned
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontology.terms import Term
from retrieval import learning
from retrieval.index import Floats, Rows

MOST_EXAMPLES = 20_000
MOST_DIMENSIONS = 8192


def fitted(vectors: Floats, classes: Rows, examples: Rows) -> learning.Projection | None:
    """From the examples, or from some spread evenly over them. None if they teach nothing."""
    if vectors.shape[1] > MOST_DIMENSIONS:
        raise OntolensError(
            f"A distance can be learned on up to {MOST_DIMENSIONS:,} dimensions, and these vectors have"
            f" {vectors.shape[1]:,}. Reduce them first."
        )
    if len(examples) > MOST_EXAMPLES:
        examples = examples[np.arange(MOST_EXAMPLES) * len(examples) // MOST_EXAMPLES]
    return learning.learn(vectors[examples], classes[examples]) if learning.can_learn(classes[examples]) else None


def teachers(reader: Reader, by: Sequence[Term]) -> Ids:
    """All the images that could be learned from."""
    return annotated(reader, reader.lexicon(), by, every_image(reader))


def fit_and_store(writer: Writer, by: Sequence[Term]) -> Learned:
    ids = [each.id for each in writer.by_content(drawn(writer, teachers(writer, by), MOST_EXAMPLES))]
    labels = labels_of(writer, writer.lexicon(), by, ids)
    projection = fitted(writer.matrix(ids), labels.classes, np.arange(len(ids)))
    what = Learned(list(by), _digest(writer, ids, labels) if projection else "", len(ids), len(labels.values))
    stored.store(writer, what, (ids, projection) if projection else None)
    return what


def keep_current(writer: Writer) -> None:
    """Every write ends with this. Adding or annotating other images changes no distance."""
    if not writer.touched or (what := stored.learned(writer)) is None:
        return
    if not any(map(writer.touched.__contains__, ids := stored.examples(writer))):
        return
    if _digest(writer, ids, labels_of(writer, writer.lexicon(), what.by, ids)) != what.digest:
        fit_and_store(writer, what.by)


def _digest(reader: Reader, ids: list[int], labels: Labels) -> str:
    facts = (
        ids,
        list(map(reader.all_made_from(ids).get, ids)),
        labels.classes.tolist(),
        labels.is_complete.all().item(),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

"""Which metrics a collection holds, and for which images. Nothing here imports an image library."""

from collections.abc import Iterable

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.computed import METRICS
from ontolens.errors import counted
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term

_SAID_BY_MEASURE = f"""predicate = (SELECT id FROM terms WHERE text = ?)
    AND source = (SELECT id FROM sources WHERE kind = '{METRICS.kind}')"""


def stored_methods(reader: Reader) -> dict[Term, str]:
    """How the values of each metric were computed."""
    sql = f"""SELECT s.text, o.text FROM triples CROSS JOIN terms s ON s.id = subject
        CROSS JOIN terms o ON o.id = object WHERE {_SAID_BY_MEASURE} ORDER BY s.text"""
    return {prop: terms.lexical(method) for prop, method in reader.rows(sql, ns.METHOD)}


def plugged_methods(reader: Reader) -> dict[Term, str]:
    """The same, of users' own metrics alone."""
    return {prop: method for prop, method in stored_methods(reader).items() if prop.startswith(ns.OWN, 1)}


def images_without(reader: Reader, prop: Term | None) -> BitMap:
    """The images with a file for which `measure` has stored neither this metric nor its absence. With None, all."""
    said = f"SELECT 1 FROM triples WHERE subject = images.id AND {_SAID_BY_MEASURE}"
    return reader.id_set(f"SELECT id FROM images WHERE path IS NOT NULL AND NOT EXISTS ({said})", prop)


def lacking_plugged(reader: Reader) -> list[str]:
    """A line for each user's metric that some images lack."""
    return [
        f"No {reader.lexicon().compact(prop)} is known for {counted(count, 'image')}."
        " Run `ontolens measure` with its plug-in."
        for prop in plugged_methods(reader)
        if (count := len(images_without(reader, prop)))
    ]


def withdraw_metrics(writer: Writer, props: Iterable[Term]) -> None:
    """These alone, since a metric that is not plugged in could not be made again."""
    if predicates := list(map(writer.intern, props)):
        method = writer.intern(ns.METHOD)
        writer.state(METRICS, {(predicate, method): () for predicate in predicates})
        for batch in batched(writer.image_ids()):
            writer.state(METRICS, {(image, predicate): () for image in batch for predicate in predicates})
